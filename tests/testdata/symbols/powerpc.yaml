--- !ELF
FileHeader: {Class: ELFCLASS32, Data: ELFDATA2MSB, Type: ET_DYN, Machine: EM_PPC}
ProgramHeaders:
  - {Type: PT_LOAD, Flags: [PF_R, PF_X], VAddr: 0x100000, FirstSec: .text, LastSec: .text}
Sections:
  - {Name: .text, Type: SHT_PROGBITS, Flags: [SHF_ALLOC, SHF_EXECINSTR], Address: 0x100000, Size: 0x40}
Symbols:
  - {Name: f, Type: STT_FUNC, Binding: STB_GLOBAL, Value: 0x100000, Size: 0x40, Section: .text}

--- !ELF
FileHeader: {Class: ELFCLASS64, Data: ELFDATA2MSB, Type: ET_EXEC, Machine: EM_MIPS}
ProgramHeaders:
  - {Type: PT_LOAD, Flags: [PF_R, PF_X], VAddr: 0xffffffff80100000, FirstSec: .text, LastSec: .text}
Sections:
  - {Name: .text, Type: SHT_PROGBITS, Flags: [SHF_ALLOC, SHF_EXECINSTR], Address: 0xffffffff80100000, Size: 0x80}
Symbols:
  - {Name: f, Type: STT_FUNC, Binding: STB_GLOBAL, Value: 0xffffffff80100000, Size: 0x40, Section: .text}
  - {Name: micro, Type: STT_FUNC, Binding: STB_GLOBAL, Value: 0xffffffff80100041, Size: 0x40, Section: .text}

--- !ELF
FileHeader: {Class: ELFCLASS64, Data: ELFDATA2LSB, Type: ET_DYN, Machine: EM_X86_64, Entry: 0x1240}
ProgramHeaders:
  - {Type: PT_LOAD, Flags: [PF_R], VAddr: 0, FirstSec: .rodata, LastSec: .rodata}
  - {Type: PT_LOAD, Flags: [PF_R, PF_X], VAddr: 0x1240, FirstSec: .text, LastSec: .text}
  - {Type: PT_LOAD, Flags: [PF_R, PF_X], VAddr: 0x9280, FirstSec: .cold, LastSec: .cold}
Sections:
  - {Name: .rodata, Type: SHT_PROGBITS, Flags: [SHF_ALLOC], Address: 0, Size: 0x10}
  - {Name: .text, Type: SHT_PROGBITS, Flags: [SHF_ALLOC, SHF_EXECINSTR], Address: 0x1240, Size: 0x80}
  - {Name: .cold, Type: SHT_PROGBITS, Flags: [SHF_ALLOC, SHF_EXECINSTR], Address: 0x9280, Size: 0x40}
Symbols:
  - {Name: hot_local, Type: STT_FUNC, Value: 0x1240, Size: 0x20, Section: .text}
  - {Name: table, Type: STT_OBJECT, Value: 0x12a0, Size: 0x10, Section: .text}
  - {Name: __hot, Type: STT_FUNC, Binding: STB_GLOBAL, Value: 0x1240, Size: 0x20, Section: .text}
  - {Name: hot, Type: STT_FUNC, Binding: STB_WEAK, Value: 0x1240, Size: 0x20, Section: .text}
  - {Name: stub, Binding: STB_GLOBAL, Value: 0x1280, Section: .text}
  - {Name: cold, Type: STT_FUNC, Binding: STB_GLOBAL, Value: 0x9280, Size: 0x20, Section: .cold}
  - {Name: _etext, Binding: STB_GLOBAL, Value: 0x92a0, Section: .cold}

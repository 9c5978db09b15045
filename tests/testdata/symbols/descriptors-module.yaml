--- !ELF
FileHeader: {Class: ELFCLASS64, Data: ELFDATA2MSB, Type: ET_REL, Machine: EM_PPC64}
Sections:
  - {Name: .text, Type: SHT_PROGBITS, Flags: [SHF_ALLOC, SHF_EXECINSTR], AddressAlign: 4, Size: 0x40}
  - {Name: .opd, Type: SHT_PROGBITS, Flags: [SHF_ALLOC, SHF_WRITE], AddressAlign: 8, Size: 0x30}
  - Name: .rela.opd
    Type: SHT_RELA
    Info: .opd
    Relocations:
      - {Offset: 0x00, Symbol: .text, Type: R_PPC64_ADDR64, Addend: 0x00}
      - {Offset: 0x18, Symbol: .text, Type: R_PPC64_ADDR64, Addend: 0x20}
Symbols:
  - {Name: .text, Type: STT_SECTION, Section: .text}
  - {Name: first, Type: STT_FUNC, Binding: STB_GLOBAL, Value: 0x00, Size: 0x20, Section: .opd}
  - {Name: second, Type: STT_FUNC, Binding: STB_GLOBAL, Value: 0x18, Size: 0x20, Section: .opd}

# A table in the form of Go 1.20, for x86-64: main.outer, in which main.inner is inlined.
    .text
text:
    .fill 0x1f, 1, 0x90
    ret

    .section .gopclntab, "a"
header:
    .long 0xfffffff1
    .byte 0, 0, 1, 8
    .quad 1, 1, 0
    .quad names - header, units - header, files - header, values - header, functions - header
names:
    .asciz "main.outer"
inner:
    .asciz "main.inner"
units:
    .long 0
files:
    .asciz "/src/m.go"
values: # Pairs of a doubled change of the value, from -1, and a length of code.
    .byte 0
file_values:
    .byte 2, 0x20, 0
line_values: # 10, then 3 from 0x10, and 11 from 0x18.
    .byte 22, 0x10, 13, 8, 16, 8, 0
inline_values:
    .byte 0, 0x10, 2, 8, 1, 8, 0
functions:
    .long 0, outer - functions, 0x20
outer:
    .long 0, 0, 0, 0, 0, file_values - values, line_values - values, 3, 0, 9
    .byte 0, 0, 0, 4
    .long 0, 0, inline_values - values
    .long -1, -1, -1, 0
calls:
    .long 0, inner - names, 0xf, 2

    .section .go.buildinfo, "aw"
    .balign 8
    .quad header, names
    .fill 18, 8, 0
    .quad text, text + 0x20, text
    .fill 17, 8, 0
    .quad calls

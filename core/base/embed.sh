#!/bin/sh
# embed.sh NAME FILE...: prints assembly that defines `embedded_NAME`; see embedded.h.
set -eu
table=embedded_$1 folder=$1
shift
printf '.section .data.rel.ro,"aw"\n.balign 8\n.globl %s\n%s:\n' "$table" "$table"
for file in "$@"; do
    case $file in
    */"$folder"/*) name=${file##*/"$folder"/} ;;
    *) name=${file##*/} ;;
    esac
    printf '.quad 1f, 2f, 3f - 2f\n.pushsection .rodata\n'
    printf '1: .asciz "%s"\n2: .incbin "%s"\n3: .byte 0\n.popsection\n' "$name" "$file"
done
printf '.quad 0, 0, 0\n.section .note.GNU-stack,"",%%progbits\n'

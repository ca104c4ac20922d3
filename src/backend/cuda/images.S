/* Embeds the compiled kernels. The assembler's include path holds the folder that they are built in. */
    .section .rodata
    .macro image name, path
    .globl sr_\name\()_image
    .hidden sr_\name\()_image
    .balign 16
sr_\name\()_image:
    .incbin "\path\().fatbin"
    .endm
    image rows, reduce/rows
    image segments, reduce/segments
    image columns, reduce/columns
    image streaks, keys/streaks
    image groups, keys/sort_groups
    image binned_groups, keys/binned_groups
    image flush_l2, flush_l2
    .section .note.GNU-stack, "", %progbits

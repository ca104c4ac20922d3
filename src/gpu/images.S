/* Embeds the compiled kernels. The assembler's include path holds the folder that they are built in. */
    .section .rodata
    .irp module, rows, segments, columns, streaks, groups, binned_groups, cool
    .globl sr_\module\()_image
    .hidden sr_\module\()_image
    .balign 16
sr_\module\()_image:
    .incbin "\module\().fatbin"
    .endr
    .section .note.GNU-stack, "", %progbits

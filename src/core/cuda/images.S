/* Embeds the compiled kernels. The assembler's include path holds the folder that they are built in. */
#include "registry.h"

    .section .rodata
    .macro image name
    .globl sr_\name\()_image
    .hidden sr_\name\()_image
    .balign 16
sr_\name\()_image:
    .incbin "\name\().fatbin"
    .endm
#define IMAGE(name, ...) image name;
    SR_REDUCTION_KERNELS(IMAGE)
    SR_OTHER_UNITS(IMAGE)
    .section .note.GNU-stack, "", %progbits

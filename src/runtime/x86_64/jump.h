/* Defines functions that only jump, and so pass on any arguments and leave no frame. */
#ifndef MIRAGE_RUNTIME_X86_64_JUMP_H
#define MIRAGE_RUNTIME_X86_64_JUMP_H

#define JUMP_FUNCTION(name, attributes, operand, padding)                                          \
    __asm__(".pushsection .text\n"                                                                 \
            ".globl " name "\n" attributes ".type " name ", @function\n" padding name ":\n"        \
            "    .cfi_startproc\n"                                                                 \
            "    jmp " operand "\n" padding "    .cfi_endproc\n"                                   \
            ".size " name ", . - " name "\n"                                                       \
            ".popsection\n");

/* A hidden one, which goes where the pointer `slot` says. */
#define JUMP_THROUGH(name, slot) JUMP_FUNCTION(name, ".hidden " name "\n", "*" slot "(%rip)", "")

/* An exported one, with room for `mirage_check_entry_write_jump`. */
#define JUMP_TO(name, goal) JUMP_FUNCTION(name, "", goal, ".balign 16\n")

#endif

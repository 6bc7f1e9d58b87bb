/* Compiles letters to opcodes, and runs those. Sites are named by the comments on their lines. */
#include <stdio.h>

enum Opcode {
    OP_DUP,
    OP_POP,
    OP_NEGATE,
    OP_ADD,
    OP_JUMP
};

enum Mode {
    MODE_LAX = -1,
    MODE_STRICT = 3
};

static volatile int sink, code[64], count;
static volatile enum Mode mode = MODE_LAX;

__attribute__((noinline)) static void emit(enum Opcode opcode) {
    code[count++ % 64] = opcode;
}

__attribute__((noinline)) static void run(void) {
    for (int i = 0; i < count; i++)
        switch (code[i % 64]) { /* opcodes */
        case OP_DUP:
            sink = sink * 2;
            break;
        case OP_POP:
            putchar('}');
            break;
        case OP_NEGATE:
            sink = -sink;
            break;
        case OP_ADD:
            puts("add");
            break;
        case OP_JUMP:
            fflush(stdout);
            break;
        default:
            sink = 0;
        }
}

int main(void) {
    int first = getchar();
    for (int letter = first; letter != EOF; letter = getchar())
        if (letter == 'd')
            emit(OP_DUP);
        else if (letter == 'p')
            emit(OP_POP);
        else if (letter == 'n')
            emit(OP_NEGATE);
    run();
    switch (count) { /* numbers */
    case 3:
        emit(OP_ADD);
        break;
    case 4:
        putchar(OP_JUMP);
        break;
    default:
        sink = 1;
    }
    if (mode == MODE_STRICT) /* mode */
        puts("strict");
    volatile int copy = first, other = first + 1;
    if (other - copy == 77) /* cancelled */
        puts("never");
    return 0;
}

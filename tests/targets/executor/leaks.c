/* Each letter of the input keeps a block in some way, or, if it is a capital, loses one. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

typedef struct Node {
    struct Node *volatile next;
} Node;

static Node *volatile list, *volatile old, *volatile sink;
static char *volatile inside;
static Node *volatile far_away[1 << 20];
static _Thread_local Node *volatile own;

static NOINLINE Node *node(Node *next) {
    Node *made = malloc(sizeof *made);
    made->next = next;
    return made;
}

__attribute__((constructor)) static void start(void) {
    old = node(node(NULL));
}

static NOINLINE void exit_holding(Node *block) {
    Node *volatile held[2] = {block};
    sink = (Node *)held;
    sink = NULL;
    exit(held[1] != NULL);
}

static NOINLINE void keep_a_guarded_block(void) {
    inside = aligned_alloc(4096, 1 << 20);
    mprotect(inside, 4096, PROT_NONE);
}

static NOINLINE void act(char letter) {
    /* clang-format off */
    switch (letter) {
    case 'f': free(node(NULL)); break;
    case 'g': list = node(list); break;
    case 'i': inside = malloc(100); inside += 50; break;
    case 'l': inside = malloc(1 << 20); inside += 5000; break;
    case 'o': old->next->next = node(NULL); break;
    case 'p': far_away[1 << 19] = node(NULL); break;
    case 'r': free(old->next); free(old); break;
    case 't': own = node(NULL); break;
    case 's': exit_holding(node(NULL)); break;
    case 'x': keep_a_guarded_block(); break;
    case 'A': sink = node(NULL); break;
    case 'B': sink = node(node(NULL)); break;
    case 'C': sink = node(NULL); sink->next = node(sink); break;
    case 'F': list = node(node(NULL)); free(list); break;
    case 'L': sink = malloc(1 << 20); break;
    case 'O': old->next = NULL; break;
    case 'P': free(old); break;
    case 'S': sink = (Node *)strdup("text"); break;
    }
    /* clang-format on */
    sink = NULL;
}

static NOINLINE void wipe_stack(void) {
    explicit_bzero(__builtin_alloca(1 << 14), 1 << 14);
}

int main(void) {
    for (char letter; read(0, &letter, 1) == 1;)
        act(letter);
    wipe_stack();
    return 0;
}

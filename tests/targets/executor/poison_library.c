/* Its destructor runs after ASan has unpoisoned the globals of the program. */
int calls;
const volatile unsigned char *read_at_exit;

__attribute__((destructor)) static void finish(void) {
    if (read_at_exit)
        calls = *read_at_exit;
}

#ifndef UNUSED_DIGIT
#define UNUSED_DIGIT 0
#endif

static volatile int calls;

int count_calls(int digit) {
    if (digit == UNUSED_DIGIT)
        calls = -1;
    return ++calls;
}

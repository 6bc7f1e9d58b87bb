/* Does nothing, so that a run costs only what the fuzzer adds. */
int main(void) {
    return 0;
}

/* The hooks of SanitizerCoverage, and of a tool that Mirage does not know. */
#include <stdint.h>

static volatile uintptr_t seen;

void hook_guard(const uint32_t *guard) __asm__("__sanitizer_cov_trace_pc_guard");
void hook_guards(const uint32_t *start) __asm__("__sanitizer_cov_trace_pc_guard_init");
void hook_counters(const uint8_t *start) __asm__("__sanitizer_cov_8bit_counters_init");

void hook_guard(const uint32_t *guard) {
    seen = *guard;
}

void hook_guards(const uint32_t *start) {
    seen = (uintptr_t)start;
}

void hook_counters(const uint8_t *start) {
    seen = (uintptr_t)start + 1;
}

void other_tool(unsigned block) {
    seen = block;
}

/* The IJON macros and functions of AFL++, for a target that is built with AFL_LLVM_IJON=1.
 *
 * It comes before the target's own first line, so it includes nothing. It is valid in every version
 * of C and C++, and does nothing in a program without Mirage's runtime. */
#if !defined(_HAVE_AFL_IJON_MIN_H) && !defined(__ASSEMBLER__)
#define _HAVE_AFL_IJON_MIN_H /* the guard of AFL++'s header, which a target may include too */
#pragma GCC system_header

#ifdef __cplusplus
extern "C" {
#endif

typedef __UINT32_TYPE__ mirage_ijon_u32;
typedef __UINT64_TYPE__ mirage_ijon_u64;

#define MIRAGE_IJON_HOOK __attribute__((weak, visibility("default")))
MIRAGE_IJON_HOOK void __mirage_phantom_reach(mirage_ijon_u64, mirage_ijon_u64);
MIRAGE_IJON_HOOK void __mirage_phantom_count(mirage_ijon_u64, mirage_ijon_u64);
MIRAGE_IJON_HOOK void __mirage_phantom_maximise(mirage_ijon_u64, mirage_ijon_u64);
MIRAGE_IJON_HOOK void __mirage_phantom_context(mirage_ijon_u64, mirage_ijon_u64);
MIRAGE_IJON_HOOK mirage_ijon_u32 __mirage_phantom_stack(const void *);

/* Their own conditions are no coverage. */
#define MIRAGE_IJON                                                                                \
    static __attribute__((noinline, unused, no_sanitize("coverage", "integer", "undefined")))

MIRAGE_IJON void mirage_ijon_set(mirage_ijon_u64 place, mirage_ijon_u64 value) {
    if (__mirage_phantom_reach)
        __mirage_phantom_reach(place, value);
}

MIRAGE_IJON void mirage_ijon_count(mirage_ijon_u64 place, mirage_ijon_u64 value) {
    if (__mirage_phantom_count)
        __mirage_phantom_count(place, value);
}

MIRAGE_IJON void mirage_ijon_context(mirage_ijon_u64 kept, mirage_ijon_u64 flipped) {
    if (__mirage_phantom_context)
        __mirage_phantom_context(kept, flipped);
}

MIRAGE_IJON mirage_ijon_u32 mirage_ijon_stack(const void *caller) {
    return __mirage_phantom_stack ? __mirage_phantom_stack(caller) : 0;
}

MIRAGE_IJON void ijon_max(mirage_ijon_u32 place, mirage_ijon_u64 value) {
    if (__mirage_phantom_maximise)
        __mirage_phantom_maximise(place, value);
}

MIRAGE_IJON void ijon_min(mirage_ijon_u32 place, mirage_ijon_u64 value) {
    ijon_max(place, ~value);
}

MIRAGE_IJON void ijon_max_until(mirage_ijon_u32 place, mirage_ijon_u64 value,
                                mirage_ijon_u64 limit) {
    ijon_max(place, value < limit ? value : limit);
}

MIRAGE_IJON void ijon_set(mirage_ijon_u32 place, mirage_ijon_u32 value) {
    mirage_ijon_set(place, value);
}

MIRAGE_IJON void ijon_inc(mirage_ijon_u32 place, mirage_ijon_u32 value) {
    mirage_ijon_count(place, value);
}

MIRAGE_IJON void ijon_xor_state(mirage_ijon_u32 value) {
    mirage_ijon_context(~(mirage_ijon_u64)0, value);
}

MIRAGE_IJON void ijon_reset_state(void) {
    mirage_ijon_context(0, 0);
}

MIRAGE_IJON mirage_ijon_u64 ijon_simple_hash(mirage_ijon_u64 value) {
    value = (value ^ value >> 32) * 0x9e3779b97f4a7c15UL;
    value = (value ^ value >> 32) * 0x9e3779b97f4a7c15UL;
    return value ^ value >> 32;
}

MIRAGE_IJON mirage_ijon_u32 ijon_hashint(mirage_ijon_u32 hash, mirage_ijon_u32 value) {
    return (mirage_ijon_u32)ijon_simple_hash((mirage_ijon_u64)hash << 32 | value);
}

MIRAGE_IJON mirage_ijon_u32 ijon_hashmem(mirage_ijon_u32 hash, const void *bytes,
                                         __SIZE_TYPE__ size) {
    __SIZE_TYPE__ at;
    for (at = 0; at < size; at++)
        hash = ijon_hashint(hash + 1, ((const unsigned char *)bytes)[at]);
    return hash;
}

MIRAGE_IJON mirage_ijon_u32 ijon_hashstr(mirage_ijon_u32 hash, const char *text) {
    return ijon_hashmem(hash, text, __builtin_strlen(text));
}

/* These two give the length of the start that both have. */
MIRAGE_IJON mirage_ijon_u32 ijon_memdist(const void *left, const void *right, __SIZE_TYPE__ size) {
    mirage_ijon_u32 at = 0;
    while (at < size && ((const char *)left)[at] == ((const char *)right)[at])
        at++;
    return at;
}

MIRAGE_IJON mirage_ijon_u32 ijon_strdist(const char *left, const char *right) {
    mirage_ijon_u32 at = 0;
    while (left[at] && left[at] == right[at])
        at++;
    return at;
}

/* The last value counts, separately for each combination of the others. */
MIRAGE_IJON void mirage_ijon_extreme(mirage_ijon_u32 place, int is_least,
                                     const mirage_ijon_u64 *values, __SIZE_TYPE__ count) {
    ijon_max(ijon_hashmem(place, values, (count - 1) * sizeof *values),
             is_least ? ~values[count - 1] : values[count - 1]);
}

MIRAGE_IJON mirage_ijon_u32 mirage_ijon_place(const char *file, mirage_ijon_u32 line) {
    return ijon_hashint((mirage_ijon_u32)(__UINTPTR_TYPE__)file, line);
}

/* Every small distance is progress, and so is the least. */
MIRAGE_IJON void mirage_ijon_approach(mirage_ijon_u32 place, mirage_ijon_u64 distance) {
    mirage_ijon_set(place, distance < 64 ? distance : 128U - __builtin_clzl(distance));
    ijon_min(place, distance);
}

MIRAGE_IJON mirage_ijon_u64 mirage_ijon_distance(mirage_ijon_u64 left, mirage_ijon_u64 right) {
    return left - right < right - left ? left - right : right - left;
}

MIRAGE_IJON mirage_ijon_u32 mirage_ijon_leading_zeros(mirage_ijon_u64 value) {
    return value ? __builtin_clzl(value) : 64;
}

#ifdef __cplusplus
}
#endif

#define ijon_hashstack() mirage_ijon_stack(__builtin_return_address(0))
#define ijon_hashstack_backtrace() ijon_hashstack()

#define MIRAGE_IJON_PLACE mirage_ijon_place(__FILE__, __LINE__)
#define MIRAGE_IJON_CALLED_PLACE ijon_hashint(MIRAGE_IJON_PLACE, ijon_hashstack())
#define MIRAGE_IJON_EXTREME(is_least, ...)                                                         \
    do {                                                                                           \
        _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Weverything\"")      \
            _Pragma("clang diagnostic ignored \"-Wc++11-narrowing\"")                              \
                const mirage_ijon_u64 mirage_ijon_values[] = {__VA_ARGS__};                        \
        mirage_ijon_extreme(MIRAGE_IJON_PLACE, is_least, mirage_ijon_values,                       \
                            sizeof mirage_ijon_values / sizeof *mirage_ijon_values);               \
        _Pragma("clang diagnostic pop")                                                            \
    } while (0)

#define IJON_MAX(...) MIRAGE_IJON_EXTREME(0, __VA_ARGS__)
#define IJON_MIN(...) MIRAGE_IJON_EXTREME(1, __VA_ARGS__)
#define IJON_MAX_UNTIL(value, limit) ijon_max_until(MIRAGE_IJON_PLACE, (value), (limit))
#define IJON_MAX_AT(place, value) ijon_max((place), (value))
#define IJON_MIN_AT(place, value) ijon_min((place), (value))
#define IJON_MAX_UNTIL_AT(place, value, limit) ijon_max_until((place), (value), (limit))
#define IJON_STACK_MAX(value) ijon_max(MIRAGE_IJON_CALLED_PLACE, (value))
#define IJON_STACK_MIN(value) ijon_min(MIRAGE_IJON_CALLED_PLACE, (value))

#define IJON_SET(value) mirage_ijon_set(MIRAGE_IJON_PLACE, (mirage_ijon_u64)(value))
#define IJON_INC(value) mirage_ijon_count(MIRAGE_IJON_PLACE, (mirage_ijon_u64)(value))
#define IJON_BITS(value) mirage_ijon_set(MIRAGE_IJON_CALLED_PLACE, mirage_ijon_leading_zeros(value))
#define IJON_STRDIST(left, right)                                                                  \
    mirage_ijon_set(MIRAGE_IJON_CALLED_PLACE,                                                      \
                    ijon_strdist((const char *)(left), (const char *)(right)))
#define IJON_DIST(left, right)                                                                     \
    mirage_ijon_approach(MIRAGE_IJON_CALLED_PLACE, mirage_ijon_distance((left), (right)))
#define IJON_CMP(left, right)                                                                      \
    mirage_ijon_approach(MIRAGE_IJON_CALLED_PLACE, __builtin_popcountl((left) ^ (right)))

#define IJON_STATE(value) ijon_xor_state(value)
#define IJON_CTX(expression)                                                                       \
    __extension__({                                                                                \
        const mirage_ijon_u32 mirage_ijon_here = MIRAGE_IJON_PLACE;                                \
        __typeof__(expression) mirage_ijon_result =                                                \
            (ijon_xor_state(mirage_ijon_here), (expression));                                      \
        ijon_xor_state(mirage_ijon_here);                                                          \
        mirage_ijon_result;                                                                        \
    })

#endif

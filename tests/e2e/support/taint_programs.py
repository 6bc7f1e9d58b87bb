"""Writes random programs whose sites all depend on their input by data flow alone."""
SIZE = 24
TYPES = [f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)]

PRELUDE = """\
#include "taint_see.h"
#include <stdarg.h>
#include <string.h>
#define LOAD(type, from) ({ type loaded; memcpy(&loaded, from, sizeof loaded); loaded; })
#define STORE(type, to, value) ({ type stored = value; memcpy(to, &stored, sizeof stored); })
typedef uint16_t Lanes __attribute__((vector_size(16)));
typedef struct { uint64_t a, b; } Pair;
typedef struct { uint64_t a, b, c; } Triple;
uint8_t heap[32];
APART uint64_t second(uint64_t a, uint64_t b) { return b; }
APART Pair swap(Pair p) { return (Pair){p.b, p.a}; }
APART uint64_t third(Triple t) { return t.c; }
APART Lanes mix(Lanes a, Lanes b) {
    return a * 3 + __builtin_shufflevector(b, b, 1, 0, 3, 2, 5, 4, 7, 6);
}
APART uint64_t nth(int n, ...) {
    va_list list;
    va_start(list, n);
    while (n--) va_arg(list, uint64_t);
    return va_arg(list, uint64_t);
}
"""

# a and b are earlier values, t a type, k a constant, s a shift, i and j places in memory.
EXPRESSIONS = [
    "LOAD({t}, data + {i})", "LOAD({t}, heap + {i})", "data[{i}] << 8 | data[{j}]",
    "{a} + {b}", "{a} - {b}", "{a} * ({k} | 1)", "{a} ^ {b}", "{a} | (uint64_t)(uint8_t){b} << {s}",
    "{a} & 0xff00ff00ffull", "{a} >> {s}", "{a} << {s}", "(int64_t){a} >> {s}", "({t}){a}",
    "(uint32_t){a} / ({k} % 1000 + 1)", "(int16_t){a} % 77", "__builtin_bswap64({a})",
    "__builtin_bswap16({a})", "__builtin_rotateleft32({a}, {s})",
    "__builtin_rotateright32({a}, {b})", "__builtin_elementwise_max({a}, {b})",
    "__builtin_abs((int16_t){a})", "table[(uint8_t){a}]", "second({a}, {b})",
    "swap((Pair){{{a}, {b}}}).b", "third((Triple){{{a}, {k}, {b}}})",
    "nth({i} % 8, {a}, {b}, {a}, {b}, {a}, {b}, {a}, {b})",
    "mix(LOAD(Lanes, data + {j} % 8), LOAD(Lanes, heap + {i}))[{s} % 8]",
    "(int64_t)((int16_t){a} * 0.75 + (float)(uint8_t){b})",
]
EFFECTS = [
    "STORE({t}, heap + {i}, {a});", "memmove(heap + {i}, heap + {j}, 9 + matches);",
    "memcpy(heap + {i}, data + {j}, 5 + matches);", "memset(heap + {i}, {a}, 3 + matches);",
]


def random_program(rng, statements=60):
    table = ", ".join(str(rng.getrandbits(16)) for _ in range(256))
    lines = [PRELUDE, f"const uint16_t table[256] = {{{table}}};",
             "int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {",
             f"if (size < {SIZE}) return 0;", "memset(heap, 0, sizeof heap);"]
    values = []

    def fill(template):
        recent = values[-8:] or ["0"]
        return template.format(a=rng.choice(recent), b=rng.choice(recent), t=rng.choice(TYPES),
                               k=f"{rng.getrandbits(32)}ull", s=rng.randrange(1, 25),
                               i=rng.randrange(16), j=rng.randrange(16))

    for index in range(statements):
        template = rng.choice(EXPRESSIONS[:3] if index % 4 == 0 else EXPRESSIONS)
        lines.append(f"uint64_t v{index} = {fill(template)}; SEE(v{index});")
        values.append(f"v{index}")
        if rng.random() < 0.3:
            lines.append(fill(rng.choice(EFFECTS)))
    return "\n".join([*lines, "return 0;", "}", ""])

"""Programs whose one function grows in a certain way, as generated code does."""
import random
from typing import Callable

HEAD = """typedef unsigned char byte;
void note(int);
int next(int);
int run(const byte *in, unsigned size, int *out) {
int sum = 0;
"""


def repeat(count: int, line: str) -> str:
    """In `line`, $ is the number of the copy, and @ a byte that varies with it."""
    return "".join(line.replace("$", str(i)).replace("@", str(i * 37 % 251)) + "\n"
                   for i in range(count))


def function(body: str) -> str:
    return HEAD + body + "return sum;\n}\n"


SHAPES: dict[str, Callable[[int], str]] = {
    "ifs": lambda n: function(repeat(n, "if (in[$] == @) note($);")),
    "length-tests": lambda n: function(
        repeat(n, "if (size > $ % 97 && in[$ % 97] == @) note($);")),
    "sums": lambda n: function(repeat(n, "if (in[$] == @) sum += $;")),
    "stores": lambda n: function(repeat(n, "if (in[@] > $ % 200) out[$] = sum++;")),
    "exits": lambda n: function(repeat(n, "if (next($) == @) return $;")),
    "else-ifs": lambda n: function(repeat(n, "if (in[$] == @) sum = next($); else") + ";"),
    "nest": lambda n: function(repeat(n, "if (in[$] != @) { note($);") + "}" * n),
    "ands": lambda n: function("if (" + repeat(n, "in[2 * $] == @ &&") + "size) note(0);"),
    "interpreter": lambda n: function(
        "int a = 0, b = 1;\nfor (unsigned pc = 0; pc < size; pc++) switch (out[pc]) {\n"
        + repeat(n, "case $: if (a > in[pc] + @) b += next(a); else a ^= b + $; sum += a; break;")
        + "}"),
    "dispatch": lambda n: function(
        "for (;;) switch (*out++) {\n" + repeat(n, "case $: note($); break;")
        + "default: return 0; }"),
    "falls": lambda n: function("switch (size) {\n" + repeat(n, "case $: note($);") + "}"),
    "lexer": lambda n: function("".join(
        f"s{i}: switch (*in++) {{ case 'a': goto s{(i * 7 + 1) % n}; case 'e': goto s{(i + 1) % n};"
        f" case '0': case '1': sum++; goto s{i // 2}; default: return sum + {i}; }}\n"
        for i in range(n))),
    "threaded": lambda n: function(
        "static void *const code[] = {" + repeat(n, "&&op$,") + "};\ngoto *code[*out++];\n"
        + repeat(n, "op$: sum = next(sum + $); if (!sum) return $; goto *code[*out++];")),
    "locals": lambda n: function(
        repeat(n, "int v$ = next($);") + repeat(n, "if (v$ == @) note($);")),
    "arrays": lambda n: function(
        repeat(n, "{ int v[4]; v[size] = $; if (run(in, @, v)) return v[1]; }")),
    "calls": lambda n: function(repeat(n, "sum = next(sum + in[$]);")),
    "straight": lambda n: function(repeat(n, "sum = sum * 31 + (in[$] ^ sum >> 3); out[@] = sum;")),
    "loops": lambda n: function(repeat(n, "while (*in == @) in += next($);")),
    "strings": lambda n: "int strcmp(const char *, const char *);\n" + function(
        repeat(n, 'if (!strcmp((const char *)in, "word$")) return next($);')),
    "cleanups": lambda n: "struct Held { Held(int); ~Held(); int value; };\n" + function(
        repeat(n, "Held h$($); if (h$.value == in[$]) return $;")),
}


def tangle(seed: int, states: int) -> str:
    """A program that jumps about at random, and prints its variables. They are copied and
    exchanged on the way, so that the old and new values of one are often needed together."""
    rng = random.Random(seed)
    names = "abcdefgh"
    lines = []
    for state in range(states):
        x, y, z = rng.sample(names, 3)
        step = rng.choice([f"t = {x}; {x} = {y}; {y} = t;", f"{x} = {y}; {y} += {z} ^ fuel;",
                           f"{x} = {state};", f"{x} = mix({x} + {z});", ""])
        first, second, third = (f"goto s{rng.randrange(states)};" for _ in range(3))
        jump = rng.choice([f"if (mix({z} + fuel) & 1) {first}",
                           f"do {{ t = {x}; {x} = mix({x} + fuel); }} while ({x} & 1); {y} += t;",
                           f"switch (mix(fuel) % 5) {{ case 0: case 3: {first} case 1: {second}"
                           f" case 4: {third} }}"])
        lines.append(f"s{state}: if (!--fuel) goto end; {step} {jump}")
    return "\n".join([
        "#include <stdio.h>",
        "static unsigned seen;",
        "__attribute__((noinline)) static unsigned mix(unsigned value) {",
        "    return (seen = (seen + value) * 2654435761U + 1) >> 7;",
        "}",
        "int main(int argc, char **argv) {",
        "unsigned fuel = 20000, t, " + ", ".join(f"{name} = mix(argc)" for name in names) + ";",
        *lines,
        "goto s0;",
        f'end: printf("{"%u " * len(names)}%u", {", ".join(names)}, seen);',
        "}\n"])

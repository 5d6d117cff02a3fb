#!/usr/bin/env python3
"""Writes C functions of seeded random signatures, and a caller of each. See natives.h."""
import random
import sys

SCALARS = {
    "b": "int8_t", "B": "uint8_t", "h": "int16_t", "H": "uint16_t", "i": "int32_t",
    "I": "uint32_t", "q": "int64_t", "Q": "uint64_t", "p": "void*", "f": "float", "d": "double",
    "g": "long double", "F": "float _Complex", "D": "double _Complex",
    "G": "long double _Complex",
}
CASE_COUNT = 250

rng = random.Random(13)
lines = ["#include <stdarg.h>", "#include <stdint.h>", "#include <string.h>",
         '#include "natives.h"', "struct Exchange exchange;"]


def random_type(letters, depth=0):
    """Gives its spelling for the test, and its name in C."""
    if depth == 2 or rng.random() < 0.62:
        letter = rng.choice(letters)
        return letter, SCALARS[letter]
    inner = rng.choice(["f", "d", "fi", "dq", "bBh", "fFdD", "".join(SCALARS)])
    members = [random_type(inner, depth + 1) for _ in range(rng.choice([1, 1, 2, 2, 3, 4, 6]))]
    name = f"struct S{len(lines)}"
    fields = " ".join(f"{c_name} m{i};" for i, (_, c_name) in enumerate(members))
    lines.append(f"{name} {{ {fields} }};")
    return "{" + "".join(spelling for spelling, _ in members) + "}", name


def write_case(n):
    count = rng.choice([0, 1, 2, 3, 5, 8, 12, 18])
    fixed = rng.randint(1, count) if count and rng.random() < 0.2 else -1
    named = count if fixed < 0 else fixed
    spelling, result = ("v", "void") if rng.random() < 0.1 else random_type(list(SCALARS))
    # C promotes the others after the dots, and va_start cannot follow one of them.
    types = [random_type("iIqQpdg" if 0 <= fixed <= i + 1 else list(SCALARS)) for i in range(count)]
    if fixed < 0 and n % 5 == 0:  # Most real signatures are only integers.
        (spelling, result), *types = [random_type("bBhHiiIqQp", 2) for _ in range(count + 1)]
    names = [name for _, name in types]
    parameters = ", ".join([f"{names[i]} a{i}" for i in range(named)] + ["..."] * (fixed >= 0))
    other = fixed < 0 and n % 4 == 0
    lines.append(f"static {'OTHER_ABI' * other} {result} native{n}({parameters or 'void'}) {{")
    if fixed >= 0:
        lines.append(f"va_list rest; va_start(rest, a{fixed - 1});")
        lines.extend(f"{names[i]} a{i} = va_arg(rest, {names[i]});" for i in range(fixed, count))
        lines.append("va_end(rest);")
    lines.extend(f"memcpy(exchange.seen[{i}], &a{i}, sizeof a{i});" for i in range(count))
    if result != "void":
        lines.append(f"{result} r; memcpy(&r, exchange.result, sizeof r); return r;")
    arguments = ", ".join(f"*({name}*)a[{i}]" for i, name in enumerate(names))
    store = "" if result == "void" else f"*({result}*)r = "
    lines.append(f"}}\nstatic void caller{n}(void (*f)(void), void* r, void** a) {{")
    lines.append("(void)r; (void)a;")
    lines.append(f"{store}((__typeof__(native{n})*)(uintptr_t)f)({arguments}); }}")
    spelling += "".join(each for each, _ in types)
    sizes = ", ".join([f"sizeof({name})" for name in names] or ["0"])
    functions = f"(void (*)(void))native{n}, caller{n}"
    return f'{{"{spelling}", {fixed}, {other:d}, {functions}, {{{sizes}}}}},'


rows = [write_case(n) for n in range(CASE_COUNT)]
lines += ["const struct NativeCase native_cases[] = {", *rows, "};",
          f"const size_t native_case_count = {CASE_COUNT};"]
with open(sys.argv[1], "w") as file:
    file.write("\n".join(lines) + "\n")

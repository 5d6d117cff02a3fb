#!/usr/bin/env python3
"""Writes seeded aggregates that libffi has no words for, described as its clients do."""
import random
import sys

SCALARS = {"uint8_t": "UINT8", "int16_t": "SINT16", "int32_t": "SINT32", "int64_t": "SINT64",
           "float": "FLOAT", "double": "DOUBLE"}
KINDS = ["packed", "aligned", "union", "bits", "php"]
CASE_COUNT = 400

rng = random.Random(5)
lines = ["#include <stdint.h>", "#include <string.h>", '#include "described.h"',
         "unsigned char described_seen[kLargestDescribed], described_result[kLargestDescribed];",
         "static ffi_type void_type = {1, 1, FFI_TYPE_VOID, 0};"]
lines += [f"static ffi_type {name}_type = {{sizeof({name}), _Alignof({name}), FFI_TYPE_{code}, 0}};"
          for name, code in SCALARS.items()]


def describe(name, c_type, elements):
    lines.append(f"static ffi_type* {name}_elements[] = {{{', '.join(elements)}, 0}};")
    lines.append(f"ffi_type {name}_type = "
                 f"{{sizeof({c_type}), _Alignof({c_type}), FFI_TYPE_STRUCT, {name}_elements}};")
    return f"&{name}_type"


def member(kind, name, scalars, depth):
    """Gives its declaration, its description, and a statement that marks it in `v`."""
    scalar = rng.choice(scalars)
    mark = f"memset((char*)v + offsetof(__typeof__(*v), {name}), 255, sizeof v->{name});"
    choice = rng.random()
    if kind == "bits" and "int" in scalar and choice < 0.7:
        return f"{scalar} {name} : {rng.randint(2, 7)};", f"&{scalar}_type", f"v->{name} -= 1;"
    if choice < 0.7:
        return f"{scalar} {name};", f"&{scalar}_type", mark
    if depth == 0 and choice < 0.8:
        c_type, _ = aggregate(kind, scalars, 1)
        mark = f"{c_type}_mark((char*)v + offsetof(__typeof__(*v), {name}));"
        return f"{c_type} {name};", "&void_type" if kind == "php" else f"&{c_type}_type", mark
    count = rng.choice([1, 2, 3, 7])
    described = "&void_type" if kind == "php" else describe(
        f"a{len(lines)}", f"{scalar}[{count}]", [f"&{scalar}_type"] * count)
    return f"{scalar} {name}[{count}];", described, mark


def aggregate(kind, scalars, depth):
    count = rng.choice([1, 2, 2, 3, 4])
    fields, elements, marks = zip(*[member(kind, f"m{i}", scalars, depth) for i in range(count)])
    name = f"T{len(lines)}"
    aligned = f"__attribute__((aligned({rng.choice([8, 16])})))" if kind == "aligned" else ""
    pack = f"#pragma pack({rng.choice([1, 2, 4])})\n" if kind == "packed" else ""
    text = f"{'union' if kind == 'union' else 'struct'} {aligned} {{ {' '.join(fields)} }}"
    lines.append(f"{pack}typedef {text} {name};\n#pragma pack()")
    describe(name, name, elements)
    lines.append(f"static void {name}_mark(void* p) {{ {name}* v = p; {' '.join(marks)} }}")
    return name, pack.replace("\n", " ") + text


def write_case(kind):
    scalars = rng.choice([["float"], ["double"], ["float", "uint8_t"], *[list(SCALARS)] * 3])
    t, text = aggregate(kind, scalars, 0)
    lines.append(f"""static {t} {t}_native(int a, {t} v, double b, long c) {{
  if (a == 1 && b == 2 && c == 3) memcpy(described_seen, &v, sizeof v);
  {t} r; memcpy(&r, described_result, sizeof r); return r; }}
static void {t}_caller(void (*f)(void), void* r, const void* v) {{
  *({t}*)r = ((__typeof__({t}_native)*)f)(1, *(const {t}*)v, 2, 3); }}""")
    settled = {"packed": "1", "aligned": "ALIGNMENT_IS_SETTLED"}.get(kind, "0")
    return f'{{"{kind}: {text}", &{t}_type, {settled}, (void (*)(void)){t}_native, ' \
           f'{t}_caller, {t}_mark}},'


# Elsewhere it matters whether the whole or a member is aligned, which no description says.
lines += ["#ifdef __x86_64__", "#define ALIGNMENT_IS_SETTLED 1", "#else",
          "#define ALIGNMENT_IS_SETTLED 0", "#endif"]
rows = [write_case(KINDS[n % len(KINDS)]) for n in range(CASE_COUNT)]
lines += ["const struct DescribedCase described_cases[] = {", *rows, "};",
          f"const size_t described_case_count = {CASE_COUNT};"]
with open(sys.argv[1], "w") as file:
    file.write("\n".join(lines) + "\n")

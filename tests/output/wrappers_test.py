"""Random signatures, called through the generated header under random profiles.

Each native checks every scalar that it gets, and its caller every scalar of the result."""

import itertools
import os
import random
import shlex
import sys
import unittest
from collections.abc import Iterator

from harness import FolderTest, tool

TARGET = os.environ["TARGET"]
RUN = shlex.split(os.environ.get("MESON_EXE_WRAPPER", ""))
SEED = int(os.environ.get("GANGWAY_SEED", "1"))
del sys.argv[1:]

SCALARS = {"bool": "_Bool", "i8": "int8_t", "u16": "uint16_t", "i32": "int32_t", "i64": "int64_t",
           "u64": "uint64_t", "f32": "float", "f64": "double", "long": "long", "usize": "uintptr_t",
           "longdouble": "long double", "ptr": "void*"}
JAVA = {"Z": "uint8_t", "B": "int8_t", "C": "uint16_t", "S": "int16_t", "I": "int32_t",
        "J": "int64_t", "F": "float", "D": "double", "[I": "reference"}
PROFILE = """version = 1
name = "vm"
entry = "{entry}"
[policy]
references = "raw"
"""
LAYOUT = """[layout{bits}]
reference_size = {reference}
array_slot_size = {slot}
array_wide_slots = {wide}
[layout{bits}.thread]
jni_env = 0
[layout{bits}.method]
native = 0
"""

# A type as a list and as C spell it, and the path and C type of each scalar in it.
Type = tuple[str, str, list[tuple[str, str]]]


class Program:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.rows: list[str] = []
        self.definitions: list[str] = []
        self.calls: list[str] = []

    def c_type(self, depth: int = 0) -> Type:
        if depth == 2 or self.random.random() < 0.7:
            word = self.random.choice(list(SCALARS))
            return word, SCALARS[word], [("", SCALARS[word])]
        members = [self.c_type(depth + 1) for _ in range(self.random.randint(1, 3))]
        form = self.random.choice(["", "", "packed "])
        name = f"t{len(self.definitions)}"
        body = "".join(f"{c} m{i};" for i, (_, c, _) in enumerate(members))
        packing = "__attribute__((packed))" if form else ""
        self.definitions.append(f"typedef struct {packing} {{ {body} }} {name};")
        scalars = [(f".m{i}{path}", c) for i, m in enumerate(members) for path, c in m[2]]
        return form + "{" + ", ".join(m[0] for m in members) + "}", name, scalars

    def java_type(self) -> Type:
        letter = self.random.choice(list(JAVA))
        return letter, JAVA[letter], [("", JAVA[letter])]

    def values(self, name: str, of: Type) -> Iterator[tuple[str, str]]:
        for path, c in of[2]:
            bits = self.random.getrandbits(1 if c in ("_Bool", "uint8_t") else 64)
            through = "(uintptr_t)" if c in ("void*", "reference") else ""
            yield name + path, f"({c}){through}{bits}ull"

    def add(self, name: str, is_java: bool) -> None:
        result, *types = [self.java_type() if is_java else self.c_type()
                          for _ in range(self.random.randint(1, 9))]
        words = [t[0] for t in types]
        self.rows.append(f"fast a/B.{name}({''.join(words)}){result[0]}" if is_java else
                         f"c {name}({', '.join(words)}) -> {result[0]}")
        types = [("", "reference", [("", "reference")])] * is_java + types
        given = [pair for i, t in enumerate(types) for pair in self.values(f"a{i}", t)]
        taken = list(self.values("r", result))
        declared = [f"{t[1]} a{i}" for i, t in enumerate(types)]
        parameters = ", ".join(["void* env"] * is_java + declared).replace("reference", "object")

        def each(form: str, pairs: list[tuple[str, str]]) -> str:
            return "".join(form % pair for pair in pairs)

        self.definitions.append(
            f"static {result[1]} {name}({parameters or 'void'})"
            f" {{ {each('CHECK(%s == %s);', given)} {result[1]} r; {each('%s = %s;', taken)}"
            " ++calls; return r; }")
        has_aggregate = any("{" in t[0] for t in [result, *types])
        macro = f"vm_{'pass' if has_aggregate else 'call'}_{'a_B_' * is_java}{name}"
        arguments = [result[1]] * ("{" in result[0]) + ["thread", "&method"]
        arguments += [f"a{i}" for i in range(len(types))]
        self.calls.append(
            f"{{ {''.join(d + ';' for d in declared)} {each('%s = %s;', given)}"
            f" method = (gangway_code){name}; {result[1]} r = {macro}({', '.join(arguments)});"
            f" {each('CHECK(%s == %s);', taken)} }}")

    def source(self, is_narrow: bool) -> str:
        """A native gets a whole word, even for a narrow reference."""
        reference, word = ("uint32_t", "uintptr_t") if is_narrow else ("void*", "void*")
        return "\n".join([
            '#include <stdio.h>\n#ifdef PLAIN_C\n#undef __GNUC__\n#endif\n#include "vm.h"',
            '#define CHECK(x) if (!(x)) printf("%s: %s\\n", __func__, #x)',
            f"typedef {reference} reference; typedef {word} object; static int calls;",
            *self.definitions,
            "int main(void) { void* thread[4] = {0}; gangway_code method;", *self.calls,
            'printf("%d calls", calls); }'])


class WrappersTest(FolderTest):
    def test_random_calls(self) -> None:
        arrays = itertools.product(["array"], [4, 8, -4, -8], ["false", "true"])
        others = [("c", 4, "true"), ("c", 8, "false"), ("pointers", -4, "true")]
        for number, (entry, slot, wide) in enumerate([*arrays, *others]):
            program = Program(100 * SEED + number)
            reference = program.random.choice([4, 8])
            for i in range(24):
                program.add(f"f{i}", is_java=i % 3 == 0)
            with self.subTest(entry=entry, slot=slot, wide=wide, reference=reference):
                self.write("vm.toml", PROFILE.format(entry=entry) + "".join(
                    LAYOUT.format(bits=bits, reference=min(reference, bits // 8), slot=slot,
                                  wide=wide) for bits in (32, 64)))
                self.write("in.list", "\n".join(program.rows))
                self.gangway("gen", "--target", TARGET, "--profile", "vm.toml", "--prefix", "vm",
                             "-o", "vm.o", "--header", "vm.h", "in.list")
                self.write("main.c", program.source(reference == 4 and "64" in TARGET))
                self.quietly(*tool("CC"), "-std=c99", "-Werror", "-Wno-psabi", "main.c", "vm.o",
                             *[["-O1"], ["-DPLAIN_C"], []][number % 3])
                self.assertEqual(self.quietly(*RUN, "./a.out"), "24 calls")


if __name__ == "__main__":
    unittest.main()

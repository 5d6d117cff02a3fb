"""From random headers to execution in both directions, with natives from gcc and from clang.

A function may be left out by name, but a row is never wrong. The argument is a program of the
build, and the loader if there is one. GANGWAY_SEED and GANGWAY_COUNT make another run."""

import json
import os
import re
import shlex
import sys
import unittest
from pathlib import Path

from harness import FolderTest, tool
from random_disagreements import excuse
from random_header import Header

HERE = Path(__file__).resolve().parent
RUN = shlex.split(os.environ.get("MESON_EXE_WRAPPER", ""))
PROGRAM = Path(sys.argv.pop(1)).resolve()
SEED = int(os.environ.get("GANGWAY_SEED", "1"))
COUNT = int(os.environ.get("GANGWAY_COUNT", "150"))

# clang's triple, and what both compilers need.
TARGETS = {
    "x86": ("i686-linux-gnu", ["-msse2"]),
    "x86_64": ("x86_64-linux-gnu", []),
    "x86-android": ("i686-linux-android24", []),
    "x86_64-android": ("x86_64-linux-android24", []),
    "arm": ("arm-linux-gnueabihf", ["-mfpu=neon"]),
    "arm-softfp": ("armv7-linux-gnueabi", ["-mfpu=neon", "-mfloat-abi=softfp"]),
    "arm64": ("aarch64-linux-gnu", []),
    "arm64-apple": ("arm64-apple-macos11", []),
    "riscv64": ("riscv64-linux-gnu", []),
    "x86_64-windows": ("x86_64-w64-mingw32", []),
    "x86_64-apple": ("x86_64-apple-macos11", []),
    "arm64-windows": ("aarch64-w64-mingw32", []),
}
# What else a build can run. Only clang compiles for those of another system.
OTHER_SYSTEMS = {"arm64": ["arm64-apple", "arm64-windows"], "x86": ["x86-android"],
                 "x86_64": ["x86_64-apple", "x86_64-android"]}
FLAGS = ["-O1", "-w", "-Wno-psabi", "-Wno-packed-bitfield-compat", "-fvisibility=hidden",
         "-ffreestanding", "-fno-stack-protector", "-fno-strict-aliasing",
         f"-I{HERE}", f"-I{HERE}/../../abi/include"]
MASKS = {"bytes": "fill((void*)&{0}, sizeof {0});", "bool": "{0} = 1;", "bits": "{0} = -1;",
         "x87": "fill((void*)&{0}, 10);",
         "two x87": "fill((void*)&{0}, 10); fill((char*)&{0} + sizeof {0} / 2, 10);"}
OUTCOMES = {"w": "a wrong value", "l": "another layout", "c": "a crash"}


def layout_check(name, record):
    terms = [f"sizeof({name}) == {record['size']}", f"_Alignof({name}) == {record['alignment']}"]
    for each in record["fields"]:
        if each["name"] and "bit" in each:
            terms.append(f"({{ static {name} v; v.{each['name']} = -1; first_bit(&v, sizeof v); }})"
                         f" == {8 * each['offset'] + each['bit']}")
        elif each["name"]:
            terms.append(f"__builtin_offsetof({name}, {each['name']}) == {each['offset']}")
    return " && ".join(terms)


def support(function, records):
    """The native, a caller of its callback, and what describes their values."""
    name, values = function.name, []
    text = "" if function.is_in_header else (
        f"{function.declarator(function.defined_as)} {function.body()}\n")
    for i, each in enumerate([function.result, *function.parameters]):
        values.append(f"{{sizeof({each.name}), {name}_mask{i}}}" if each else "{0, 0}")
        if each:
            steps = " ".join(MASKS[kind].format(f"(*({each.name}*)p){path}")
                             for path, kind in each.leaves)
            text += f"static void {name}_mask{i}(void* p) {{ {steps} }}\n"
    checks = [layout_check(record, records[record])
              for each in function.types() for record in each.records]
    arguments = ", ".join(f"*({each.name}*)value_of({i + 1})"
                          for i, each in enumerate(function.parameters))
    call = f"(({name}_back)upcall)({arguments})"
    call = f"{function.result.name} r = {call};" if function.result else f"int r; {call};"
    return (f"{text}static const struct test_value {name}_values[] = {{{', '.join(values)}}};\n"
            f"static int {name}_layout(void) {{ return {' && '.join(['1', *checks])}; }}\n"
            f"static void {name}_caller(void (*upcall)(void)) {{ {call} arrived(0, &r); }}\n")


class RandomHeaders(FolderTest):
    def reader(self, subcommand, *arguments):
        result = self.attempt(os.environ["GANGWAY"], subcommand, "--target", self.target, "a.h",
                              *(f"--clang-arg={each}" for each in self.flags), *arguments,
                              "--include=f*", "--exclude=*__call")
        self.assertEqual(result.returncode, 0, result.stderr)
        return result

    def list_variadic_calls(self, header):
        """Their fixed parts come from the rows of twins that have no `...`."""
        variadic = [each for each in header.functions if each.fixed_count]
        self.write("a.h", header.text().replace(", ...)", ")"))
        rows = json.loads(self.reader("list", "--json").stdout)["rows"]
        fixed = {row["c_name"]: row["signature"] for row in rows}
        lines = []
        for each in variadic:
            rest = "".join(", i32" if parameter.name == "int" else ", f64"
                           for parameter in each.parameters[each.fixed_count:])
            if each.defined_as in fixed:
                signature = re.sub(r"\)($| -> )", rf", ...{rest})\1", fixed[each.defined_as], 1)
                lines += [f"c {each.name}{signature}", f"upcall {each.name}_back{signature}"]
        self.write("calls.list", "\n".join(lines))

    def generate(self, header):
        """Writes the stubs and the C, and gives each case's function and row."""
        self.list_variadic_calls(header)
        self.write("a.h", header.text())
        options = ["calls.list", *(f"--critical={each.name}_back" for each in header.functions)]
        listed = json.loads(self.reader("list", "--json", *options).stdout)
        self.reader("gen", *options, "--profile=plain", "--entry=pointers", "--prefix=s",
                    "--link-natives", "--wrappers=wrappers.c", "-o", "stubs.o")
        rows = {row["c_name"]: i for i, row in enumerate(listed["rows"])}
        cases, table = [], ""
        text = '#include "wrappers.c"\n#include "random_runtime.h"\n'
        for function in header.functions:
            name = function.name
            wanted = {function.defined_as: "0", f"{name}_back": f"{name}_caller"}
            for each, caller in wanted.items():
                self.assertIn(each, rows if each not in listed["left_out"] else listed["left_out"])
                if each in rows:
                    cases.append((function, listed["rows"][rows[each]]["line"]))
                    table += (f"{{{rows[each]}, {len(function.parameters) + 1}, {name}_values, "
                              f"{name}_layout, {caller}}},\n")
            if wanted.keys() & rows.keys():
                text += support(function, listed["records"])
        self.write("natives.c", f"{text}const struct test_case cases[] = {{\n{table}{{0}}}};\n")
        return cases

    def build(self, compiler):
        """Gives the command that runs the program."""
        self.quietly(*compiler, *FLAGS, *self.flags, "-c", "natives.c", HERE / "random_runtime.c")
        objects = ["natives.o", "random_runtime.o", "stubs.o", "-o", "out.exe"]
        if self.target == "arm64-windows":
            self.quietly("lld-link-16", "-machine:arm64", f"-def:{HERE}/../apple/libc.def",
                         "-out:libc.lib")
            self.quietly("lld-link-16", "-dll", "-noentry", "-export:main", "-out:out.dll",
                         *objects[:3], "libc.lib")
            return [*RUN, PROGRAM, "out.dll"]
        if self.target.endswith("-apple"):
            self.quietly("ld64.lld-16", "-arch", os.environ["TARGET"], "-platform_version", "macos",
                         "11.0", "11.0", "-dylib", "-fixup_chains", "-undefined", "dynamic_lookup",
                         *objects)
            return [*RUN, PROGRAM, "out.exe"]
        # Only integers go between soft-float code and the hard-float C library.
        mixing = ["-Wl,--no-warn-mismatch"] if self.target == "arm-softfp" else []
        self.quietly(*tool("CC"), *objects, *mixing, "-latomic", "-static")
        return [*RUN, "./out.exe"]

    def outcomes(self, command, count):
        letters = ""
        while len(letters) < count:
            result = self.attempt("env", f"FIRST={len(letters)}", "prlimit", "--core=0", *command)
            letters += re.match("[.wl]*", result.stdout)[0]
            letters += "c" if len(letters) < count else ""
            self.assertLess(letters.count("c"), 10 + count // 10, result.stderr)
        return letters

    def check_target(self, target):
        self.target, (triple, self.flags) = target, TARGETS[target]
        header = Header(target, SEED, COUNT)
        cases = self.generate(header)
        self.assertGreater(len(cases), COUNT, "too many functions are left out")
        compilers = {"clang": ["clang-16", f"--target={triple}"]}
        if target not in OTHER_SYSTEMS.get(os.environ["TARGET"], []):
            compilers["gcc"] = tool("CC")
        outcomes = {name: self.outcomes(self.build(command), len(cases))
                    for name, command in compilers.items()}
        faults, excused = {}, 0
        for i, (function, line) in enumerate(cases):
            wrong = {name: OUTCOMES[each[i]] for name, each in outcomes.items() if each[i] != "."}
            if wrong and all(excuse(target, compiler, function, line) for compiler in wrong):
                excused += 1
            elif wrong:
                names = [name for each in function.types() for name in (each.name, *each.records)]
                faults.setdefault(function.name, "\n    ".join([f"{wrong}: {line}", *(
                    header.definitions[each] for each in dict.fromkeys(names)
                    if each in header.definitions)]))
        print(f"{target}, seed {SEED}: {len(cases)} rows of {2 * COUNT}, {excused} disputed")
        if faults:
            self.fail("\n".join(["", *faults.values()]))

    def test_no_row_is_wrong(self):
        own = os.environ["TARGET"]
        for target in [own, *{"arm": ["arm-softfp"], **OTHER_SYSTEMS}.get(own, [])]:
            with self.subTest(target):
                self.check_target(target)


if __name__ == "__main__":
    unittest.main()

"""Installed libraries, called through stubs from their own headers, give the bits that C gives."""

import json
import os
import re
import shlex
import sys
import unittest

from harness import HERE, FolderTest, tool

RUN = shlex.split(os.environ.get("MESON_EXE_WRAPPER", ""))
TARGET = os.environ["TARGET"]

OPENING = """
#include <gangway/upcall_table.h>
#include <float.h>
#include <stdio.h>
#include <string.h>
extern const gangway_table s_table;
extern const gangway_upcall_table s_upcalls;
typedef void entry(void*, const void*, void*, void* const*);
#define CALL(row, result, ...) ((entry*)s_table.stubs[s_table.methods[row].stub].code)( \\
    0, &s_table.natives[row], result, (void*[]){__VA_ARGS__})
"""
# Each `stride` bytes start with `used` that are not padding.
COMPARISON = """
static int same(const char* a, const char* b, size_t size, size_t stride, size_t used) {
  for (size_t at = 0; at < size; at += stride) if (memcmp(a + at, b + at, used)) return 0;
  return 1;
}
"""


def sample(type_, seed):
    listed = type_["as"]
    if lanes := re.fullmatch(r"vector (\w)\d+\[(\d+)\]", listed):
        step = 0.17 if lanes[1] == "f" else 1
        return "{" + ", ".join(str(step * (seed + i)) for i in range(int(lanes[2]))) + "}"
    return f"0.{seed}1L" + (f" + 1.{seed}Li" if listed.startswith("complex") else "")


class LibraryTest(FolderTest):
    def generate(self, header, *options):
        """Gives the rows."""
        self.header = header
        options = ["--target", TARGET, "-D_GNU_SOURCE", header, *options]
        self.gangway("gen", *options, "--profile=plain", "--entry=pointers", "--prefix=s",
                     "--link-natives", "--wrappers=wrappers.c", "-o", "stubs.o")
        return json.loads(self.gangway("list", "--json", *options))["rows"]

    def run_program(self, text, *libraries):
        self.write("main.c", f"#define _GNU_SOURCE 1\n#include {self.header}\n{OPENING}{text}")
        self.quietly(*tool("CC"), "-fno-builtin", "-Wno-psabi", f"-I{HERE}/../../abi/include",
                     "main.c", "wrappers.c", "stubs.o", *libraries, "-lm")
        return self.quietly(*RUN, "./a.out")

    def compare_all(self, rows, *libraries):
        text = ""
        for index, row in enumerate(rows):
            names = [f"a{i}" for i in range(len(row["parameters"]))]
            variables = "".join(f"{each['type']['c']} a{i} = {sample(each['type'], i + 3)}; "
                                for i, each in enumerate(row["parameters"]))
            extent = "sizeof r, sizeof r"
            if row["signature"].endswith("longdouble"):
                extent = "sizeof(long double), LDBL_MANT_DIG == 64 ? 10 : sizeof(long double)"
            text += (f"{{ {variables} __auto_type r = ({row['c_name']})({', '.join(names)});\n"
                     f"  _Alignas(16) char got[64]; CALL({index}, got, &{', &'.join(names)});\n"
                     f"  if (same(got, (char*)&r, sizeof r, {extent})) puts(\"{row['name']}\"); }}")
        text = text.replace("_Complex __float128", "_Complex _Float128")  # As gcc has it.
        output = self.run_program(f"{COMPARISON}int main(void) {{\n{text}\n}}", *libraries)
        self.assertEqual(output.split(), [row["name"] for row in rows])


class TheCLibrary(LibraryTest):
    def test_all_of_complex_h(self):
        rows = self.generate("<complex.h>", "--exclude=__*")  # libm has no symbols for those.
        names = {row["name"] for row in rows}
        self.assertLessEqual({"cexp", "cpowf", "cabsl", "conjf32"}, names)
        self.assertEqual("csqrtf128" in names, TARGET != "arm")
        self.compare_all(rows)

    def test_bind_takes_its_transparent_union(self):
        self.assertEqual(self.generate("<sys/socket.h>", "--include=bind")[0]["line"],
                         "c bind(i32, ptr, u32) -> i32")
        self.assertEqual(self.run_program("""
        #include <sys/un.h>
        int main(void) {
          struct sockaddr_un address = {AF_UNIX, "socket"}, bound = {0}, *pointer = &address;
          int descriptor = socket(AF_UNIX, SOCK_STREAM, 0);
          socklen_t size = sizeof address;
          intptr_t first, again;
          CALL(0, &first, &descriptor, &pointer, &size);
          CALL(0, &again, &descriptor, &pointer, &size);
          printf("%d %d %d ", (int)first, (int)again, bind(descriptor, pointer, size));
          getsockname(descriptor, &bound, &size);
          puts(bound.sun_path);
        }"""), "0 -1 -1 socket\n")


class OtherLibraries(LibraryTest):
    def test_sleefs_functions_of_16_bytes(self):
        # The header declares more than the library has, and other variants need other processors.
        library = self.quietly(*tool("CC"), "-print-file-name=libsleef.so").strip()
        defined = self.quietly("nm", "-D", "--defined-only", library).split()
        options = ["--include=Sleef_*(*vector*", "--exclude=*sse4", "--exclude=*avx2128"]
        declared = re.findall(r"^c (\w+)", self.gangway("list", "<sleef.h>", *options), re.M)
        missing = [f"--exclude={name}" for name in declared if name not in defined]
        rows = self.generate("<sleef.h>", *options, *missing)
        self.assertGreater(len(rows), 400)
        self.compare_all(rows, "-lsleef")

    def test_an_inline_function_of_chipmunk(self):
        self.generate("<chipmunk/chipmunk.h>", "--include=cpvnormalize")
        self.assertEqual(self.run_program("""int main(void) {
          cpVect v = {0.3, -1.7}, got, wanted = cpvnormalize(v);
          CALL(0, &got, &v);
          printf("%d %.2f", memcmp(&got, &wanted, sizeof got), got.y);
        }""", "-lchipmunk"), "0 -0.98")

    def test_sqlite3_exec_with_its_callback(self):
        rows = self.generate("<sqlite3.h>", "--include=sqlite3_exec",
                             "--critical=sqlite3_exec__callback")
        self.assertEqual([row["name"] for row in rows], ["sqlite3_exec", "sqlite3_exec__callback"])
        through_stubs, direct = self.run_program("""
        static int print(void* user, int count, char** values, char** names) {
          printf("%s %d %s=%s,", (char*)user, count, names[0], values[0]);
          return values[0][0] == '2';
        }
        static void handler(void* thread, void* data, void* result, void* const* a) {
          *(intptr_t*)result = print(*(void**)a[0], *(int*)a[1], *(char***)a[2], *(char***)a[3]);
        }
        int main(void) {
          sqlite3* db;
          sqlite3_open(":memory:", &db);
          char *sql = "select 1 as n union select 2 union select 3", *user = "row", **none = 0;
          s_upcalls.upcalls[0].callback->handler = (gangway_code)handler;
          gangway_code callback = s_upcalls.upcalls[0].function;
          intptr_t result;
          CALL(0, &result, &db, &sql, &callback, &user, &none);
          printf("%d\\n", (int)result);
          printf("%d\\n", sqlite3_exec(db, sql, print, user, none));
        }""", "-lsqlite3").splitlines()
        self.assertEqual((through_stubs, direct), ("row 1 n=1,row 1 n=2,4",) * 2)


if __name__ == "__main__":
    # Only this machine has the packages of the others.
    unittest.main(argv=sys.argv[:1], defaultTest="TheCLibrary" if RUN else None)

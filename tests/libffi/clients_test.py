#!/usr/bin/env python3
"""Runs Debian's own builds of ctypes, cffi and PyGObject on the adapter."""
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ADAPTER = Path(sys.argv.pop(1)).resolve()

CTYPES = """
import unittest
unittest.main("ctypes.test", argv=["test"], exit=False)
"""

CFFI = """
import cffi
ffi = cffi.FFI()
ffi.cdef('''typedef struct { long quot, rem; } ldiv_t; ldiv_t ldiv(long, long);
            void qsort(void*, size_t, size_t, int (*)(int*, int*));
            int snprintf(char*, size_t, const char*, ...);''')
c = ffi.dlopen(None)
numbers = ffi.new("int[]", [i * 7919 % 1000 for i in range(1000)])
c.qsort(numbers, 1000, 4, ffi.callback("int(int*, int*)", lambda a, b: a[0] - b[0]))
text = ffi.new("char[20]")
c.snprintf(text, 20, b"%.1f %d", ffi.cast("double", 2.5), ffi.cast("int", c.ldiv(-17, 5).rem))
print(list(numbers) == list(range(1000)), ffi.string(text).decode())
"""

GOBJECT = """
from gi.repository import Gio, GLib
store = Gio.ListStore()
changes = []
store.connect("items-changed", lambda _, at, removed, added: changes.append(added))
for name in "cab":
    store.insert_sorted(Gio.File.new_for_path("/" + name),
                        lambda a, b: GLib.strcmp0(a.get_path(), b.get_path()))
loop = GLib.MainLoop()
def loaded(file, result):
    data = file.load_contents_finish(result)[1]
    digest = GLib.compute_checksum_for_data(GLib.ChecksumType.MD5, data)
    print("".join(item.get_basename() for item in store), sum(changes), digest)
    loop.quit()
open("input", "w").write("abc")
Gio.File.new_for_path("input").load_contents_async(None, loaded)
loop.run()
"""

MAPS = """
print("libffi is mapped:", "/libffi.so" in open("/proc/self/maps").read())
"""


class Clients(unittest.TestCase):
    def python(self, folder, program, **environment):
        done = subprocess.run(["/usr/bin/python3", "-B", "-c", program], cwd=folder, text=True,
                              env={**os.environ, "GIO_USE_VFS": "local", **environment},
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(done.returncode, 0, done.stdout)
        return done.stdout

    def preloaded(self, program, wanted_symbols):
        """The loader's own log shows where each client's symbols went."""
        with tempfile.TemporaryDirectory() as folder:
            output = self.python(folder, program, LD_PRELOAD=str(ADAPTER), LD_DEBUG="bindings",
                                 LD_DEBUG_OUTPUT=f"{folder}/log")
            log = "".join(path.read_text() for path in Path(folder).glob("log.*"))
        bindings = re.findall(r" to (\S+) \[\d+\]: normal symbol `(ffi_\w+)'", log)
        self.assertEqual({library for library, _ in bindings}, {str(ADAPTER)})
        self.assertLessEqual(wanted_symbols, {symbol for _, symbol in bindings})
        return output

    def in_place_of_libffi(self, program):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "libffi.so.8").symlink_to(ADAPTER)
            output = self.python(folder, program + MAPS, LD_LIBRARY_PATH=folder)
        self.assertIn("libffi is mapped: False", output)
        return output

    def test_ctypes_passes_its_own_tests(self):
        for output in (self.preloaded(CTYPES, {"ffi_call", "ffi_prep_closure_loc"}),
                       self.in_place_of_libffi(CTYPES)):
            verdict = re.search(r"Ran (\d+) tests.*\n\nOK \(skipped=(\d+)", output)
            self.assertTrue(verdict, output)
            print(f"ctypes ran {verdict[1]} of its tests, and left out {verdict[2]}")
            self.assertGreater(int(verdict[1]) - int(verdict[2]), 390)

    def test_cffi_calls_back_from_its_own_memory(self):
        self.assertEqual(self.preloaded(CFFI, {"ffi_call", "ffi_prep_closure"}), "True 2.5 -2\n")

    def test_gobject_sorts_signals_and_reads_a_file(self):
        wanted = "abc 3 900150983cd24fb0d6963f7d28e17f72\n"
        self.assertEqual(self.preloaded(GOBJECT, {"ffi_call", "ffi_closure_alloc"}), wanted)
        self.assertIn(wanted, self.in_place_of_libffi(GOBJECT))


if __name__ == "__main__":
    unittest.main()

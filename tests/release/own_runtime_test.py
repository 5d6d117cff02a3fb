"""Runs own_runtime.c on stored objects, and on those that the same profiles and lists give today.

Usage: own_runtime_test.py TARGET PROGRAM. For Apple, PROGRAM is the loader of dylibs."""

import os
import shlex
import sys
import unittest
from pathlib import Path

from harness import FolderTest, tool
from stored import generate, stored_objects

HERE = Path(__file__).resolve().parent
TARGET, LOADER = sys.argv.pop(1), Path(sys.argv.pop(1)).resolve()
RUN = shlex.split(os.environ.get("MESON_EXE_WRAPPER", ""))
OBJECTS = [old for old in stored_objects()
           if old.target == TARGET and old.prefix in ("old_paths", "old_steps")]


class OwnRuntime(FolderTest):
    def check(self, folder, *options):
        objects = [folder / old.path.name for old in OBJECTS]
        arguments = ["-std=c99", "-Wall", "-Werror", f"-I{folder}", *options,
                     *(["-DSOFT_FLOAT"] if TARGET == "arm-softfp" else []), HERE / "own_runtime.c"]
        if TARGET.endswith("-apple"):
            self.quietly("clang-16", "--target=arm64-apple-macos11", "-ffreestanding",
                         "-fno-stack-protector", "-c", *arguments)
            self.quietly("ld64.lld-16", "-arch", "arm64", "-platform_version", "macos", "11.0",
                         "11.0", "-dylib", "-fixup_chains", "-undefined", "dynamic_lookup",
                         "own_runtime.o", *objects, "-o", "program.dylib")
            self.quietly(*RUN, LOADER, "program.dylib")
        else:
            self.quietly(*tool("CC"), *arguments, *objects, "-o", "program.exe")
            self.quietly(*RUN, "./program.exe")

    def test_stored_objects_are_read_through_todays_records(self):
        self.check(OBJECTS[0].path.parent, f"-I{HERE}/../../abi/include",
                   "-include", "gangway/upcall_table.h")

    def test_stored_profiles_and_lists_mean_the_same_today(self):
        for old in OBJECTS:
            generate(self, old)
        self.check(self.folder)


if __name__ == "__main__":
    unittest.main()

"""LLVM's tools decode the linked unwind tables to the generator's own rows, at every instruction.

The argument is the program that lists generic stubs."""

import bisect
import re
import sys
import unittest
from pathlib import Path

import harness
from harness import FolderTest

SHOW_GENERIC = Path(sys.argv.pop(1)).resolve()
LISTS = [harness.HERE / "methods.list", harness.HERE / "c_functions.list", "more.list"]
# A frame of several pages, one whose floats are far from its bottom, and another convention.
MORE = "c large({u8[9000]}, aligned(64) {u8[70]})\nupcall wide(" + "i64, " * 90 + "f64)\n"
MORE_ON_X86 = "upcall ms_abi other(i32, f64)\n"
# What each system's unwinder restores.
KEPT = {"arm64-apple": r".*", "x86_64-apple": r"r.*",
        "arm64-windows": r"x(19|2\d|30)|d(8|9|1[0-5])"}


def listed_rows(listing, kept):
    """For each instruction: the CFA's base and distance, the saved registers, and any signature."""
    rows, row = {}, None
    for text, offset in re.findall(r"(?m)^ +; unwind: (.*)|^  ([0-9a-f]{4,})  ", listing):
        if offset:
            rows[int(offset, 16)] = row
            continue
        base, distance = re.match(r"cfa = (\w+)\+(\d+)", text).groups()
        saved = {name: int(at) for name, at in re.findall(r"(\w+) at (-\d+)", text)
                 if re.fullmatch(kept, name)}
        row = (base, int(distance), saved, "signed" in text)
    return rows


def dwarf_name(name):
    name = re.sub(r"^b(?=\d)", "d", re.sub(r"^w(?=\d)", "x", name.lower()))
    return "sp" if name in ("rsp", "wsp") else name


def signing_toggles(fde, start):
    """LLVM's rows never stop being signed, so its instructions tell where that starts and ends."""
    for advance in re.findall(r"DW_CFA_(?:advance_loc\d?: (\d+)|AARCH64_negate_ra_state)", fde):
        start += int(advance or 0)
        if not advance:
            yield start


def dwarf_ranges(text):
    """Each row with its start and its end."""
    for end, body in re.findall(r"(?ms) FDE cie=\w+ pc=\w+\.\.\.(\w+)\n(.*?)(?=^\w|\Z)", text):
        found = re.findall(r"0x(\w+): CFA=(\w+)\+?(\d*)(.*)", body)
        ends = [each[0] for each in found[1:]] + [end]
        toggles = list(signing_toggles(body, int(found[0][0], 16)))
        for (start, base, distance, rules), stop in zip(found, ends):
            saved = {dwarf_name(name): int(at)
                     for name, at in re.findall(r"(\w+)=\[CFA(-\d+)\]", rules)}
            assert saved.pop("rip", -8) == -8, rules
            is_signed = bisect.bisect(toggles, int(start, 16)) % 2 == 1
            row = (dwarf_name(base), int(distance or 0), saved, is_signed)
            yield int(start, 16), int(stop, 16), row


def undo(instructions):
    """The row that the unwinder finds by undoing each of these in turn."""
    base, above_base, saved, is_signed = "sp", 0, {}, False
    for each in instructions:
        if found := re.fullmatch(r"add fp, sp, #(\d+)", each):
            assert "x29" not in saved
            base, above_base = "x29", -int(found[1])
        elif found := re.fullmatch(r"str (\w+), \[sp, #(\d+)\]", each):
            saved[found[1]] = above_base + int(found[2])
        elif found := re.fullmatch(r"sub sp, #(\d+)", each):
            above_base += int(found[1])
        else:
            assert each == "pacibsp" and "x30" not in instructions[-1], each
            is_signed = True
    return base, above_base, {name: at - above_base for name, at in saved.items()}, is_signed


def windows_ranges(text):
    for entry in text.split("RuntimeFunction {")[1:]:
        start = int(re.search(r"Function: .*?0x(\w+)", entry)[1], 16)
        first, *instructions, last = re.findall(r"0x\w+ +; (.*)", entry)
        # With no prologue and no epilogue, all the codes apply at every instruction.
        assert (first, last) == ("end_c", "end") and "EpilogueScopes: 0" in entry, entry
        yield start, start + int(re.search(r"FunctionLength: (\d+)", entry)[1]), undo(instructions)


class UnwindTest(FolderTest):
    def link_and_decode(self, target):
        if target == "arm64-windows":
            self.quietly("lld-link-16", "-wx", "-dll", "-noentry", "-debug:symtab", "-opt:noref",
                         "-out:linked", "t.o")
            return windows_ranges(self.quietly("llvm-readobj-16", "--unwind", "linked"))
        self.quietly("ld64.lld-16", "-arch", target.split("-")[0], "-platform_version", "macos",
                     "11.0", "11.0", "-dylib", "-fatal_warnings", "-o", "linked", "t.o")
        return dwarf_ranges(self.quietly("llvm-dwarfdump-16", "--eh-frame", "linked"))

    def check(self, target, arguments, listings, symbol_pattern):
        """Each listing is that of a function, and each function has a listing."""
        self.gangway("gen", "--target", target, "--prefix=t", "-o", "t.o", *arguments)
        ranges = sorted(self.link_and_decode(target), key=lambda each: each[0])

        def row_at(address):
            start, end, row = ranges[bisect.bisect(ranges, address, key=lambda each: each[0]) - 1]
            return row if start <= address < end else None

        symbols = self.quietly("llvm-nm-16", "linked")
        functions = {int(at, 16) for at in re.findall(rf"(\w+) [tT] _?t_{symbol_pattern}", symbols)}
        matched = set()
        for listing in listings:
            rows = listed_rows(listing, KEPT[target])
            self.assertIn(0, rows)
            found = {start for start in functions
                     if all(row_at(start + offset) == row for offset, row in rows.items())}
            self.assertTrue(found, listing)
            matched |= found
        self.assertEqual(matched, functions)

    def test_compiled_stubs(self):
        self.write("floats.toml", re.sub(r'"d(8|11)", ', "", self.gangway("profile", "host-jit")))
        for target in KEPT:
            self.write("more.list", MORE + (MORE_ON_X86 if target.startswith("x86") else ""))
            for options in (["--profile=host"], ["--profile=art-like"],
                            ["--profile=floats.toml", "--sign-returns", "--frame-records"]):
                with self.subTest(target, options=options):
                    lists = LISTS[:1] if "art-like" in options[0] else LISTS
                    listings = [self.gangway("show", "--target", target, *options, method)
                                for method in self.gangway("list", *lists).splitlines()]
                    self.check(target, [*options, *lists], listings, "stub_")

    def test_generic_stubs(self):
        options = ["--generic", "--profile=host", "--entry=pointers", "--sign-returns"]
        for target in KEPT:
            with self.subTest(target):
                listings = self.quietly(SHOW_GENERIC, target).split("\f")[:-1]
                self.assertRegex("".join(listings), r"cfa = (?!sp)")
                self.check(target, options, listings, r"generic_(?!\w*(?:record|safepoints))")


if __name__ == "__main__":
    unittest.main()

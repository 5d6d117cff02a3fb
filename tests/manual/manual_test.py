"""Follows the manual as a reader would. README.md here has what a page must do to pass."""

import os
import re
import shutil
import unittest
from pathlib import Path

from harness import FolderTest
from pages import PAGES, PROJECT, TUTORIAL, blocks

ASSUMED = Path(__file__).resolve().parent / "assumed"
BUILD = Path(os.environ["BUILD"])
END = "the end of a command, with status "
INCLUDE = re.compile(r"^#include .*", re.MULTILINE)
FILE_NAME = re.compile(r"(?:#|/\*) (Add to )?(\w+\.\w+)(?: \*/)?\n")
DEFINITION = re.compile(r"^\w[\w:<>*& ]* \**\w+\([\w\s:<>,*&()]*\) \{", re.MULTILINE)

# A fragment may leave its variables and results unused.
WARNINGS = ["-Wall", "-Werror", "-Wno-unused", "-Wno-unused-result", "-fsyntax-only"]
C_COMPILERS = {
    "Windows": ["x86_64-w64-mingw32-gcc-posix"],
    "Apple": ["clang-16", "--target=arm64-apple-macos11", "-ffreestanding"],
}


def setUpModule():
    """The build stands in for an installation."""
    headers = [folder.parent for pattern in ("*", "*/*")
               for folder in PROJECT.glob(f"{pattern}/include/gangway")
               if not folder.is_relative_to(PROJECT / "build")]
    os.environ.update(
        PATH=f"{Path(os.environ['GANGWAY']).parent}:{os.environ['PATH']}",
        PKG_CONFIG_PATH=f"{BUILD}/meson-uninstalled",
        CPATH=":".join(map(str, headers)),
        LIBRARY_PATH=":".join({str(file.parent) for file in BUILD.glob("**/libgangway*.a")}),
        ASAN_SYMBOLIZER_PATH=str(Path(shutil.which("llvm-symbolizer-14")).resolve()),
    )


def assumed(page, extension):
    """What the page's fragments take for granted."""
    file = ASSUMED / f"{page.stem}.{extension}"
    return f'#line 1 "{file}"\n{file.read_text(encoding="utf-8")}' if file.exists() else ""


def includes_of(text):
    return "".join(f"{line}\n" for line in INCLUDE.findall(text))


def source_of(fragments):
    """The fragments' includes, and then the rest. Statements go in a function each."""
    includes, code = "", ""
    for block in fragments:
        includes += includes_of(block.text)
        text = f'#line {block.line} "{block.page}"\n{INCLUDE.sub("", block.text)}'
        is_whole = DEFINITION.search(block.text)
        code += text if is_whole else f"void block_{block.line}(void) {{\n{text}}}\n"
    return includes, code


def transcript(block):
    """Each command, and the lines that it prints among others. In those, ... is any text."""
    for entry in re.split(r"^\$ ", block.text.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        command, *lines = entry.splitlines()
        yield command, lines


def shown_output(program, commands):
    """What a comment in either block, or the paragraph after the commands, says that it prints."""
    comment = re.search(r"(?:#|//|/\*) Prints:? (.*?)\.?(?: \*/)?$", program.text + commands.text,
                        re.MULTILINE)
    found = comment or re.search(r"prints\s+`(.*?)`", commands.paragraph_after)
    return found and found[1]


class PageTest(FolderTest):
    def shell(self, script):
        return self.quietly("bash", "-e", "-o", "pipefail", "-c", script)

    def generate_for(self, code):
        """Runs the nearest `gangway gen` above it, on the profile and the list above that."""
        before, _ = code.neighbours()
        generator = next((block for block in before if block.language == "sh"
                          and "gangway gen" in block.text), None)
        if not generator or '#include "' not in code.text:
            return
        for language, extension in ("toml", "toml"), ("", "list"):
            shown = [block for block in before if block.language == language]
            for name, block in zip(re.findall(rf"[\w-]+\.{extension}\b", generator.text), shown):
                self.write(name, block.text)
        self.shell(generator.text)

    def check_transcript(self, steps, whole=False):
        script = "exec 2>&1\n" + "".join(f"{step}\necho {END}$?\n" for step, _ in steps)
        results = re.findall(f"(.*?){END}([0-9]+)\n", self.attempt("bash", "-c", script).stdout,
                             re.DOTALL)
        for (command, lines), (output, status) in zip(steps, results, strict=True):
            with self.subTest(command):
                pattern = "(.*\n)*?".join(re.escape(line + "\n").replace(r"\.\.\.", ".*")
                                          for line in lines if line != "...")
                self.assertRegex(output, re.compile("^" + pattern, re.MULTILINE) if lines else "^$")
                if whole:
                    self.assertEqual(output.splitlines(), lines)
                finds_a_bug = any("misuse" in line or "ERROR" in line for line in lines)
                self.assertEqual(status != "0", finds_a_bug, output)


class Fragments(PageTest):
    def setUp(self):
        super().setUp()
        for file in ASSUMED.glob("*.list"):
            self.gangway("gen", "--profile", "host", "--prefix", file.stem, "-o", "stubs.o",
                         "--header", f"{file.stem}.h", file)

    def fragments(self, page, language):
        found = [b for b in blocks(page) if b.language == language and not b.is_program()]
        for block in found:
            self.generate_for(block)
        return found

    def compile(self, *command):
        result = self.attempt(*command, *WARNINGS, "-I.",
                              *self.shell("pkg-config --cflags gangway-jvm").split())
        self.assertTrue(result.returncode == 0, result.stderr)

    def test_no_block_of_code_hides_under_another_name(self):
        known = {"", "asm", "c", "cmake", "console", "cpp", "ini", "java", "meson", "sh", "toml"}
        self.assertEqual([str(block) for block in blocks() if block.language not in known], [])
        fences = sum(page.read_text(encoding="utf-8").count("```") for page in PAGES)
        self.assertEqual(fences, 2 * len(list(blocks())))

    def test_c(self):
        for page in PAGES:
            by_compiler = {}
            for block in self.fragments(page, "c"):
                compiler = tuple(C_COMPILERS.get(block.heading, ["cc"]))
                by_compiler.setdefault(compiler, []).append(block)
            for compiler, fragments in by_compiler.items():
                with self.subTest(page.name, compiler=compiler[0]):
                    self.write("page.c", assumed(page, "c") + "".join(source_of(fragments)))
                    self.compile(*compiler, "page.c")

    def test_cpp(self):
        """In one file, since the standard headers take most of the time."""
        includes, code = "", "using namespace gangway;\n"
        for number, page in enumerate(PAGES):
            context = assumed(page, "cc")
            own_includes, own_code = source_of(self.fragments(page, "cpp"))
            includes += includes_of(context) + own_includes
            code += f"namespace page_{number} {{\n{INCLUDE.sub('', context)}{own_code}}}\n"
        self.write("pages.cc", includes + code)
        self.compile("c++", "-std=c++20", "pages.cc")

    def test_whole_profiles(self):
        profiles = [b for b in blocks() if b.language == "toml" and "version = 1" in b.text]
        self.assertTrue(profiles)
        for block in profiles:
            with self.subTest(str(block)):
                self.write("profile.toml", block.text)
                self.gangway("profile", "profile.toml")


class Programs(PageTest):
    def save(self, program, text):
        """Writes the program under the name that its commands give it, and returns those."""
        self.setUp()
        self.generate_for(program)
        commands = next((b for b in program.neighbours()[1] if b.language in ("sh", "console")),
                        None)
        self.assertTrue(commands, "no block after it builds and runs it")
        self.write(re.search(r"[\w-]+\.(c|cc|cpp)\b", commands.text)[0], text)
        return commands

    def test_each_prints_what_its_page_shows(self):
        programs = [block for block in blocks() if block.is_program()]
        self.assertTrue(programs)
        for program in programs:
            with self.subTest(str(program)):
                commands = self.save(program, program.text)
                if commands.language == "console":
                    self.check_transcript(list(transcript(commands)))
                else:
                    self.assertEqual(self.shell(commands.text).strip(),
                                     shown_output(program, commands))

    def test_a_misspelt_profile_is_reported(self):
        call = re.compile(r'gangway_profile_new\("\w+"\)')
        program = next(b for b in blocks() if b.is_program() and call.search(b.text))
        commands = self.save(program, call.sub('gangway_profile_new("hots")', program.text))
        result = self.attempt("bash", "-e", "-c", commands.text)
        self.assertEqual(result.returncode, 1)
        self.assertIn("'hots'", result.stderr)

    def test_no_package_gives_the_linker_a_list_of_archives_to_hide(self):
        """With one, mold 1.10 takes all memory."""
        flags = self.shell("pkg-config --libs gangway-jvm gangway-c").split()
        words = [word for flag in flags if "--exclude-libs" in flag for word in flag.split(",")[1:]]
        self.assertTrue(words)
        for word in words:
            self.assertRegex(word, r"^--exclude-libs=[\w-]+\.a$")


class Transcripts(PageTest):
    def test_each_command_prints_what_its_page_shows(self):
        commands = []
        for page in PAGES:
            steps = [step for block in blocks(page) if block.language == "console"
                     and not any(other.is_program() for other in block.neighbours()[0])
                     for step in transcript(block)]
            # One that builds the project is for a checkout.
            if not any(command.startswith("scripts/") for command, _ in steps):
                self.setUp()
                shutil.copytree(PROJECT / "examples/fuzz_jni", self.folder, dirs_exist_ok=True)
                self.check_transcript(steps)
                commands += [command for command, _ in steps]
        self.assertIn("./fuzz -seed=1 -runs=1000000", commands)


class Tutorial(PageTest):
    def test_each_step_prints_what_it_shows(self):
        """In one folder and in order. A block is a file, commands, or else a picture."""
        unused = set()
        for block in blocks(TUTORIAL):
            if named := FILE_NAME.match(block.text):
                start = self.read(named[2]).decode() if named[1] else ""
                self.write(named[2], start + block.text)
                unused.add(named[2])
            elif block.language == "console":
                self.check_transcript(list(transcript(block)), whole=True)
                unused -= set(block.text.split())
            else:
                self.assertEqual(block.language, "", f"{block} has no file name")
        self.assertEqual(unused, {"vm.h"})


if __name__ == "__main__":
    unittest.main()

"""Outputs that name a descriptor, and a command that is started without its standard ones."""

import fcntl
import os
import socket
import subprocess
import tempfile
import unittest

from harness import HERE, FolderTest

GANGWAY = os.environ["GANGWAY"]
GEN = [GANGWAY, "gen", "--target", "x86_64", str(HERE / "methods.list")]


class Streams(FolderTest):
    def setUp(self):
        super().setUp()
        self.quietly(*GEN, "-o", "out.o", "--header", "out.h", "--depfile", "out.d")
        self.header = self.read("out.h")

    def shell(self, script):
        """In the script, "$@" is the command with its input."""
        return self.attempt("sh", "-c", script, "sh", *GEN)

    def test_each_output_is_appended_to_a_stream_of_any_name(self):
        (self.folder / "link").symlink_to("/dev/stdout")
        (self.folder / "fds").symlink_to("/dev/fd")
        for option, expected in [
            ("-o", "out.o"), ("-o out.o --header", "out.h"), ("-o out.o --depfile", "out.d"),
        ]:
            for stream in [
                "/dev/stdout >>", "/dev/stderr 2>>", "/dev/fd/7 7>>", "/proc/self/fd/1 >>",
                "/proc/thread-self/fd/1 >>", "link >>", "fds/1 >>", "/dev/../dev//fd/./1 >>",
            ]:
                with self.subTest(option=option, stream=stream):
                    self.write("log", "earlier\n")
                    self.assertEqual(self.shell(f'"$@" {option} {stream}log').returncode, 0)
                    self.assertEqual(self.read("log"), b"earlier\n" + self.read(expected))

    def test_the_position_is_shared_with_the_shell(self):
        self.shell('{ echo before; "$@" -o out.o --header /dev/stdout; echo after; } >log')
        self.assertEqual(self.read("log"), b"before\n" + self.header + b"after\n")

    def test_a_descriptor_of_another_process(self):
        self.write("log", "earlier\n")
        with open(self.folder / "log", "ab") as log:
            self.quietly(*GEN, "-o", "out.o", "--header", f"/proc/{os.getpid()}/fd/{log.fileno()}")
        self.assertEqual(self.read("log"), b"earlier\n" + self.header)

    def start(self, output):
        return subprocess.Popen([*GEN, "-o", "out.o", "--header", "/dev/stdout"], cwd=self.folder,
                                stdout=output)

    def test_a_capture_file_with_no_name(self):
        with tempfile.TemporaryFile(dir=self.folder) as capture:
            self.assertEqual(self.start(capture).wait(), 0)
            capture.seek(0)
            self.assertEqual(capture.read(), self.header)
        self.assertEqual(sorted(os.listdir(self.folder)), ["out.d", "out.h", "out.o"])

    def test_a_socket(self):
        ours, theirs = socket.socketpair()
        with theirs:
            process = self.start(theirs)
        with ours, ours.makefile("rb") as received:
            self.assertEqual(received.read(), self.header)
        self.assertEqual(process.wait(), 0)

    def test_a_small_pipe_that_does_not_block(self):
        ours, theirs = os.pipe()
        fcntl.fcntl(theirs, fcntl.F_SETPIPE_SZ, 1)
        os.set_blocking(theirs, False)
        self.write("long.list", "".join(f"a/B.m{i}()V\n" for i in range(20_000)))
        process = subprocess.Popen([GANGWAY, "list", "long.list"], cwd=self.folder, stdout=theirs)
        os.close(theirs)
        with open(ours, "rb") as received:
            self.assertEqual(len(received.readlines()), 20_000)
        self.assertEqual(process.wait(), 0)

    def test_what_would_lose_text_is_refused(self):
        for script, cause in [
            ("-o log --header /dev/stdout >>log", "two outputs"),
            ("-o /dev/stdout --header log >>log", "two outputs"),
            ("-o out.o --header /dev/stdout log >>log", "also an input"),
            ("-o /dev/stdin <log", "Bad file descriptor"),
            ("-o log --header /dev/fd/3 3>&-", "Bad file descriptor"),
            ("-o log --header /dev/stdout >&-", "Bad file descriptor"),
            ("-o log - <&-", "Bad file descriptor"),
            ("-o log /dev/stdin <&-", "Bad file descriptor"),
        ]:
            with self.subTest(script):
                self.write("log", "a/B.c()V\n")
                result = self.shell(f'"$@" {script}')
                self.assertEqual(result.returncode, 1)
                self.assertIn(cause, result.stderr)
                self.assertEqual(self.read("log"), b"a/B.c()V\n")

    def test_files_are_the_same_with_no_standard_descriptors(self):
        self.write("empty.list", "")
        result = self.shell('"$@" -o new.o --header /dev/fd/3 empty.list 3>new.h <&- >&- 2>&-')
        self.assertEqual(result.returncode, 0)
        self.assertEqual(self.read("new.o"), self.read("out.o"))
        self.assertEqual(self.read("new.h"), self.header)


if __name__ == "__main__":
    unittest.main()

"""The class path picks the class that `java` does, and finds what `gangway list` shows."""

import io
import os
import unittest
import warnings
import zipfile
from pathlib import Path

import call_test
from call_test import GANGWAY

CLASSES = Path(os.environ["BOX_CLASSES"])
JAVA = [Path(os.environ["JDK"]) / "bin/java", "-Xint", "-XX:+UseSerialGC", "-XX:-UsePerfData"]
PICK = "t/Pick.class"
MANIFEST = "META-INF/MANIFEST.MF"


def pick(value):
    return (CLASSES / PICK).read_bytes().replace(b"\x7e\x57\xab\x1e", value.to_bytes(4, "big"))


def jar(*entries, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(out, "w", method) as archive:
        for name, content in entries:
            archive.writestr(name, content)
    return out.getvalue()


def plain(value):
    return jar((PICK, pick(value)))


def naming(text):
    return jar((MANIFEST, text))


def releases(manifest, *numbers, name=MANIFEST):
    return jar((name, manifest), (PICK, pick(1)),
               *((f"META-INF/versions/{n}/{PICK}", pick(int(n))) for n in numbers))


class ClassPaths(call_test.CallTest):
    def lay_out(self, files):
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(content)

    def assert_as_java(self, *class_paths):
        for path in class_paths:
            with self.subTest(path):
                java = self.attempt(*JAVA, "-cp", path, "t.Pick")
                self.assertEqual(java.returncode, 0, java.stderr)
                self.assertEqual(self.call("--classpath", path, "pick"), java.stdout)

    def assert_each_as_java(self, jars, others=None):
        self.lay_out({"last.jar": plain(99), **jars, **(others or {})})
        self.assert_as_java(*(f"{name}:last.jar" for name in jars))

    def test_the_forms_of_one_archive(self):
        self.assert_each_as_java({
            "twice.jar": jar((PICK, pick(1)), (PICK, pick(2))),
            "padded.jar": plain(1) + bytes(512),
            "joined.jar": plain(1) + plain(2),
            "a.aar": jar(("AndroidManifest.xml", ""), ("classes.jar", jar()), (PICK, pick(1))),
            "resource.jar": jar(("data/x.jar", "no archive"), (PICK, pick(1))),
            "buried.jar": jar((f"BOOT-INF/classes/{PICK}", pick(1)), ("lib/x.jar", plain(2))),
        })

    def test_multi_release_jars(self):
        self.assert_each_as_java({
            "newest.jar": releases("Multi-Release: true\r\n", 9, 17, 11, 99),
            "oldest.jar": releases("multi-release: TRUE\r", 7, 8, "09", name=MANIFEST.lower()),
            "false.jar": releases("Multi-Release: false\n", 11),
            "section.jar": releases("A: b\n\nName: t\nMulti-Release: true\n", 11),
            "unended.jar": releases("A: b\nMulti-Release: true", 11),
        })

    def test_manifests(self):
        self.assert_each_as_java({
            "cr.jar": naming("A: b\rClass-Path: lib/o\r ne.jar\r"),
            "text.jar": naming("Class-Path: notes.txt empty.jar absent.jar text.jar lib/one.jar\n"),
            "deep.jar": naming("Class-Path: lib/next.jar lib/one.jar\n"),
            "slash.jar": naming("Class-Path: three lib/one.jar/ four/\n"),
        }, {
            "notes.txt": b"a=b\n", "empty.jar": b"", "lib/one.jar": plain(1),
            "lib/two.jar": plain(2), "lib/next.jar": naming("Class-Path: ../deep.jar two.jar\n"),
            f"three/{PICK}": pick(3), f"four/{PICK}": pick(4),
        })

    def test_folders_and_wildcards(self):
        self.lay_out({"lib/._a.jar": b"\0\5\26\7" + bytes(200), "lib/empty.jar": b"",
                      "lib/cut.jar": plain(1)[:-30], "lib/mixed.Jar": plain(2),
                      "last.jar": plain(99), PICK: pick(3),
                      **{f"lib/{n}.jar": plain(n) for n in range(10, 20)}})
        self.assert_as_java("lib/*", "lib:last.jar", "lib:lib/15.jar", ":last.jar")

    def test_what_is_listed_can_be_called(self):
        inputs = {
            "a.war": jar((f"WEB-INF/classes/{PICK}", pick(1))),
            "manifest.jar": jar(("AndroidManifest.xml", ""), ("lib/x.jar", plain(1))),
            "a.aar": jar(("AndroidManifest.xml", ""), ("classes.jar", plain(1))),
            "versions.jar": jar((f"META-INF/versions/99/{PICK}", pick(1))),
        }
        self.lay_out({**inputs, "jars/in/a.jar": plain(1), "loose/Pick.class": pick(1)})
        for name in *inputs, "jars", "loose", "loose/Pick.class":
            with self.subTest(name):
                self.assertIn("static t/Pick.pick()I\n", self.gangway("list", name))
                self.assertEqual(self.call("--classpath", name, "pick"), "1\n")

    def test_what_cannot_be_read_is_named(self):
        self.lay_out({"bzip2.jar": jar((PICK, pick(1)), method=zipfile.ZIP_BZIP2),
                      "lib/cut.jar": plain(1)[:-30]})
        cause = f"bzip2.jar!{PICK}: cannot expand it: it is neither stored nor deflated"
        self.assertIn(cause, self.attempt(GANGWAY, "list", "bzip2.jar").stderr)
        self.assert_fails(cause, "--classpath", "bzip2.jar", "pick")
        for path in "lib/cut.jar", "lib/*", "lib":
            self.assert_fails("lib/cut.jar: bad archive", "--classpath", path, "pick")

    def test_a_jar_may_change_while_it_is_in_use(self):
        whole = jar((PICK, pick(1)), ("data", bytes(200_000)),
                    ("t/Box.class", (CLASSES / "t/Box.class").read_bytes()),
                    method=zipfile.ZIP_STORED)

        def after(command):
            self.lay_out({"a.jar": whole, "short": plain(2), "long": bytes(300_000)})
            return "--classpath", "a.jar", "findBoxAfter", command

        for command in "mv short a.jar", "rm a.jar":
            self.assertEqual(self.call(*after(command)), "1\n")
        self.assert_fails("the file has been overwritten", *after("cp short a.jar"))
        self.assert_fails("the archive has changed", *after("cp long a.jar"))


if __name__ == "__main__":
    unittest.main()

"""One harness of plain JNI gives the same on Gangway as on HotSpot."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
import unittest.mock
import zipfile
from pathlib import Path

JDK = Path(os.environ["JDK"])
CLASSES = Path(os.environ["CLASSES"])
PROBES = Path(os.environ["PROBES"])
LIBJVM = Path(os.environ["LIBJVM"])
MANUAL = Path(__file__).resolve().parents[3] / "docs/runtime.md"
JARS = Path("/usr/share/java")
NATIVES = Path("/usr/lib/x86_64-linux-gnu")
JAVA_BASE = JDK / "jmods/java.base.jmod"
HARSH = ["-Xcheck:jni", "-Dgangway.move-objects=true"]

# Meson puts our libjvm.so there, where it would take HotSpot's place.
os.environ.pop("LD_LIBRARY_PATH", None)


class HarnessTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def attempt(self, vm, task, library, class_path, *options):
        """A program on gangway-jvm runs where generated code is forbidden."""
        command = [
            *([os.environ["FORBID_GENERATED_CODE"]] if vm == "ON_GANGWAY" else []),
            os.environ[vm], f"-Djava.class.path={':'.join(map(str, class_path))}",
            f"-Djava.library.path={Path(library).parent}", "-Dfile.encoding=UTF-8", "-Dprobe=1",
            "-XX:-UsePerfData", "-Xint", "-Xmx64m", *options, task, library]
        return subprocess.run(command, cwd=self.folder, capture_output=True, check=False,
                              encoding="utf-8", errors="backslashreplace")

    def output(self, *arguments):
        result = self.attempt(*arguments)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def probe(self, vm, class_path, *options):
        text = self.output(vm, "probes", PROBES, class_path, *options)
        lines = dict(line.split(":", 1) for line in text.splitlines())
        self.assertGreater(len(lines), 20, text)
        return lines


class Probes(HarnessTest):
    def test_they_differ_only_as_the_manual_says(self):
        section = MANUAL.read_text(encoding="utf-8").split("## Differences from HotSpot")[1]
        listed = set(re.findall(r"^\| `(\w+)` \|", section.split("\n## ")[0], re.MULTILINE))
        hotspot = self.probe("ON_HOTSPOT", [CLASSES])
        for class_path, options in ([], []), ([], HARSH), ([JAVA_BASE], HARSH):
            gangway = self.probe("ON_GANGWAY", [CLASSES, *class_path], *options)
            self.assertEqual(list(gangway), list(hotspot))
            for name, line in hotspot.items():
                with self.subTest(name, class_path=class_path, options=options):
                    if name not in listed:
                        self.assertEqual(gangway[name], line)
                    elif name != "version":  # It depends on the JDK.
                        self.assertNotEqual(gangway[name], line)
            self.assertEqual((gangway["float_modes"], gangway["version"]), (" 0", " 24"))
        self.assertLessEqual(listed, set(hotspot))

    def test_nothing_is_passed_over_in_silence(self):
        result = self.attempt("ON_GANGWAY", "probes", PROBES, [CLASSES], "-Xcheck:jni",
                              "-Dgangway.bytecode=zero")
        self.assertIn("\nbytecode: 0\n", result.stdout)
        for part in [
            "static p/Probes.bytecode()I is bytecode, so it returns zero",
            "static p/Probes$Constants.COMPUTED is set by bytecode, so it reads as zero",
            "FindClass was given the descriptor 'Ljava/lang/String;'",
            "CallObjectMethod was given java/lang/Object.<init>()V, which returns no object",
            "ThrowNew was given p/Probes$Failure, which has no constructor of a String",
        ]:
            self.assertIn(part, result.stderr)


class Options(HarnessTest):
    def test_a_vm_lives_and_ends_as_hotspots_does(self):
        for vm in "ON_HOTSPOT", "ON_GANGWAY":
            self.assertEqual(self.output(vm, "lifetime", "none", []), " loaded 0 -5")

    def test_another_vm_may_follow(self):
        arguments = "ON_GANGWAY", "probes", PROBES, [CLASSES]
        once = self.output(*arguments)
        with unittest.mock.patch.dict(os.environ, RUN_AGAIN="1"):
            self.assertEqual(self.output(*arguments), 2 * once)

    def test_verbose_logs_each_call(self):
        result = self.attempt("ON_GANGWAY", "lifetime", "none", [], "-verbose:jni")
        self.assertIn('[main] FindClass("java/lang/System")', result.stderr)

    def test_file_encoding_chooses_the_default_charset(self):
        for vm in "ON_HOTSPOT", "ON_GANGWAY":
            self.assertEqual(
                self.probe(vm, [CLASSES], "-Dfile.encoding=latin1")["default_charset"],
                " ISO-8859-1 [e9] <00c300a9>")
        self.assertIn("UnsupportedCharsetException", self.probe(
            "ON_GANGWAY", [CLASSES], "-Dfile.encoding=KOI8-R")["default_charset"])

    def test_a_bad_option_is_named(self):
        for option in "-Xcheck:jin", "-Xmx12q", "-Dgangway.bytecod=zero":
            result = self.attempt("ON_GANGWAY", "lifetime", "none", [], option)
            self.assertEqual(result.returncode, 1)
            self.assertIn(option.removeprefix("-Xmx"), result.stderr)


class SharedLibrary(HarnessTest):
    """Programs that were built for HotSpot, with libjvm.so's folder on their library path."""

    def setUp(self):
        super().setUp()
        if b"__asan_init" in LIBJVM.read_bytes() or b"__tsan_init" in LIBJVM.read_bytes():
            self.skipTest("a sanitized library loads only in a sanitized program")
        self.enterContext(unittest.mock.patch.dict(os.environ, LD_LIBRARY_PATH=str(LIBJVM.parent)))

    def test_a_program_that_links_it(self):
        self.assertEqual(self.probe("ON_HOTSPOT", [CLASSES]), self.probe("ON_GANGWAY", [CLASSES]))
        self.assertIn("incorrect header check", self.output(
            "ON_HOTSPOT", "deflater", JDK / "lib/libzip.so", [JAVA_BASE]))

    def test_it_can_be_preloaded(self):
        os.environ.update(LD_LIBRARY_PATH=str(JDK / "lib/server"), LD_PRELOAD=str(LIBJVM))
        self.assertEqual(self.probe("ON_HOTSPOT", [CLASSES])["version"], " 24")

    def test_a_program_that_opens_it(self):
        for name in LIBJVM.name, LIBJVM:
            self.assertEqual(subprocess.check_output([sys.executable, "-c", f"""if True:
                import ctypes as c
                jvm, vm, env = c.CDLL("{name}"), c.c_void_p(), c.c_void_p()
                arguments = (c.c_int * 6)(0x10008)
                print(jvm.JNI_CreateJavaVM(c.byref(vm), c.byref(env), arguments))
                table = c.cast(env, c.POINTER(c.POINTER(c.c_void_p)))[0]
                print(c.CFUNCTYPE(c.c_int, c.c_void_p)(table[4])(env) >> 16)
                c.CDLL("{JDK}/lib/libnio.so")"""], text=True), "0\n24\n")

    def test_it_exports_only_what_hotspot_does(self):
        names = subprocess.check_output(["nm", "-Dj", "--defined-only", LIBJVM], text=True).split()
        self.assertIn("JNI_CreateJavaVM@@SUNWprivate_1.1", names)
        self.assertEqual([n for n in names if not re.match("JNI_|JVM_|jio_|SUNW", n)], [])

    def test_it_has_no_generator(self):
        names = subprocess.check_output(["nm", "-C", LIBJVM], text=True)
        self.assertIn("gangway_host_generic", names)
        self.assertNotRegex(names, "Assembler|CodeCache")

    def test_options_come_from_the_environment_too(self):
        os.environ["JAVA_TOOL_OPTIONS"] = "  -Xcheck:jni\t-javaagent:'a b.jar' -Dprobe=overridden"
        result = self.attempt("ON_HOTSPOT", "probes", PROBES, [CLASSES], "-Dgangway.bytecode=zero")
        self.assertIn("in JAVA_TOOL_OPTIONS, the option '-javaagent:a b.jar' is", result.stderr)
        self.assertIn("JNI misuse in static p/Probes.run()V: FindClass", result.stderr)
        self.assertIn("system_class: 1 ", result.stdout)


class ClassPaths(HarnessTest):
    def jar(self, name, extra=None, method=zipfile.ZIP_DEFLATED, has_classes=True):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        with zipfile.ZipFile(path, "w", method) as jar:
            for file in sorted(CLASSES.rglob("*.class")) if has_classes else []:
                jar.write(file, file.relative_to(CLASSES))
            for entry, content in (extra or {}).items():
                jar.writestr(entry, content)
        return path

    def test_every_form_gives_what_the_folder_gives(self):
        launcher = self.folder / "launcher.jar"
        launcher.write_bytes(b"#!/bin/sh\n" + self.jar("lib/a b.jar").read_bytes())
        manifest = "Manifest-Version: 1.0\r\nClass-Path: self.jar absent.jar li\r\n b/a%20b.jar\r\n"
        self.jar("self.jar", {"META-INF/MANIFEST.MF": manifest}, has_classes=False)
        subprocess.run(["zip", "-qr", "-fz", self.folder / "wide.jar", "."], cwd=CLASSES,
                       check=True)
        expected = self.probe("ON_GANGWAY", [CLASSES])
        for class_path in [
            ["absent.jar", "lib/*"], [launcher], ["self.jar"], ["wide.jar"],
            [self.jar("stored.jar", method=zipfile.ZIP_STORED)],
            [self.jar("unread.jar", {"p/Unused.class": "damaged"})],
            [CLASSES, self.jar("hidden.jar", {"p/Probes.class": "damaged"}, has_classes=False)],
        ]:
            with self.subTest(class_path):
                self.assertEqual(self.probe("ON_GANGWAY", class_path), expected)

    def test_dex_files_give_constants(self):
        dex = self.folder / "classes.dex"
        source = Path(__file__).with_name("Constants.smali")
        subprocess.run(["smali", "assemble", "-o", dex, source], check=True)
        apk = self.jar("app.apk", {"AndroidManifest.xml": "", "classes2.dex": dex.read_bytes()},
                       has_classes=False)
        expected = {**self.probe("ON_GANGWAY", [CLASSES]), "initializers": " 128"}
        for first in dex, apk:
            self.assertEqual(self.probe("ON_GANGWAY", [first, CLASSES]), expected)

    def test_damage_is_refused_and_never_crashes(self):
        whole = self.jar("whole.jar").read_bytes()
        damaged = self.folder / "damaged.jar"
        damaged.write_bytes(whole[:-30])
        messages = self.probe("ON_GANGWAY", [damaged, Path(__file__), CLASSES])["messages"]
        self.assertRegex(messages, "no class 'no/Such' is known: .*damaged.jar: bad archive")
        record = whole.rindex(b"p/Probes.class") - 46
        for offset in range(record, record + 46):
            damaged.write_bytes(whole[:offset] + b"\xff" + whole[offset + 1:])
            result = self.attempt("ON_GANGWAY", "probes", PROBES, [damaged])
            self.assertIn(result.returncode, (0, 1), offset - record)
            if 16 <= offset - record < 20 and whole[offset] != 0xff:  # The CRC.
                self.assertIn("NoClassDefFoundError", result.stdout)

    def test_the_jdks_own_libraries_load(self):
        for name in "java", "zip", "net", "nio":
            self.assertEqual(self.output("ON_GANGWAY", "load", JDK / f"lib/lib{name}.so", []), "")

    def test_java_home_gives_the_class_library(self):
        self.assertIn("incorrect header check", self.output(
            "ON_GANGWAY", "deflater", JDK / "lib/libzip.so", [], f"-Djava.home={JDK}"))


class Libraries(HarnessTest):
    def assert_same(self, task, library, class_path, part, *options, reports=()):
        """`reports` has the end of each line that checked mode gives."""
        hotspot = self.output("ON_HOTSPOT", task, library, class_path, *options)
        self.assertIn(part, hotspot)
        self.assertEqual(self.output("ON_GANGWAY", task, library, class_path, *options), hotspot)
        harsh = self.attempt("ON_GANGWAY", task, library, class_path, *options, *HARSH)
        self.assertEqual((harsh.returncode, harsh.stdout), (0, hotspot), harsh.stderr)
        self.assertEqual(re.findall("JNI misuse .*?: (.*)", harsh.stderr), list(reports))

    def test_hdf5(self):
        jars = [JARS / "jarhdf5.jar", JARS / "slf4j-api.jar"]
        self.assert_same("hdf5", NATIVES / "jni/libhdf5_java.so", jars,
                         " 1 -2 3 -4 5 -6 ! hdf.hdf5lib.exceptions."
                         "HDF5FileInterfaceException Unable")

    def test_berkeley_db(self):
        self.assert_same("db", NATIVES / "libdb_java-5.3.so", [JARS / "db.jar"],
                         f" 0 0 [{b'value'.hex()}] -30988")

    def test_xapian(self):
        self.assert_same("xapian", NATIVES / "jni/libxapian_jni.so", [JARS / "xapian.jar"],
                         " generous ! ")

    def test_sqlite(self):
        self.assert_same("sqlite", NATIVES / "jni/libsqlitejdbc.so", [JARS / "sqlite-jdbc.jar"],
                         " 42 0.125 GANGway")

    def test_the_jdks_deflater(self):
        self.assert_same("deflater", JDK / "lib/libzip.so", [JAVA_BASE], " [789c")

    def test_jna(self):
        self.assert_same("jna", NATIVES / "jni/libjnidispatch.system.so", [JARS / "jna.jar"], " 42",
                         reports=[
                             # HotSpot's -Xcheck:jni warns of it too.
                             "NewGlobalRef follows CallStaticObjectMethod with no check for an "
                             "exception"])


if __name__ == "__main__":
    unittest.main()

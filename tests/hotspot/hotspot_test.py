"""Runs the programs in java/ on the real OpenJDK, with the agent."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
import zipfile
from pathlib import Path

JDK, AGENT, LIBRARY, NATIVES, CLASSES, INSTALLER = (
    Path(os.environ[name]) for name in "JDK AGENT LIBRARY NATIVES CLASSES INSTALLER".split())
JVMCI = ["-XX:+UnlockExperimentalVMOptions", "-XX:+EnableJVMCI"]
COLLECTORS = ["-XX:+UseG1GC", "-XX:+UseParallelGC", "-XX:+UseSerialGC"]
DIAGNOSTIC = "-XX:+UnlockDiagnosticVMOptions"
EVERYDAY = [
    "-XX:+UseStringDeduplication", "-XX:+SafepointTimeout", "-XX:+ParallelRefProcEnabled",
    "-XX:+PerfDisableSharedMem", "-XX:+UseNUMA", "-XX:NativeMemoryTracking=summary",
    "-XX:MaxInlineLevel=20", "-XX:+UseBiasedLocking", "-XX:+CriticalJNINatives",
    "-XX:-UseCodeCacheFlushing", "-XX:ObjectAlignmentInBytes=16", "-XX:UseAVX=0", "-Xshare:off",
    "-XX:+CheckJNICalls", "-XX:-CheckJNICalls"]
SELECTION = "normal=Normal,exclude=Critical.excluded"


class HotSpotCase(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def java(self, *arguments, options=SELECTION, agent=AGENT, jvmci=JVMCI, first=""):
        command = [JDK / "bin/java", *jvmci, "-Xmx64m", "-XX:-CreateCoredumpOnCrash",
                   "-XX:-UsePerfData", f"-Dnatives={NATIVES}",
                   "-cp", first + f"{CLASSES}:{os.environ['LIBRARY_JARS']}"]
        if agent:
            command.append(f"-javaagent:{agent}={options}")
        return subprocess.run([*command, *arguments], cwd=self.folder, capture_output=True,
                              text=True, errors="replace", timeout=300)

    def other_agent(self):
        with zipfile.ZipFile(self.folder / "own.jar", "w") as jar:
            jar.writestr("META-INF/MANIFEST.MF", "Premain-Class: Lifetimes\n"
                         "Can-Redefine-Classes: true\nCan-Retransform-Classes: true\n")
        return "-javaagent:own.jar"

    def passes(self, *arguments, **keywords):
        done = self.java(*arguments, **keywords)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done

    def refuses(self, reason, *arguments, **keywords):
        done = self.java(*arguments, "Behaviour", **keywords)
        self.assertEqual((done.returncode, done.stdout), (1, ""), done.stderr)
        self.assertRegex(done.stderr, f"(?m)^gangway: cannot start: .*{re.escape(reason)}")


class BehaviourTest(HotSpotCase):
    def test_each_collector_and_tested_option(self):
        g1, parallel, serial = COLLECTORS
        for flags in [
            [g1, *EVERYDAY],
            [parallel, "-Xbatch", "-XX:-TieredCompilation", "-XX:-UseCompressedOops"],
            [serial, "-XX:TieredStopAtLevel=1", "-XX:-BackgroundCompilation",
             "-XX:-UseCompressedClassPointers", "-XX:+PreserveFramePointer"],
        ]:
            with self.subTest(flags):
                self.assertEqual(self.passes(*flags, "Behaviour").stdout, "passed\n")

    def test_random_signatures_agree_with_hotspot(self):
        for collector in COLLECTORS:
            with self.subTest(collector):
                done = self.passes(collector, "-Xmn1m", "-XX:TieredStopAtLevel=1", "Signatures",
                                   options="normal=*.linked*,report")
                self.assertEqual(done.stderr.count("gangway: linked "), 90)
                self.assertNotIn("gangway: lost ", done.stderr)

    def test_unloading_and_redefinition(self):
        for collector in COLLECTORS:
            with self.subTest(collector):
                done = self.passes(collector, self.other_agent(), "Lifetimes", options="report")
                self.assertIn("lost static critical Critical.isFlagUp()", done.stderr)
                self.assertNotIn("lost fast Fast.caller()", done.stderr)

    def test_flight_recorder_keeps_stubs_and_samples_them(self):
        done = self.passes("-XX:TieredStopAtLevel=1", "Recorded", options="report")
        self.assertNotIn("gangway: lost ", done.stderr)

    def test_a_pattern_links_only_critical_symbols(self):
        done = self.passes("Symbols", options="critical=Symbols")
        self.assertEqual(done.stderr.splitlines(), [
            f"gangway: left static critical Symbols.{name}: its native has no JavaCritical_ symbol"
            for name in ["jni(II)I", "rebound()I"]])

    def test_a_method_with_arrays_needs_both_functions(self):
        done = self.passes("InPlace", "4000", "and half pairs", options="critical=InPlace.only*")
        self.assertEqual(done.stderr, "gangway: left static critical InPlace.onlyJni([B)I: "
                         "its native has no JavaCritical_ symbol\n")

    def test_arrays_go_through_jni_where_they_are_copied_or_there_is_no_agent(self):
        checked = self.passes("-Xcheck:jni", "InPlace", "4000", options="allow=CheckJNICalls")
        self.assertRegex(checked.stderr, r"left static critical InPlace.touch.* arrays in place")
        for done in checked, self.passes("InPlace", "4000", agent=None):
            self.assertRegex(done.stdout, r"(?m)^4002 \d+$")

    def test_debian_libraries_give_the_same_bytes(self):
        expected = self.passes("Libraries", agent=None).stdout
        for collector, kind in zip(COLLECTORS, ["fast", "normal", "fast"]):
            with self.subTest(collector):
                done = self.passes(collector, "Libraries",
                                   options=f"{kind}=net.jpountz.*,{kind}=com.github.luben.*,report")
                self.assertEqual(done.stdout, expected)
                for method in ["LZ4_compress_limitedOutput", "XXH32", "compressStream",
                               "compressBound"]:
                    self.assertRegex(done.stderr, rf"gangway: linked .*\.{method}\(")
                self.assertNotRegex(done.stderr, "gangway: (left|lost|pattern) ")


class StressTest(HotSpotCase):
    def test_ten_million_calls(self):
        for collector in COLLECTORS:
            with self.subTest(collector):
                done = self.passes(collector, "-Xmn2m", "-Xbatch", "-XX:+PrintCompilation",
                                   "Stress", "10000000", options=SELECTION + ",report")
                self.assertNotRegex(done.stderr, r"gangway: lost .*\.(churn|pick|mix|ownClass)\(")
                counts = re.search(r"(?m)^(\d+) (\d+) (\d+) (\d+)$", done.stderr)
                calls, collections, exceptions, invalidations = map(int, counts.groups())
                self.assertGreaterEqual(calls, 10_000_000)
                self.assertGreater(collections, 100)
                self.assertGreater(exceptions, 1000)
                self.assertGreater(invalidations, 0)
                self.assertRegex(done.stdout, r" 4 +Stress::round .*made not entrant")

    def test_ten_million_calls_with_arrays(self):
        layouts = [[], ["-XX:-UseCompressedOops"], ["-XX:-UseCompressedClassPointers"]]
        for collector, layout in zip(COLLECTORS, layouts):
            with self.subTest(collector):
                done = self.passes(collector, *layout, "-Xmn2m", "InPlace", "10100000")
                through_jni, collections = map(int, done.stdout.split())
                self.assertLess(through_jni, 100_000)
                self.assertGreater(collections, 100)

    def test_with_a_verified_heap_handshakes_and_a_sampler(self):
        self.passes(COLLECTORS[0], DIAGNOSTIC, "-Xmn4m", "-XX:+VerifyAfterGC", "-XX:+SafepointALot",
                    "-XX:+HandshakeALot", "-XX:GuaranteedSafepointInterval=5",
                    "-XX:+ExplicitGCInvokesConcurrent", "-XX:TieredStopAtLevel=1",
                    "-XX:StartFlightRecording=settings=profile", "Stress", "3400000")

    def test_fails_when_roots_are_withheld(self):
        source = INSTALLER.read_text()
        self.assertIn("stackMap(roots)", source)
        (self.folder / "Installer.java").write_text(
            source.replace("stackMap(roots)", "stackMap(new int[0])"))
        exports = [f"--add-exports=jdk.internal.vm.ci/jdk.vm.ci.{package}=ALL-UNNAMED"
                   for package in ["code", "code.site", "hotspot", "meta", "runtime"]]
        subprocess.run([JDK / "bin/javac", "-J-XX:TieredStopAtLevel=1", "-cp", AGENT, "-d", ".",
                        "--add-modules=jdk.internal.vm.ci", *exports, "Installer.java"],
                       cwd=self.folder, check=True)
        for collector in COLLECTORS:
            with self.subTest(collector):
                done = self.java(collector, "-Xmn2m", "-XX:+SuppressFatalErrorMessage", "Stress",
                                 "10000000", first=".:", options=SELECTION + ",report")
                self.assertIn("gangway: linked Normal.churn", done.stderr)
                self.assertNotEqual(done.returncode, 0)


class OptionsTest(HotSpotCase):
    def test_report(self):
        done = self.passes("Stress", "1", options=f" {SELECTION}, fast=a.Typo ,report=a b.txt,")
        lines = (self.folder / "a b.txt").read_text().splitlines()
        for line in [
            "linked Normal.caller()J",
            "linked static fast Fast.callerOfStatic()J",
            "linked static critical Critical.isFlagUp()I",
            "left synchronized fast Fast.holdsLock()Z: it is synchronized",
            "left static critical Critical.excluded(II)I: it is excluded",
            "left static Tools.isSpinning()Z: no annotation or pattern selects it",
        ]:
            self.assertIn(line, lines)
        self.assertRegex(done.stderr, r"gangway: left static Critical.takesReference\(.*reference")
        self.assertIn("gangway: pattern 'a.Typo' matched no ", done.stderr)
        self.assertEqual(done.stderr.count("gangway: "), 2)

    def test_the_pages_first_example_links_only_natives_that_can_gain(self):
        """A native needs JNI to use a reference, and then its stub saves nothing."""
        page = (Path(__file__).resolve().parents[2] / "docs/hotspot.md").read_text(encoding="utf-8")
        done = self.passes("Libraries", options=re.search(r"hotspot\.jar=([^']*)'", page)[1])
        linked = re.findall(r"(?m)^gangway: linked .*", done.stderr)
        self.assertIn(re.search(r"(?m)^gangway: linked .*", page)[0], linked)
        for line in linked:
            self.assertRegex(line, r"\([ZBCSIJFD]*\)[ZBCSIJFDV]$")

    def test_natives_in_the_library_of_an_agent(self):
        done = self.passes(f"-agentpath:{NATIVES}", "InAgent", options="report")
        self.assertEqual(done.stdout, "1234575\n")
        self.assertIn("gangway: linked static critical Critical.mix", done.stderr)

    def test_refusals(self):
        self.refuses("-XX:+EnableJVMCI", jvmci=[])
        self.refuses("checked JNI", "-Xcheck:jni")
        self.refuses("turns JVMCI off", "-Xint", "-XX:-PrintWarnings")
        self.refuses("any collector but", "-XX:+UseZGC", "-Xlog:disable")
        (self.folder / "flags").write_text("+RestoreMXCSROnJNICalls\n")
        self.refuses("allow=RestoreMXCSROnJNICalls", "-XX:Flags=flags")
        self.passes("-XX:Flags=flags", "Stress", "1",
                    options=SELECTION + ",allow=RestoreMXCSROnJNICalls")
        self.refuses("Critical uses @CriticalNative, and was loaded before",
                     jvmci=[*JVMCI, self.other_agent() + "=Critical"])
        self.passes("Stress", "1", jvmci=[*JVMCI, self.other_agent() + "=Tools"])
        self.refuses("and not OpenJDK 64-Bit Server VM 17 (release) on Linux aarch64",
                     "-Dos.arch=aarch64")
        self.refuses("unknown option 'fats'", options="fats=*")
        self.refuses("'fast' needs a value", options="fast")
        self.refuses("cannot write the report", options="report=no/such/folder")
        self.refuses("given twice", f"-javaagent:{AGENT}")

    def test_an_installation_can_be_moved(self):
        jar = self.folder / "moved here/a/b/c/gangway-hotspot.jar"
        jar.parent.mkdir(parents=True)
        shutil.copy(AGENT, jar)
        self.refuses("its native half is neither", agent=jar)
        installed = jar.parent / os.path.relpath(os.environ["LIBRARY_FOLDER"],
                                                 os.environ["JAR_FOLDER"])
        if self.folder not in installed.resolve().parents:
            self.skipTest("the library is installed far from the jar")
        installed.mkdir(parents=True)
        shutil.copy(LIBRARY, installed)
        (self.folder / "link.jar").symlink_to(jar)
        self.passes("Stress", "1", agent=self.folder / "link.jar")

    def test_the_benchmark_prints_every_time(self):
        done = subprocess.run([os.environ["BENCHMARK"], "3"], capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        times = re.findall(r"(?m)^\w+/(hotspot|normal|fast|critical) [\d.E]+$", done.stdout)
        self.assertEqual(len(times), 13)


if __name__ == "__main__":
    unittest.main()

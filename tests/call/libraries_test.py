"""Debian's JNI libraries give the same from a command line as they give under `java`.

Each call runs where generated code is forbidden.
"""

import os
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

JDK = Path(os.environ["JDK"])
CALL = [os.environ["FORBID_GENERATED_CODE"], os.environ["GANGWAY"], "call"]
NATIVES = Path("/usr/lib/x86_64-linux-gnu")
LIBRARIES = {
    "lz4": ("lz4-java.jar", "jni/liblz4-java.so"),
    "zstd": ("zstd-jni.jar", "libzstd-jni.so"),
    "sqlite": ("sqlite-jdbc.jar", "jni/libsqlitejdbc.so"),
    "tcnative": ("netty-tcnative.jar", "jni/libnetty-tcnative.so"),
    "hdf5": ("jarhdf5.jar", "jni/libhdf5_java.so"),
    "db": ("db.jar", "libdb_java-5.3.so"),
    "xapian": ("xapian.jar", "jni/libxapian_jni.so"),
    "jna": ("jna.jar", "jni/libjnidispatch.system.so"),
    "jdk": (JDK / "jmods/java.base.jmod", JDK / "lib/libzip.so"),
}
JARS = Path("/usr/share/java")
INPUT = "".join(f"{n} squared is {n * n}\n" for n in range(500)).encode()
SIZE = len(INPUT)
QUERY = "select 6 * 7, 1.0 / 8, upper('gang') || 'way é'"


class Libraries(unittest.TestCase):
    maxDiff = None

    @classmethod
    def attempt(cls, library, line):
        jar, native = LIBRARIES[library]
        if library == "tcnative":
            native = cls.tcnative
        return subprocess.run(
            [*CALL, "--lib", NATIVES / native, "--classpath", JARS / jar, *shlex.split(line)],
            cwd=cls.folder, capture_output=True, text=True, check=False)

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        (cls.folder / "input").write_bytes(INPUT)
        # It reads its own file's name, and refuses Debian's.
        cls.tcnative = shutil.copy(NATIVES / LIBRARIES["tcnative"][1],
                                   cls.folder / "libnetty_tcnative.so")
        cls.wrote_dataset = cls.attempt("hdf5", """
            H5.H5open --as opened
            --then HDF5Constants.H5F_ACC_TRUNC --as truncate
            --then HDF5Constants.H5T_NATIVE_INT --as int
            --then _H5Fcreate gangway.h5 %truncate 0 0 --as file
            --then _H5Screate_simple 2 [2,3] null --as space
            --then _H5Dcreate2 %file numbers %int %space 0 0 0 --as set
            --then H5Dwrite_int %set %int 0 0 0 [1,-2,3,-4,5,-6] true
            --then _H5Dclose %set --then _H5Fclose %file""")
        jars = [JARS / jar for name, (jar, _) in LIBRARIES.items() if name != "jdk"]
        class_path = ["-cp", ":".join(map(str, [".", *jars, JARS / "slf4j-api.jar"]))]
        for command in [
            [JDK / "bin/javac", *class_path, "-d", ".", Path(__file__).with_name("Reference.java")],
            [JDK / "bin/java", *class_path, "Reference", QUERY, cls.tcnative],
        ]:
            subprocess.run(command, cwd=cls.folder, env={**os.environ, "LC_ALL": "C.UTF-8"},
                           check=True)

    def call(self, library, line, *reports):
        """The output, which must be the same if it is checked, and every object moves at every
        safepoint. `reports` has the end of each line that checked mode gives."""
        plain = self.attempt(library, line)
        self.assertEqual((plain.returncode, plain.stderr), (0, ""))
        harsh = self.attempt(library, "--checked --move-objects " + line)
        self.assertEqual(harsh.stdout, plain.stdout)
        self.assertEqual([line.rpartition(": ")[2] for line in harsh.stderr.splitlines()],
                         list(reports))
        return plain.stdout

    def test_c_functions(self):
        for words, output in [
            (["c div(i32, i32) -> {i32, i32}", "7", "2"], "{3, 1}\n"),
            (["c printf(ptr, ..., i32, f64) -> i32", "%d %.1f ", "7", "0.5"], "7 0.5 6\n"),
        ]:
            self.assertEqual(
                subprocess.check_output([*CALL, "--lib", "libc.so.6", *words], text=True), output)

    def read(self, name):
        return (self.folder / name).read_bytes()

    def java(self, name):
        return self.read(name).decode()

    def assert_round_trip(self, name, output):
        packed = self.read(name)
        self.assertEqual(output, f"{len(packed)}\n{SIZE}\n")
        self.assertEqual(self.read("packed"), packed.ljust(SIZE, b"\0"))
        self.assertEqual(self.read("restored"), INPUT)

    def test_lz4_with_arrays_and_with_buffers(self):
        for kind, pair in ("", "{} null"), ("direct:", "null {}"):
            self.assert_round_trip("lz4", self.call("lz4", f"""
                --let packed={kind}byte[{SIZE}] --let restored={kind}byte[{SIZE}] LZ4JNI.init
                --then LZ4_compress_limitedOutput {pair.format("@input")} 0 {SIZE}
                    {pair.format("%packed")} 0 {SIZE} --as size --print size
                --then LZ4_decompress_safe {pair.format("%packed")} 0 %size
                    {pair.format("%restored")} 0 {SIZE}
                --save packed=packed --save restored=restored"""))

    def test_zstd(self):
        self.assert_round_trip("zstd", self.call("zstd", f"""--let packed=byte[{SIZE}]
            ZstdCompressCtx.init --then setLevel0 7
            --then compressByteArray0 %packed 0 {SIZE} @input 0 {SIZE} --as size --print size
            --save packed=packed --then ZstdDecompressCtx.init
            --then decompressByteArray0 byte[{SIZE}] 0 {SIZE} %packed 0 %size --save 1=restored"""))

    def test_the_jdks_deflater(self):
        adler = self.call("jdk", f"""Deflater.init 6 0 false --as stream
            --then Deflater.deflateBytesBytes %stream @input 0 {SIZE} byte[{SIZE}] 0 {SIZE} 4 0
            --on {{}} --as counts --save 5=packed --then Deflater.getAdler %stream""")
        self.assertEqual(adler, self.java("adler"))
        self.assertEqual(self.read("packed"), self.read("deflater").ljust(SIZE, b"\0"))

    def test_an_sqlite_query(self):
        self.assertEqual(self.call("sqlite", f"""--let db=org.sqlite.core.NativeDB{{}}
            _open_utf8 utf8::memory: 6 --on %db
            --then prepare_utf8 {shlex.quote("utf8:" + QUERY)} --on %db --as query
            --then step %query --on %db --as status --then column_long %query 0 --on %db
            --then column_double %query 1 --on %db --then column_text_utf8 %query 2 --on %db
            --as text --save text=/dev/stdout""") + "\n",
                         self.java("sqlite"))

    def test_tcnatives_ciphers(self):
        self.assertIn("TLS_AES_128_GCM_SHA256", self.java("tcnative"))
        self.assertEqual(self.call("tcnative", f"""initialize0 --as ready
            --then SSL.initialize null --as status
            --then SSLContext.make {self.java("tcnative-arguments")} --as context
            --then newSSL %context true --as ssl --then SSL.getCiphers %ssl"""),
                         self.java("tcnative"))

    def test_java_reads_an_hdf5_dataset(self):
        self.assertEqual((self.wrote_dataset.stderr, self.wrote_dataset.stdout), ("", "0\n0\n0\n"))
        self.assertEqual(self.java("hdf5"), "[1, -2, 3, -4, 5, -6]\n")

    def test_hdf5_reports_a_missing_file(self):
        result = self.attempt("hdf5", "H5error_off --as off --then _H5Fopen absent.h5 0 0")
        self.assertEqual((result.returncode, result.stderr),
                         (1, "gangway: call 2, '_H5Fopen': " + self.java("hdf5-error")))

    def test_berkeley_db(self):
        entry = "com.sleepycat.db.DatabaseEntry"
        self.assertEqual(self.call("db", f"""--let 'key={entry}{{data=utf8:key, size=3}}'
            db_javaJNI.initialize --then new_Db 0 null 0 --as db
            --then Db_open %db null 0 null null null 1 1 0
            --then Db_put %db null 0 null %key '{{data=utf8:value, size=5}}' 0
            --then Db_get %db null 0 null %key {{}} 0 --print 6.data"""),
                         "0\n0\n" + self.java("db"))

    def test_jna_loads_and_makes_a_pointer(self):
        self.assertRegex(self.attempt("jna", """com.sun.jna.Native.initIDs
            --then Native.malloc 8 --as memory --let 'p=com.sun.jna.Pointer(%memory)'
            --then Native.setInt %p %memory 4 42 --then Native.getInt %p %memory 4""").stdout,
                         "^42\n$")

    def test_xapians_stemmer(self):
        self.assertEqual(self.call("xapian", """new_Stem__SWIG_0 english --as stem
            --then Stem_apply %stem null generously --then Stem_apply %stem null running"""),
                         self.java("xapian"))


if __name__ == "__main__":
    unittest.main()

#!/usr/bin/env python3
"""Times a whole `gangway call`, with a jar and java.base.jmod, and `java` making the same call.

It prints a row for each: the name and the median nanoseconds from start to exit.
"""

import argparse
import shutil
import statistics
import subprocess
import sysconfig
import tempfile
import time
from pathlib import Path

JAR = "/usr/share/java/lz4-java.jar"
LIBRARY = f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}/jni/liblz4-java.so"

# In the natives' package, so that `java` spends no time on reflection.
CALLER = """package net.jpountz.lz4;
public class Caller {
  public static void main(String[] arguments) {
    System.out.println(LZ4JNI.LZ4_compressBound(1000));
  }
}
"""


def nanoseconds(command: list[str]) -> int:
    start = time.perf_counter_ns()
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    elapsed = time.perf_counter_ns() - start
    if output != b"1019\n":
        raise SystemExit(f"{command[0]} printed {output!r}")
    return elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gangway", help="the command to time")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    jdk = Path(shutil.which("javac") or parser.error("there is no javac")).resolve().parents[1]

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "Caller.java").write_text(CALLER, encoding="utf-8")
        subprocess.run([jdk / "bin/javac", "-cp", JAR, "-d", folder, f"{folder}/Caller.java"],
                       check=True)
        call = [options.gangway, "call", "--lib", LIBRARY,
                "--classpath", f"{JAR}:{jdk}/jmods/java.base.jmod"]
        commands = {
            "call/in full": [*call, "static net/jpountz/lz4/LZ4JNI.LZ4_compressBound(I)I", "1000"],
            "call/by class and name": [*call, "LZ4JNI.LZ4_compressBound", "1000"],
            "call/by name alone": [*call, "LZ4_compressBound", "1000"],
            "call/hotspot": [f"{jdk}/bin/java", f"-Djava.library.path={Path(LIBRARY).parent}",
                             "-cp", f"{JAR}:{folder}", "net.jpountz.lz4.Caller"],
        }
        # They take turns, so that a busy spell slows them all.
        runs = [[nanoseconds(command) for command in commands.values()]
                for _ in range(options.runs)]
    for name, times in zip(commands, zip(*runs)):
        print(f"{name} {statistics.median(times):.0f}")


if __name__ == "__main__":
    main()

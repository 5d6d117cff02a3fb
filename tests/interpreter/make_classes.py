#!/usr/bin/env python3
"""Usage: make_classes.py JDK FOLDER SOURCE...

Compiles the sources, beside a class of what javac seldom or never writes. It checks that they hold
every opcode, and writes what HotSpot makes of Opcodes.java to FOLDER/expected.txt.
"""

import re
import struct
import subprocess
import sys
from pathlib import Path

LOAD, LOAD_0, STORE, STORE_0, WIDE = 21, 26, 54, 59, 196
BIPUSH, I2L, LADD, LMUL, IRETURN, LRETURN = 16, 133, 97, 105, 172, 173
FOLD = bytes([BIPUSH, 31, I2L, LMUL])  # Makes room in the long that is on the stack.
POOL = []


def constant(tag, body):
    POOL.append(bytes([tag]) + body)
    return struct.pack(">H", len(POOL))


def text(value):
    return constant(1, struct.pack(">H", len(value)) + value.encode())


def method(name, descriptor, code, handlers=()):
    body = struct.pack(">HHI", 12, 302, len(code)) + code + struct.pack(">H", len(handlers))
    body += b"".join(struct.pack(">4H", *handler, 0) for handler in handlers) + b"\0\0"
    return (b"\0\x09" + text(name) + text(descriptor) + b"\0\1" + text("Code")
            + struct.pack(">I", len(body)) + body)


def local(kind, index, short, long):
    if index < 4:
        return bytes([short + 4 * kind + index])
    if index < 256:
        return bytes([long + kind, index])
    return struct.pack(">BBH", WIDE, long + kind, index)


def every_local():
    """Passes a number through each form of load and store, as each of the five kinds."""
    to_kind = [[], [I2L], [134], [135], [188, 8]]  # An array's length carries it as a reference.
    to_long = [[I2L], [], [140], [143], [190, I2L]]
    code = bytes([9])
    for kind in range(5):
        for index in 0, 1, 2, 3, 9, 300:
            code += FOLD + bytes([BIPUSH, 10 * kind + index % 11, *to_kind[kind]])
            code += local(kind, index, STORE_0, STORE) + local(kind, index, LOAD_0, LOAD)
            code += bytes([*to_long[kind], LADD])
    code += bytes([3]) + local(0, 300, STORE_0, STORE) + struct.pack(">BBHh", WIDE, 132, 300, -999)
    return code + local(0, 300, LOAD_0, LOAD) + bytes([I2L, LADD, LRETURN])


def every_shuffle():
    """Each works on 1, 2, 3 and 4, and all that it leaves goes into local 0."""
    code = bytes([9, STORE_0 + 4])
    for opcode, left in zip(range(87, 96), [3, 2, 5, 5, 5, 6, 6, 6, 4]):
        code += bytes([4, 5, 6, 7, opcode])
        code += left * (bytes([I2L, LOAD_0 + 4]) + FOLD + bytes([LADD, STORE_0 + 4]))
    return code + bytes([LOAD_0 + 4, LRETURN])


def raw_class():
    far = bytes([0]) + struct.pack(">Bi", 200, 7) + bytes([3, IRETURN, 19])
    far += constant(3, struct.pack(">i", 123456)) + bytes([IRETURN])
    methods = [
        method("locals", "()J", every_local()),
        method("shuffles", "()J", every_shuffle()),
        method("far", "()I", far),
        # An array of booleans keeps one bit of 6.
        method("narrows", "()I", bytes([4, 188, 4, 89, 3, BIPUSH, 6, 84, 3, 51, IRETURN])),
        # It exits a monitor that it has not entered, and catches that.
        method("unlocks", "(Ljava/lang/Object;)I", bytes([42, 195, 3, IRETURN, 87, 4, IRETURN]),
               [(0, 2, 4)]),
    ]
    head = b"\0\x21" + constant(7, text("Raw")) + constant(7, text("java/lang/Object"))
    # Version 49 needs no stack maps.
    return (struct.pack(">IHHH", 0xCAFEBABE, 0, 49, len(POOL) + 1) + b"".join(POOL) + head
            + struct.pack(">3H", 0, 0, len(methods)) + b"".join(methods) + b"\0\0")


def main(jdk, folder, *sources):
    def run(tool, *arguments):
        quick = "-XX:TieredStopAtLevel=1" if tool == "java" else "-J-XX:TieredStopAtLevel=1"
        return subprocess.run([f"{jdk}/bin/{tool}", quick, *arguments], check=True, text=True,
                              stdout=subprocess.PIPE).stdout

    folder = Path(folder)
    folder.mkdir(exist_ok=True)
    (folder / "Raw.class").write_bytes(raw_class())
    run("javac", "-cp", folder, "-d", folder, *sources)
    listing = run("javap", "-c", "-p", folder / "Raw.class", *folder.glob("Opcodes*.class"))
    names = set(re.findall(r"^ +\d+: ([a-z]\w+)", listing, re.MULTILINE))
    opcodes = {re.sub(r"^(.load|.store|iinc)_w$", "wide", name) for name in names}
    # There are 202, with jsr, jsr_w and ret.
    assert len(opcodes) == 199, sorted(opcodes)
    (folder / "expected.txt").write_text(run("java", "-cp", folder, "Opcodes"))


if __name__ == "__main__":
    main(*sys.argv[1:])

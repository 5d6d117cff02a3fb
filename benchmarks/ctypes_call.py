#!/usr/bin/env python3
"""Usage: ctypes_call.py ADAPTER. Times whole ctypes calls, with the adapter and with libffi."""
import os
import subprocess
import sys

SETUP = """
import ctypes as c, timeit
libc = c.CDLL(None)
class Quotient(c.Structure): _fields_ = [("quot", c.c_long), ("rem", c.c_long)]
absolute, ldiv = libc.abs, libc.ldiv
ldiv.argtypes, ldiv.restype = [c.c_long, c.c_long], Quotient
add = c.CFUNCTYPE(c.c_int, c.c_int, c.c_int)(lambda a, b: a + b)
"""
CALLS = ["absolute(-1)", "ldiv(17, 5)", "add(1, 2)"]


def nanoseconds(call: str, preload: str) -> float:
    timing = f"print(min(timeit.repeat({call!r}, number=2000, repeat=50, globals=vars())) / 2000)"
    command = ["/usr/bin/python3", "-c", SETUP + timing]
    return 1e9 * float(subprocess.check_output(command, env={**os.environ, "LD_PRELOAD": preload}))


def main() -> None:
    if len(sys.argv) != 2 or not os.path.isfile(sys.argv[1]):
        sys.exit(__doc__)
    adapter = os.path.abspath(sys.argv[1])
    for call in CALLS:
        print(f"{call}/gangway {nanoseconds(call, adapter):.0f}")
        print(f"{call}/libffi {nanoseconds(call, ''):.0f}")


if __name__ == "__main__":
    main()

"""The programs that run under the loader, which is a test's argument."""

import os
import shlex
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
EXAMPLE = HERE / "../../examples/own_runtime"
LOADER = [*shlex.split(os.environ.get("MESON_EXE_WRAPPER", "")), Path(sys.argv.pop(1)).resolve()]

CALLS_OUTPUT = """variadic: -3 2.5 text
imported: 3 1
packed, down: 41999795
packed, up: 7199936
through a chain of records: 1818
key: 3 2 1, found inline
key that is elsewhere: 3 2 1, attached
thread-local variable: 3 2 1, attached
"""

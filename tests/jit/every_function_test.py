"""every_function_test.cc calls each public function of the generator, the cache and the C API.

Its arguments are the folder of that test's objects, and the archives that define the functions.
"""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LAYERS = "base abi assembler stubgen jit capi".split()


def symbols(kind, files):
    text = subprocess.run(["nm", "-C", *files], capture_output=True, text=True, check=True).stdout
    return set(re.findall(rf" {kind} (gangway[_:].*)", text.replace("[abi:cxx11]", "")))


def read_headers():
    """The public functions, such as gangway::Generator::Stub, and the public types' own names."""
    functions, types = set(), set()
    for header in (path for layer in LAYERS for path in (ROOT / layer).glob("include/gangway/*.h")):
        scope, is_public = "", True
        for line in header.read_text(encoding="utf-8").splitlines():
            if opened := re.match(r"(?:class|struct) (\w+).*{$", line):
                scope = opened[1] + "::"
            elif line in ("};", " private:"):
                scope, is_public = "", line == "};"
            if is_public:
                code = line.split("//")[0]
                types |= set(re.findall(r"(?:class|struct) (?:\[\[\w+]] )?(\w+)", code))
                for name in re.findall(r"(?<![~\w])(\w+)\(", code):
                    functions |= {name, "gangway::" + scope + name}
    return functions, types


def is_public(symbol):
    name, _, parameters = symbol.partition("(")
    return name in FUNCTIONS and set(re.findall(r"gangway(?:::\w+)*::(\w+)", parameters)) <= TYPES


FUNCTIONS, TYPES = read_headers()
exported = set(filter(is_public, symbols("T", sys.argv[2:])))
assert "gangway_fragment_new" in exported and any("Generator::Stub(" in s for s in exported)
if missing := exported - symbols("U", Path(sys.argv[1]).glob("*.o")):
    sys.exit("every_function_test.cc does not call:\n" + "\n".join(sorted(missing)))

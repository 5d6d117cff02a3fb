#!/usr/bin/env bash
# Usage: exports_test.sh LIBRARY HEADER_FOLDER
# The shared library has a soname, and exports just the functions that the C API's headers declare.
set -euo pipefail

readelf --dynamic "$1" | grep 'SONAME.*\[libgangway.so.0\]'
diff <(grep -hv '^typedef' "$2"/*.h | grep -oP '\bgangway_\w+(?=\()' | sort -u) \
  <(nm --dynamic --defined-only "$1" | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort)

#!/usr/bin/env bash
# Usage: exports_test.sh ADAPTER SYSROOT
# The adapter exports just what libffi does, with the same versions, so the two can never mix.
set -euo pipefail

exports() {
  readelf --wide --dyn-syms "$1" |
    awk '$5 != "LOCAL" && $7 ~ /^[0-9]+$/ { print $4, ($4 == "OBJECT" ? $3 : ""), $8 }' | sort
}

if [[ -n $2 ]]; then
  libffi=$(find "$2" -name libffi.so.8)
else
  libffi=$(cc -print-file-name=libffi.so.8)
fi
wanted=$(exports "$libffi")
grep -q 'ffi_call@@LIBFFI_BASE_8.0' <<<"$wanted"
diff <(echo "$wanted") <(exports "$1")

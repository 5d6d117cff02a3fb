#!/usr/bin/env bash
# Usage: exports_test.sh ADAPTER SYSROOT STANDS_ALONE
# The adapter exports what libffi 3.4 does and 3.7's call plans, with the same versions, so the two
# can never mix.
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
wanted=$(
  exports "$libffi"
  printf 'FUNC  ffi_call_plan_%s@@LIBFFI_CALL_PLAN_8.4\n' alloc free invoke
)
grep -q 'ffi_call@@LIBFFI_BASE_8.0' <<<"$wanted"
diff <(sort <<<"$wanted") <(exports "$1")

# A C++ library would take longer to load than a short program takes to run.
needed=$(readelf --dynamic "$1" | grep NEEDED)
[[ $3 == false || $needed != *libstdc++* ]]

#!/usr/bin/env bash
# Builds the named parts of scripts/bench, and prints the architectures: this machine's comes first.
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/lib/setup.sh

timed=(benchmarks/downcall_benchmark benchmarks/downcall/libpeer_natives.so)
install_packages "${BUILD_PACKAGES[@]}" "${BENCHMARK_PACKAGES[@]}" luajit

if [[ $(uname -m) != x86_64 ]]; then
  [[ $* == downcalls ]] || die "only the downcalls can be measured on this machine"
  own=$(dpkg --print-architecture | sed 's/armhf/arm/; s/i386/x86/')
  configure "build/$own" -Dbenchmarks=enabled -Doptimization=2
  build "build/$own" "${timed[@]}"
  echo "$own"
  exit
fi

# These folders are shared with scripts/test.
install_packages "${TEST_PACKAGES[@]}" "${CROSS_PACKAGES[@]}"
configure_tests x86_64
build build/x86_64 "${timed[@]}" suites
if [[ " $* " != *" downcalls "* ]]; then
  echo x86_64
  exit
fi
configure_tests x86
build build/x86 benchmarks/downcall_benchmark
for architecture in arm arm64; do
  configure_tests "$architecture"
  build "build/$architecture" benchmarks/downcall/probe
done
echo x86_64 x86 arm arm64

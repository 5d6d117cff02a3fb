# shellcheck shell=bash
# Installs packages and configures build folders. The scripts source this from the project's root.

# What the library and the command need.
# shellcheck disable=SC2034
BUILD_PACKAGES=(
  g++ meson ninja-build pkg-config
  libxbyak-dev libvixl-dev
  libcli11-dev libtomlplusplus-dev libfmt-dev zlib1g-dev libelf-dev libcapstone-dev
  libprotozero-dev libutfcpp-dev openjdk-17-jdk-headless libclang-16-dev nlohmann-json3-dev
)

# What the benchmarks compare with, and what reads their instruction counts.
BENCHMARK_PACKAGES=(libbenchmark-dev libffi-dev libasmjit-dev llvm-14 python3 lua5.4 liblua5.4-dev)

# shellcheck disable=SC2034
TEST_PACKAGES=(
  libgtest-dev libgmock-dev googletest "${BENCHMARK_PACKAGES[@]}"
  # Real JNI libraries, and tools that make inputs.
  liblz4-java liblz4-jni libzstd-jni-java libzstd-jni1
  libxerial-sqlite-jdbc-java libxerial-sqlite-jdbc-jni libsmali-java zip
  libhdf5-java libhdf5-jni libslf4j-java libdb5.3-java libdb5.3-java-jni libxapian-java libxapian-jni
  libjna-java libjna-jni libnetty-tcnative-java libnetty-tcnative-jni
  # Real C libraries, which take structures by value.
  libchipmunk-dev libgsl-dev libsleef-dev libsqlite3-dev
  # Independent judges of stubs, objects, traces and the suspend protocol.
  clang-16 libclang-rt-16-dev lld-16 llvm-16 gdb protobuf-compiler spin
  # What the code cache must work under. The unwinder is LLVM's.
  linux-perf valgrind libunwind-14
  # Clients of libffi.
  libpython3.11-testsuite python3-cffi python3-gi
  # For the test of installation.
  cmake make git xz-utils
)

# shellcheck disable=SC2034
LINT_PACKAGES=(clang-format-16 clang-tidy-22 shellcheck flake8 mypy)

# Built for each foreign architecture, and not all installable beside the native ones.
SYSROOT_PACKAGES=(
  libvixl-dev libvixl5 libgtest-dev libgmock-dev libbenchmark-dev libbenchmark1debian
  libffi-dev libffi8 libunwind-14
  liblz4-jni liblz4-1 libxxhash0 libzstd-jni1 libzstd1 libxerial-sqlite-jdbc-jni libsqlite3-0
  libchipmunk-dev libchipmunk7 libgsl-dev libgsl27 libgslcblas0
)

# Header-only, so the native packages serve every architecture.
SHARED_HEADERS=(xbyak protozero utf8cpp)

# shellcheck disable=SC2034
CROSS_ARCHITECTURES=(x86 arm arm64 riscv64)
# shellcheck disable=SC2034
CROSS_PACKAGES=(
  qemu-user g++-i686-linux-gnu g++-arm-linux-gnueabihf g++-aarch64-linux-gnu g++-riscv64-linux-gnu
)

# For tests/kernel, which only .ci/run runs. The installer's packages have kernels for any machine.
# shellcheck disable=SC2034
KERNEL_PACKAGES=(qemu-system-arm cpio debian-installer-12-netboot-{arm64,armhf})

# qemu 7.2 can fork while another thread holds GLib's slice lock, and the child then hangs on it.
export G_SLICE=always-malloc

# Parsing the standard headers is most of a build, so each library is compiled as one file.
TEST_OPTIONS=(-Dtests=true -Dunity=on -Dunity_size=100)

source scripts/lib/windows.sh

say() { printf '==> %s\n' "$*" >&2; }
die() { printf '%s: %s\n' "${0##*/}" "$*" >&2 && exit 1; }

# Prints the comment at the top of the running script.
usage() { sed -n '1d; /^#/!q; s/^# \?//p' "scripts/${0##*/}" >&2 && exit 2; }

install_packages() {
  local package missing=() as_root=()
  for package in "$@"; do
    if ! dpkg-query -W -f='${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]})) || return 0
  say "Installing missing Debian packages: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# unpack_sysroot DEBIAN_ARCHITECTURE FOLDER: uses a private apt state, so the system is not changed.
unpack_sysroot() {
  local architecture=$1 sysroot=$2 wanted="${SYSROOT_PACKAGES[*]} ${SHARED_HEADERS[*]}" name
  [[ -f $sysroot/packages && $(<"$sysroot/packages") == "$wanted" ]] && return 0
  say "Unpacking Debian's $architecture libraries into $sysroot"
  rm -rf "$sysroot"
  mkdir -p "$sysroot"/apt/{lists/partial,cache,debs}
  touch "$sysroot/apt/status"
  local apt=(
    apt-get -qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
    -o "Dir::State::Lists=$sysroot/apt/lists" -o "Dir::State::status=$sysroot/apt/status"
    -o "Dir::Cache=$sysroot/apt/cache" -o "APT::Sandbox::User=$(id -un)"
  )
  "${apt[@]}" update
  (cd "$sysroot/apt/debs" && "${apt[@]}" download "${SYSROOT_PACKAGES[@]}")
  for name in "$sysroot"/apt/debs/*.deb; do dpkg -x "$name" "$sysroot"; done
  for name in "${SHARED_HEADERS[@]}"; do ln -s "/usr/include/$name" "$sysroot/usr/include/"; done
  rm -rf "$sysroot/apt"
  echo "$wanted" >"$sysroot/packages"
}

# build_googletest TRIPLE FOLDER: a sysroot for a system that Debian 12 has no libraries for.
build_googletest() {
  local triple=$1 sysroot=$2 wanted="googletest ${SHARED_HEADERS[*]}" name
  local libraries=$sysroot/usr/lib/$triple from=/usr/src/googletest
  [[ -f $sysroot/packages && $(<"$sysroot/packages") == "$wanted" ]] && return 0
  say "Building GoogleTest into $sysroot"
  rm -rf "$sysroot"
  mkdir -p "$sysroot/usr/include" "$libraries/pkgconfig"
  for name in gtest gmock "${SHARED_HEADERS[@]}"; do
    ln -s "/usr/include/$name" "$sysroot/usr/include/"
  done
  printf '#include "src/%s.cc"\n' gtest-all gmock-all gmock_main |
    "$triple-g++" -std=c++20 -I"$sysroot/usr/include" -I$from/googletest -I$from/googlemock \
      -c -x c++ - -o "$libraries/all.o"
  "$triple-ar" rc "$libraries/libgmock_main.a" "$libraries/all.o"
  printf '%s\n' 'Name: gmock_main' 'Description: GoogleTest' 'Version: 1' \
    'Cflags: -DGTEST_HAS_PTHREAD=1' "Libs: -L/usr/lib/$triple -lgmock_main -pthread" \
    >"$libraries/pkgconfig/gmock_main.pc"
  echo "$wanted" >"$sysroot/packages"
}

# write_cross_file ARCHITECTURE: prints the path of a Meson cross file, with its sysroot in place.
write_cross_file() {
  local debian triple multiarch family runner has_libraries=true link_option=
  case $1 in
    x86) debian=i386 triple=i686-linux-gnu multiarch=i386-linux-gnu family=x86 ;;
    arm) debian=armhf triple=arm-linux-gnueabihf multiarch=$triple family=arm ;;
    arm64) debian=arm64 triple=aarch64-linux-gnu multiarch=$triple family=aarch64 ;;
    riscv64) has_libraries=false triple=riscv64-linux-gnu multiarch=$triple family=riscv64 ;;
  esac
  local root=$PWD/build/sysroot/$1 file=$PWD/build/sysroot/$1.ini
  local libraries=/usr/$triple/lib:$root/usr/lib/$multiarch:$root/lib/$multiarch
  if $has_libraries; then
    unpack_sysroot "$debian" "$root" >&2
  else
    build_googletest "$triple" "$root" >&2
  fi
  # GNU ld takes minutes to relax the calls of one large object.
  [[ $1 != riscv64 ]] || link_option="'-Wl,--no-relax'"
  if [[ $1 == x86 ]]; then
    runner="'/usr/$triple/lib/ld-linux.so.2', '--library-path', '$libraries'"
  else
    runner="'qemu-$family', '-L', '/usr/$triple', '-E', 'LD_LIBRARY_PATH=$libraries'"
  fi
  cat >"$file.new" <<EOF
[binaries]
c = '$triple-gcc'
cpp = '$triple-g++'
ar = '$triple-ar'
strip = '$triple-strip'
pkgconfig = 'pkg-config'
exe_wrapper = [$runner]
gangway = '$PWD/build/x86_64/command/gangway'

[built-in options]
cpp_args = ['-isystem', '$root/usr/include', '-isystem', '$root/usr/include/$multiarch', '-Wno-psabi']
cpp_link_args = ['-L$root/usr/lib/$multiarch', $link_option]

[properties]
sys_root = '$root'
pkg_config_libdir = '$root/usr/lib/$multiarch/pkgconfig'
needs_exe_wrapper = true
triple = '$triple'
has_libraries = $has_libraries
jni_library_dir = '$root/usr/lib/$multiarch/jni'

[host_machine]
system = 'linux'
cpu_family = '$family'
cpu = '$family'
endian = 'little'
EOF
  cmp -s "$file.new" "$file" || cp "$file.new" "$file"
  echo "$file"
}

# configure FOLDER OPTION...: quiet unless it fails.
configure() {
  local folder=$1 log
  shift
  [[ -f $folder/build.ninja ]] && return 0
  say "Configuring $folder"
  log=$(meson setup "$folder" "$@" 2>&1) || {
    echo "$log" >&2
    return 1
  }
}

# configure_tests ARCHITECTURE: build/ARCHITECTURE, with everything that it must have required.
# A cross build has only its own backend, and uses the command from build/x86_64.
configure_tests() {
  if [[ $1 == windows ]]; then
    configure_windows_tests
    return
  fi
  local options=("${TEST_OPTIONS[@]}" -Dwerror=true -Doptimization=2) cross_file
  if [[ $1 == x86_64 ]]; then
    options+=(-Dauto_features=enabled -Dbenchmarks=enabled)
  else
    cross_file=$(write_cross_file "$1")
    options+=(--cross-file "$cross_file" -Dauto_features=disabled "-D$1=enabled"
      -Dhost_runtime=enabled)
    [[ $1 == riscv64 ]] || options+=(-Dbenchmarks=enabled -Dlibffi=enabled)
  fi
  configure "build/$1" "${options[@]}"
}

# build FOLDER [TARGET...]
build() {
  say "Building $1"
  ninja -C "$1" -j "$(nproc)" "${@:2}" >&2
}

# run_tests FOLDER [OPTION...]: builds what the tests need, and runs them.
run_tests() {
  say "Testing $1"
  rm -f "$1/meson-logs/testlog.json"
  local status=0
  meson test -C "$1" --print-errorlogs "${@:2}" || status=$?
  [[ $1 != build/windows ]] || stop_wine
  return "$status"
}

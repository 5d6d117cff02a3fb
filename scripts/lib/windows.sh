# shellcheck shell=bash
# The cross build for Windows: mingw compiles it, and wine runs it. setup.sh sources this.

CROSS_ARCHITECTURES+=(windows)
CROSS_PACKAGES+=(g++-mingw-w64-x86-64-posix wine64)

MINGW=x86_64-w64-mingw32
WINE_FOLDER=build/wine

# Prints the path of a Meson cross file. A program that is not static would need mingw's libraries.
write_windows_cross_file() {
  local root=$PWD/build/sysroot/windows file=$PWD/build/sysroot/windows.ini
  build_googletest "$MINGW" "$root" >&2
  cat >"$file.new" <<EOF
[binaries]
c = '$MINGW-gcc-posix'
cpp = '$MINGW-g++-posix'
ar = 'llvm-ar-14'
strip = '$MINGW-strip'
exe_wrapper = ['$PWD/scripts/lib/run-windows', '$PWD/$WINE_FOLDER']
gangway = '$PWD/build/x86_64/command/gangway'

[built-in options]
c_link_args = ['-static']
cpp_args = ['-isystem', '$root/usr/include']
cpp_link_args = ['-static', '-wrapper', '$PWD/scripts/lib/link-with-lld', '-L$root/usr/lib/$MINGW']

[properties]
needs_exe_wrapper = true

[host_machine]
system = 'windows'
cpu_family = 'x86_64'
cpu = 'x86_64'
endian = 'little'
EOF
  cmp -s "$file.new" "$file" || cp "$file.new" "$file"
  echo "$file"
}

# Ends the server of the tests' own prefix, and its services, if they are running.
stop_wine() {
  [[ -d $WINE_FOLDER ]] || return 0
  WINEPREFIX=$PWD/$WINE_FOLDER /usr/lib/wine/wineserver64 --kill || true
  WINEPREFIX=$PWD/$WINE_FOLDER /usr/lib/wine/wineserver64 --wait
}

# The tests need only the x86-64 backend, and spend longer compiling than running.
configure_windows_tests() {
  local cross_file status=0
  cross_file=$(write_windows_cross_file)
  configure build/windows "${TEST_OPTIONS[@]}" -Dwerror=true -Doptimization=0 \
    --cross-file "$cross_file" -Dauto_features=disabled -Dx86_64=enabled || status=$?
  stop_wine # Meson has run a program, which made the prefix.
  return "$status"
}

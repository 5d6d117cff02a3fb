"""Boots Debian's kernel for ARM under qemu-system, with two processors, and runs programs there.

Usage: boot.py INIT [LIBRARY...] --run PROGRAM [ARGUMENT...] --run ...
A library keeps its path there, for a program to open."""

import itertools
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

TRIPLE, SYSROOT = os.environ["TRIPLE"], os.environ["SYSROOT"]
IMAGES = "/usr/lib/debian-installer/images/12"
# The arm64 processor has landing pads, and signs returns in a way that is quick to emulate.
MACHINE = {
    "aarch64-linux-gnu": ["qemu-system-aarch64", "-M", "virt", "-cpu", "max,pauth-impdef=on",
                          "-kernel", f"{IMAGES}/arm64/text/debian-installer/arm64/linux"],
    "arm-linux-gnueabihf": ["qemu-system-arm", "-M", "virt,highmem=off", "-cpu", "cortex-a15",
                            "-kernel", f"{IMAGES}/armhf/text/debian-installer/armhf/vmlinuz"],
}[TRIPLE]
OPTIONS = ["-smp", "2", "-m", "1G", "-accel", "tcg,thread=multi", "-nodefaults", "-nic", "none",
           "-display", "none", "-serial", "stdio", "-no-reboot"]
# On a busy machine the kernel would complain of stalls in the middle of a program's lines.
KERNEL_OPTIONS = "console=ttyAMA0 loglevel=1 nowatchdog panic=-1 cryptomgr.notests TERM=dumb"
LIBRARY_FOLDERS = [f"/usr/{TRIPLE}/lib", f"{SYSROOT}/usr/lib/{TRIPLE}", f"{SYSROOT}/lib/{TRIPLE}"]


def add(root, file, path):
    """Copies a program or a library, and all that it needs."""
    copy = root / str(path).lstrip("/")
    if copy.exists():
        return
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(file, copy)
    listing = subprocess.check_output(["llvm-readelf-14", "--dynamic", file], encoding="utf-8")
    for name in re.findall(r"Shared library: \[(.*)\]", listing):
        paths = (Path(folder, name) for folder in LIBRARY_FOLDERS)
        add(root, next(filter(Path.exists, paths)), f"lib/{name}")


def write_ramdisk(ramdisk, init, libraries, commands):
    root = ramdisk.parent / "root"
    for name in "dev", "proc", "sys", "tmp":
        (root / name).mkdir(parents=True)
    add(root, init, "init")
    for library in libraries:
        add(root, library, os.path.abspath(library))
    lines = ""
    for program, *arguments in commands:
        add(root, program, Path(program).name)
        lines += " ".join([f"/{Path(program).name}", *arguments]) + "\n"
    (root / "commands").write_text(lines, encoding="utf-8")
    names = "".join(f"{path.relative_to(root)}\n" for path in sorted(root.rglob("*")))
    subprocess.run(["cpio", "--create", "--format=newc", "--owner=0:0", "--quiet", "-O", ramdisk],
                   cwd=root, input=names, encoding="utf-8", check=True)


def main():
    (init, *libraries), *commands = [
        list(words) for is_mark, words in itertools.groupby(sys.argv[1:], "--run".__eq__)
        if not is_mark]
    with tempfile.TemporaryDirectory() as folder:
        ramdisk = Path(folder, "ramdisk")
        write_ramdisk(ramdisk, init, libraries, commands)
        console = ""
        with subprocess.Popen([*MACHINE, *OPTIONS, "-initrd", ramdisk, "-append", KERNEL_OPTIONS],
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, encoding="utf-8",
                              errors="replace") as qemu:
            for line in qemu.stdout:  # As it comes, so that a time-out shows what hung.
                print(line, end="", flush=True)
                console += line
    expected = ["2 processors", *["status 0"] * len(commands)]
    has_passed = re.findall(r"init: (.*)", console) == expected and "] 0 tests" not in console
    return 0 if has_passed else 1


if __name__ == "__main__":
    sys.exit(main())

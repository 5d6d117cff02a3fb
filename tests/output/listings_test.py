"""Compares `gangway show` with listings/. With --update, rewrites that folder instead."""

import difflib
import hashlib
import os
import subprocess
import sys

from harness import HERE, TARGETS

# For these a hash of each listing says that it has changed, and `gangway show` says how.
HASHED_PROFILES = ["host-jit", "art-like"]
RULE = f"\n{'=' * 100}\n"
C_CASES = [
    ["c add({f64, f64}, {f64, f64}) -> {f64, f64}"],
    ["--entry=pointers", "c critical mix({i64[3]}, packed {u8, u32}, i8) -> {i64[3]}"],
    ["--entry=array", "c critical errno snprintf(ptr, usize, ptr, ..., i32, f64) -> i32"],
    ["upcall compare(ptr, ptr) -> i32"],
    ["--entry=pointers", "--frame-records", "--sign-returns", "upcall critical half(f64) -> f64"],
]


def gangway(*arguments: str) -> str:
    return subprocess.check_output([os.environ["GANGWAY"], *arguments], encoding="utf-8")


def methods(profile: str) -> list[str]:
    errno = [] if profile == "art-like" else ["--errno", "t/Normal.open"]
    return gangway("list", *errno, str(HERE / "methods.list")).splitlines()


def shown(target: str, profile: str) -> dict[str, str]:
    return {method: gangway("show", "--target", target, "--profile", profile, method)
            for method in methods(profile)}


def listings() -> dict[str, str]:
    files = {"hashes.txt": ""}
    for target in TARGETS:
        c_cases = [gangway("show", "--target", target, *case) for case in C_CASES]
        files[f"{target}.c.txt"] = RULE.join(c_cases)
        files[f"{target}.host.txt"] = RULE.join(shown(target, "host").values())
        for profile in HASHED_PROFILES:
            for method, listing in shown(target, profile).items():
                digest = hashlib.sha256(listing.encode()).hexdigest()[:12]
                files["hashes.txt"] += f"{digest} {target} {profile} {method}\n"
    return files


def main() -> int:
    differences: list[str] = []
    for name, actual in listings().items():
        path = HERE / "listings" / name
        if sys.argv[1:] == ["--update"]:
            path.write_text(actual, encoding="utf-8")
        expected = path.read_text(encoding="utf-8")
        differences += difflib.unified_diff(
            expected.splitlines(), actual.splitlines(), name, "gangway show", lineterm=""
        )
    if differences:
        print("\n".join(differences[:60]))
        print("The listings have changed. If that is meant, run scripts/update-listings.")
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())

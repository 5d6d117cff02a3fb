"""The releases' stored objects, as their objects.txt files describe them."""

from pathlib import Path
from typing import NamedTuple

RELEASES = [Path(__file__).resolve().parent / name / "stored" for name in ("0.1.0", "d1f28b3")]


class StoredObject(NamedTuple):
    path: Path
    prefix: str
    target: str
    profile: Path
    arguments: list


def stored_objects():
    for release in RELEASES:
        for line in (release / "objects.txt").read_text(encoding="utf-8").splitlines():
            if line.startswith("#"):
                continue
            prefix, targets, profile, *words = line.split()
            arguments = [release / word if word.startswith("lists/") else word for word in words]
            for target in targets.split(","):
                yield StoredObject(release / f"objects/{target}/{prefix}.o", prefix, target,
                                   release / f"profiles/{profile}.toml", arguments)


def generate(test, old):
    """Makes the object and its header again in the test's folder, with today's command."""
    test.gangway("gen", "--target", old.target, "--prefix", old.prefix, "--profile", old.profile,
                 "-o", f"{old.prefix}.o", "--header", f"{old.prefix}.h", *old.arguments)

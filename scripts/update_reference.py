#!/usr/bin/env python3
"""Brings the manual's reference up to date with the installed headers.

docs/functions.md and docs/cxx-functions.md are written whole. In docs/profiles.md each key of
<gangway/layout_keys.h> gets a row, with its default or its size. A row's last cell is the page's
own, and is kept. A new row gets the key's comment there.
"""

import re
import sys
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from lib.cxx_functions import Group, public_functions

PROJECT = Path(__file__).resolve().parents[1]
FUNCTIONS = PROJECT / "docs/functions.md"
CXX_FUNCTIONS = PROJECT / "docs/cxx-functions.md"
PROFILES = PROJECT / "docs/profiles.md"
KEYS = PROJECT / "abi/include/gangway/layout_keys.h"

NOTICE = """\
<!-- scripts/update_reference.py writes this page. To change it, change the headers' comments. -->
"""
INTRODUCTION = """\
# Functions

This page has every function of the C headers, and [another](cxx-functions.md) has those of C++.
Each header also defines the types that its functions use. The [C API](c-api.md) and
[generic stubs](generic.md) show them at work, and [the command](command.md#the-header) has the
functions of a generated header.
"""
CXX_INTRODUCTION = """\
# C++ functions

This page has every public function of the C++ headers, but for copies, moves, comparisons and
destructors. Those of `<gangway/host/...>` are in `gangway::host`, and the others in `gangway`.
Each header also defines the types that its functions use, and says what holds for a whole class.
The pages on [JITs](jit.md), [the host runtime](runtime.md) and [tracing](tracing.md) show them at
work, and only [what those show is stable](stability.md).
"""

# Only GANGWAY_THREAD_OFFSET calls these.
PRIVATE = {"gangway_has_static_tls", "gangway_static_tls_offset"}
COMMENT = r"/\*(?:[^*]|\*(?!/))*\*/"
FUNCTION = re.compile(
    rf"^(?:(?P<comment>{COMMENT})\n(?:#if .*\n)?)?(?:#define |static inline )?"
    r"(?P<declaration>(?!typedef)(?:\w[\w *]* )?(?P<name>(?:gangway|GANGWAY)_\w+)\([^()]*\))",
    re.MULTILINE)

HEADINGS = {
    "POLICY": "## `[policy]`",
    "LAYOUT": "## `[layout32]` and `[layout64]`",
    "THREAD": "### `.thread`",
    "ENTRY_POINT": "### `.entry_points`",
    "METHOD": "### `.method`",
    "UPCALL": "### `.upcalls`",
    "STEP": "### `.steps`",
}
KEY = re.compile(r'(VALUE|FIELD)\((\w+), [^,]+, ([^,]+),[^"]*"((?:[^"\\]|\\.)*)"\)')
SIZES = {"k32Bits": "4", "kPointer": "pointer", "kReference": "reference"}


class Undescribed(Exception):
    """A header, a function or a key that has nothing to say in the manual."""


class Key(NamedTuple):
    name: str
    generated_cells: dict[str, str]  # By the column's title.
    comment: str


def installed_headers() -> list[Path]:
    folders = [*PROJECT.glob("*/include/gangway"), *PROJECT.glob("*/*/include/gangway")]
    return sorted((header for folder in folders if not folder.is_relative_to(PROJECT / "build")
                   for header in folder.rglob("*.h")), key=included_name)


def included_name(header: Path) -> str:
    return header.as_posix().rpartition("/include/")[2]


def link_to(header: Path) -> str:
    return f"[`<{included_name(header)}>`](../{header.relative_to(PROJECT).as_posix()})"


def prose(comment: str) -> str:
    """A comment as Markdown."""
    text = re.sub(r"^ *(?:/\*|\*(?!/)|//) *| *\*/$", "", comment, flags=re.MULTILINE).strip()
    text = re.sub(r"docs/([\w-]+\.md)", r"[\1](\1)", text)
    return re.sub(r"`[^`]*`|(<\S+\.h>|\b(?:gangway|GANGWAY|PREFIX|_)_\w+(?:\(\w+\))?)",
                  lambda found: f"`{found[1]}`" if found[1] else found[0], text)


def opening_comment(name: str, source: str) -> str:
    found = re.match(rf"{COMMENT}|(?://.*\n)+", source)
    if not found:
        raise Undescribed(f"{name} does not open with a comment")
    return prose(found[0])


def function_entries(source: str) -> list[str]:
    entries: dict[str, str] = {}
    for found in FUNCTION.finditer(source):
        name = found["name"]
        if name in PRIVATE or name in entries:  # Another branch of an #if may define it again.
            continue
        if not found["comment"]:
            raise Undescribed(f"{name} has no comment just above it")
        declaration = " ".join(found["declaration"].split())
        entries[name] = f"### {name}\n\n`{declaration}`\n\n{prose(found['comment'])}\n"
    return list(entries.values())


def cxx_row(group: Group) -> str:
    declarations = "<br>".join(f"`{each}`" for each in group.declarations)
    cells = [declarations, " ".join(" ".join(map(prose, group.comments)).split())]
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"


def cxx_entries(source: str) -> list[str]:
    return [f"| {f'`{scope}`' if scope else 'Function'} | |\n|---|---|\n"
            + "".join(map(cxx_row, groups))
            for scope, groups in groupby(public_functions(source), lambda group: group.scope)]


def functions_page(is_c: bool) -> str:
    parts = [NOTICE + (INTRODUCTION if is_c else CXX_INTRODUCTION)]
    for header in installed_headers():
        source = header.read_text(encoding="utf-8")
        if source.startswith("/*") != is_c:
            continue
        opening = opening_comment(header.name, source)
        parts.append(f"## {link_to(header)}\n")
        if is_c:
            parts += [f"{opening}\n", *function_entries(source)]
        else:  # An example may follow its first paragraph.
            parts += [opening.partition("\n\n")[0] + "\n", *cxx_entries(source)]
    return "\n".join(parts)


def default_cell(value: str) -> str:
    """A C++ initialiser as a profile file would have it."""
    if value == "{}":
        return "none"
    enumerator = value.partition("::k")[2]
    return f'`"{enumerator.lower()}"`' if enumerator else f"`{value}`"


def key_tables(source: str) -> dict[str, list[Key]]:
    tables: dict[str, list[Key]] = {}
    for table, rows in re.findall(r"#define GANGWAY_(\w+)_KEYS\b(.*)", source.replace("\\\n", "")):
        if table not in HEADINGS:
            raise Undescribed(f"the keys of {table} have no heading in {PROFILES.name}")
        tables[HEADINGS[table]] = [
            Key(name, {"Size": SIZES[third]} if kind == "FIELD" else
                {"Default": default_cell(third)}, comment.replace('\\"', '"').rstrip("."))
            for kind, name, third, comment in KEY.findall(rows)]
    return tables


def updated_table(table: str, keys: list[Key]) -> str:
    """The rows keep their order, and new ones go last."""
    titles, rule, *rows = table.splitlines()
    middle_columns = titles.strip("| ").split(" | ")[1:-1]
    meanings = {row.split("`")[1]: row.split("|", len(middle_columns) + 2)[-1].strip("| ")
                for row in rows}
    order = [*meanings, *(key.name for key in keys)]
    lines = [titles, rule]
    for key in sorted(keys, key=lambda key: order.index(key.name)):
        meaning = meanings.get(key.name) or key.comment
        if not meaning:
            raise Undescribed(f"the key {key.name} has no comment")
        middle = [key.generated_cells.get(column, "") for column in middle_columns]
        lines.append("".join(f"| {cell} " if cell else "| "
                             for cell in [f"`{key.name}`", *middle, meaning]) + "|")
    return "\n".join(lines) + "\n"


def profiles_page(page: str, keys_source: str) -> str:
    for heading, keys in key_tables(keys_source).items():
        start = page.index("| Key |", page.index(heading + "\n"))
        end = page.index("\n\n", start) + 1
        page = page[:start] + updated_table(page[start:end], keys) + page[end:]
    return page


def pages() -> dict[Path, str]:
    return {
        FUNCTIONS: functions_page(is_c=True),
        CXX_FUNCTIONS: functions_page(is_c=False),
        PROFILES: profiles_page(PROFILES.read_text(encoding="utf-8"),
                                KEYS.read_text(encoding="utf-8")),
    }


def main() -> None:
    try:
        for path, text in pages().items():
            path.write_text(text, encoding="utf-8")
    except Undescribed as error:
        sys.exit(f"update_reference.py: {error}")


if __name__ == "__main__":
    main()

"""Finds the public functions of a C++ header that clang-format has laid out."""

import re
from collections.abc import Iterator
from typing import NamedTuple

SCOPE = re.compile(r"(?:template <.*\n)? *(class|struct) (?:\[\[\w+\]\] |alignas\(\w+\) )?"
                   r"([\w<>]+)[^;(]*? {\n")
# The opening comment, private namespaces, directives, and what opens another namespace.
LEFT_OUT = re.compile(r"\A(?://.*\n)+|namespace (\w*internal) {(?s:.*?)}  // namespace \1"
                      r"|^(?:#(?:.*\\\n)*|namespace | *// NOLINT).*\n", re.MULTILINE)
# What any class has: copies, moves, comparisons and destructors.
ORDINARY = re.compile(r"~|operator(?:=|<=>| delete)|= delete|\b(\w+)\((?:const \1&|\1&&)")


class Statement(NamedTuple):
    above: str  # The comment and the blank lines.
    code: str
    after: str


class Group(NamedTuple):
    """Neighbours that one comment describes."""
    scope: str
    declarations: list[str]
    comments: list[str]


def statements(body: str) -> Iterator[Statement]:
    above = code = ""
    for line in body.splitlines(keepends=True):
        if not code and (line.isspace() or line.lstrip().startswith("//")):
            above += line
            continue
        bare = re.sub(r"//.*", "", code + line).rstrip()
        if bare.endswith((";", "}")) and bare.count("{") <= bare.count("}"):
            last, _, after = line.partition("//")
            yield Statement(above, code + last, after.strip())
            above = code = ""
        else:
            code += line


def public_part(body: str, indent: str, starts_public: bool) -> str:
    first, *sections = re.split(rf"(?m)^{indent} (public|protected|private):\n", body)
    return first * starts_public + "".join(
        text for access, text in zip(sections[::2], sections[1::2]) if access == "public")


def declaration_of(code: str) -> str:
    """Without its body, its initialisers, and the words that only a compiler needs."""
    text, depth = " ".join(re.sub(r"//.*", "", code).split()), 0
    for at, letter in enumerate(text):
        depth += (letter == "(") - (letter == ")")
        if depth == 0 and (letter in "{;" or text.startswith(" : ", at)):
            text = text[:at]
            break
    return re.sub(r"\b(?:inline|friend|GANGWAY_RARE) |\[\[[^]]*\]\] | = default", "", text).strip()


def function_name(declaration: str) -> str | None:
    text = declaration
    while (shorter := re.sub(r"<[^<>]*>", "", text)) != text:  # A std::function has parentheses.
        text = shorter
    found = re.match(r"(?!static_assert)[^=(]*?(operator[^(]*|[\w:]+)\(", text)
    # A name with its class is a member's definition.
    if not found or "::" in found[1] or ORDINARY.search(declaration):
        return None
    return found[1]


def groups_in(body: str, scope: str = "", indent: str = "") -> list[Group]:
    own: list[Group] = []
    nested: list[Group] = []
    for above, code, after in statements(body):
        if above or not own:
            own.append(Group(scope, [], [above]))
        if opening := SCOPE.match(code):
            members = public_part(code[opening.end():], indent, opening[1] == "struct")
            nested += groups_in(members, f"{scope}::{opening[2]}".lstrip(":"), indent + "  ")
        elif name := function_name(declaration := declaration_of(code)):
            own[-1].declarations.append(declaration)
            own[-1].comments.extend([f"`{name}`: {after}"] if after else [])
    return [group for group in own
            if group.declarations and "Gangway's own use" not in group.comments[0]] + nested


def public_functions(source: str) -> list[Group]:
    return groups_in(LEFT_OUT.sub("", source))

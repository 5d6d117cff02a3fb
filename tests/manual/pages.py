"""The fenced blocks of the README and of docs/."""

import re
import textwrap
from pathlib import Path
from typing import NamedTuple

PROJECT = Path(__file__).resolve().parents[2]
TUTORIAL = PROJECT / "docs/tutorial.md"  # Its blocks build on each other, so it has its own test.
PAGES = [PROJECT / "README.md", *sorted(set(PROJECT.glob("docs/*.md")) - {TUTORIAL})]
HEADING_OR_BLOCK = re.compile(r"^## (.*?)$|^( *)```(\S*)\n(.*?)^\2```$", re.MULTILINE | re.DOTALL)


class Block(NamedTuple):
    page: Path
    line: int
    heading: str
    language: str
    text: str
    paragraph_after: str

    def __str__(self):
        return f"{self.page.name}:{self.line}"

    def is_code(self):
        return self.language in ("c", "cpp")

    def is_program(self):
        return self.is_code() and re.search(r"^int main\(", self.text, re.MULTILINE)

    def neighbours(self):
        """The blocks under the same heading: those before it, nearest first, and those after."""
        section = [block for block in blocks(self.page) if block.heading == self.heading]
        at = section.index(self)
        return section[:at][::-1], section[at + 1:]


def blocks(*pages):
    for page in pages or PAGES:
        text, heading = page.read_text(encoding="utf-8"), ""
        for found in HEADING_OR_BLOCK.finditer(text):
            if found[1]:
                heading = found[1]
                continue
            yield Block(page, text.count("\n", 0, found.start(4)) + 1, heading, found[3],
                        textwrap.dedent(found[4]), text[found.end():].lstrip().split("\n\n")[0])

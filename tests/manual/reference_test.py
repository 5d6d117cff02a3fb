"""The reference is whole and current, and the manual's links lead somewhere."""

import re
import sys
import unittest

from harness import FolderTest
from pages import PAGES, PROJECT, TUTORIAL

sys.path.append(str(PROJECT / "scripts"))
import update_reference as reference  # noqa: E402


def outside_blocks(page):
    return re.sub(r"(?ms)^ *```.*?^ *```$", "", page.read_text(encoding="utf-8"))


def anchors(page):
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"(?m)^#+ (.*)", outside_blocks(page))}


class Reference(FolderTest):
    def test_it_is_current(self):
        for page, text in reference.pages().items():
            self.assertEqual(page.read_text(encoding="utf-8"), text,
                             "run scripts/update_reference.py")

    def test_every_c_function_has_an_entry(self):
        sources = [header.read_text(encoding="utf-8") for header in reference.installed_headers()]
        names = {name for source in sources if 'extern "C"' in source and "_cplusplus" in source
                 for name in re.findall(r"(?m)^(?!typedef).*?\b(gangway_\w+)\(", source)}
        self.assertIn("gangway_call", names)
        self.assertEqual(names - anchors(reference.FUNCTIONS), set())

    def test_a_cxx_header_gives_its_public_functions_and_nothing_else(self):
        source = """// Its job.
namespace gangway {
namespace own_internal {
void Hidden();
}  // namespace own_internal

class Cache {
 public:
  Cache(Cache&& other);
  // Both count.
  int size() const { return size_; }  // In bytes.
  Result<int> Add(std::function<void(int)> each,
                  Options options = {});
  std::function<void(int)> on_full;

 private:
  void Grow();
};
}  // namespace gangway
"""
        self.assertEqual(reference.cxx_entries(source), [
            "| `Cache` | |\n|---|---|\n| `int size() const`<br>"
            "`Result<int> Add(std::function<void(int)> each, Options options = {})` "
            "| Both count. `size`: In bytes. |\n"])

    def test_every_key_that_the_command_prints_has_a_row(self):
        keys = set(re.findall(r"(?m)^(?:# )?(\w+) =", self.gangway("profile", "host")))
        rows = set(re.findall(r"(?m)^\| `(\w+)` \|", outside_blocks(reference.PROFILES)))
        self.assertLessEqual({"version", "native", "stack_offset"}, keys)
        self.assertEqual(keys - rows, set())

    def test_a_function_does_not_borrow_the_comment_of_another(self):
        with self.assertRaisesRegex(reference.Undescribed, "gangway_b"):
            reference.function_entries("/* A. */\nvoid gangway_a(void);\nint gangway_b(int x);\n")

    def test_rows_follow_the_keys_and_keep_their_meanings(self):
        top = "## `[policy]`\n\n| Key | Default | Meaning |\n|---|---|---|\n"
        page = top + "| `gone` | `1` | Old |\n| `kept` | `1` | The page's |\n\n"
        keys = ('#define GANGWAY_POLICY_KEYS(VALUE, FIELD) \\\n'
                '  VALUE(added, Polls, Polls::kCall, kStubs, 1, \\\n "New.") \\\n'
                '  VALUE(kept, int32_t, 2, kStubs, 2, "The header\'s.")\n')
        self.assertEqual(reference.profiles_page(page, keys),
                         top + "| `kept` | `2` | The page's |\n| `added` | `\"call\"` | New |\n\n")
        with self.assertRaisesRegex(reference.Undescribed, "added"):
            reference.profiles_page(page, keys.replace("New.", ""))


class Links(unittest.TestCase):
    def test_each_leads_to_a_file_and_a_heading(self):
        broken = []
        for page in [*PAGES, TUTORIAL, PROJECT / "CHANGELOG.md"]:
            text = re.sub(r"`[^`\n]*`", "", outside_blocks(page))
            for link in re.findall(r"\]\((?!https?:)([^)]*)\)", text):
                name, _, anchor = link.partition("#")
                file = page.parent / name if name else page
                if not file.exists() or (anchor and anchor not in anchors(file)):
                    broken.append(f"{page.name}: {link}")
        self.assertEqual(broken, [])

    def test_the_readme_leads_to_every_page(self):
        readme = outside_blocks(PROJECT / "README.md")
        self.assertEqual([page.name for page in PROJECT.glob("docs/*.md")
                          if f"(docs/{page.name}" not in readme], [])


if __name__ == "__main__":
    unittest.main()

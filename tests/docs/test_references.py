"""What the manual refers to exists, and what exists is in the manual."""

import re
import shutil
import subprocess
import unittest
from functools import cache

import harness
import man_page
from pages import PAGES, ROOT

MAN_PAGE = ROOT / "docs/anax.1"
SOURCES = ("include", "src", "compat", "python", "cmake", "scripts")
NAME = re.compile(r"\b(?:anax|ANAX)_\w+")


@cache
def helps():
    return {each.command: each for each in man_page.all_helps(harness.ANAX)}


def options_of(shown):
    """Whether each spelling takes a value."""
    return {
        word: not spelling.split()[-1].startswith("-")
        for spelling in shown.options
        for word in re.findall(r"(?<!\S)-[-\w]+", spelling)
    }


def names_in_the_sources():
    files = [path for folder in SOURCES for path in (ROOT / folder).rglob("*") if path.is_file()]
    files += [ROOT / "Makefile", *ROOT.glob("CMakeLists.txt"), *ROOT.glob("tests/*/*.py")]
    return {name for path in files for name in NAME.findall(path.read_text(errors="ignore"))}


def spans_in(page):
    return re.findall(r"`([^`]+)`", page.prose)


def command_lines_in(page):
    """The words of each use of the command."""
    blocks = "".join(block.code for block in page.blocks_in("sh", "console"))
    for line in spans_in(page) + blocks.replace("\\\n", "").splitlines():
        for use in re.findall(r"(?<!libs )(?<![-\w])(?=(anax [a-z][^|#&;]*))", line):
            yield [word.strip("[]") for word in use.split()]


class References(harness.CommandTest):
    maxDiff = None

    def test_links(self):
        anchors = {page.path: page.anchors for page in PAGES}
        for page in PAGES:
            for link in re.findall(r"\]\((?!https?:)([^)]*)\)", page.prose):
                with self.subTest(f"{page}: {link}"):
                    path, _, anchor = link.partition("#")
                    target = (page.path.parent / path).resolve() if path else page.path
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors[target])

    def test_the_readme_leads_to_every_page(self):
        linked = re.findall(r"\]\(([^)#]*)", (ROOT / "README.md").read_text())
        self.assertEqual({str(page) for page in PAGES} - {"README.md", *linked}, set())

    def test_paths(self):
        path = re.compile(
            r"(?<![-\w/.])(?:src|tests|bench|examples|scripts|compat|cmake)/[-\w/.]*\w"
        )
        for page in PAGES:
            missing = [name for name in path.findall(page.text) if not (ROOT / name).exists()]
            with self.subTest(str(page)):
                self.assertEqual(missing, [])

    def test_names(self):
        known = names_in_the_sources() | {"anax_ccl"}  # as a wheel spells the distribution
        for page in PAGES:
            for name in set(NAME.findall(page.text)) - known:
                with self.subTest(f"{page}: {name}"):
                    is_prefix = name.endswith("_") and any(each.startswith(name) for each in known)
                    self.assertTrue(is_prefix, "the sources have no such name")

    def test_command_lines(self):
        for page in PAGES:
            for words in command_lines_in(page):
                with self.subTest(f"{page}: {' '.join(words)}"):
                    self.check_command_line(words)

    def check_command_line(self, words):
        length = 3 if " ".join(words[:3]) in helps() else 2
        command, rest = " ".join(words[:length]), iter(words[length:])
        if words[1] == "help":
            return
        self.assertIn(command, list(helps()))
        options = options_of(helps()[command])
        for word in rest:
            if word.startswith("-"):
                self.assertIn(word, list(options))
                if options[word]:
                    next(rest, None)
            elif command == "anax run":
                break  # the rest is the program's

    def test_tables_of_options(self):
        known = {word for shown in helps().values() for word in options_of(shown)}
        for page in PAGES:
            cells = " ".join(re.findall(r"^\| (`-.*?) \|", page.prose, re.MULTILINE))
            with self.subTest(str(page)):
                self.assertEqual(set(re.findall(r"(?<=`)--?[a-z][-\w]*", cells)) - known, set())

    def test_every_command_is_described(self):
        text = " ".join(" ".join(page.text.split()) for page in PAGES)
        for command in helps():
            with self.subTest(command):
                row = f"| `{command.split()[-1]} "  # in the table of its parent's commands
                self.assertTrue(command in text or row in text)

    @harness.needs_jansson
    def test_the_table_of_settings(self):
        section = (ROOT / "docs/programming.md").read_text().split("## Settings")[1]
        rows = "\n".join(re.findall(r"^\|.*", section, re.MULTILINE))
        settings = {each["name"]: each["default"] for each in self.anax_json("info")["settings"]}
        self.assertCountEqual(NAME.findall(rows), settings)
        for name, default in re.findall(r"^\| `(\w+)` \|(.*?)\|", rows, re.MULTILINE):
            self.assertEqual(default.strip(" `") or None, settings[name], name)
        for page, names in re.findall(r"^\| \[.*?\]\(([^)#]*).*?\|(.*)", rows, re.MULTILINE):
            explained = NAME.findall((ROOT / "docs" / page).read_text())
            self.assertEqual(set(NAME.findall(names)) - set(explained), set(), f"not in {page}")

    @harness.needs_jansson
    def test_the_man_page_is_current(self):
        self.assertEqual(
            MAN_PAGE.read_text(),
            man_page.man_page(harness.ANAX),
            "run: scripts/man_page.py build/bin/anax > docs/anax.1",
        )

    @unittest.skipUnless(shutil.which("groff"), "there is no groff")
    def test_the_man_page_renders_with_every_option(self):
        command = ["groff", "-man", "-Tascii", "-ww", "-P-cbou", MAN_PAGE]
        result = subprocess.run(command, capture_output=True, text=True, check=True)
        self.assertEqual(result.stderr, "")
        for name in helps():
            own_help = self.anax(*name.split()[1:], "--help").stdout
            for option in re.findall(r"--[a-z][-\w]*", own_help):
                self.assertIn(option, result.stdout, name)


if __name__ == "__main__":
    harness.main()

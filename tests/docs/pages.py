"""The pages of the manual, taken apart."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

ROOT = Path(__file__).resolve().parents[2]
HEADING_OR_BLOCK = re.compile(
    r"^#+ (?P<heading>[^\n]+)$|^ *```(?P<language>\S*)\n(?P<code>.*?)^ *```$",
    re.MULTILINE | re.DOTALL,
)


@dataclass
class Block:
    page: Path
    line: int
    name: str  # the anchor of its section, with -2 and so on for later blocks of its language
    language: str
    code: str

    def __str__(self):
        return f"{self.page.relative_to(ROOT)}:{self.line}"


class Page:
    def __init__(self, path):
        self.path = path
        self.text = path.read_text()
        self.prose = HEADING_OR_BLOCK.sub(lambda part: part["heading"] or "", self.text)
        self.anchors = []
        self.blocks = []
        headings, blocks = Counter(), Counter()
        for part in HEADING_OR_BLOCK.finditer(self.text):
            if part["heading"]:
                anchor = re.sub(r"[^\w -]", "", part["heading"].lower()).replace(" ", "-")
                self.anchors.append(f"{anchor}-{headings[anchor]}" if headings[anchor] else anchor)
                headings[anchor] += 1
                continue
            section, language = self.anchors[-1], part["language"]
            blocks[section, language] += 1
            number = blocks[section, language]
            name = f"{section}-{number}" if number > 1 else section
            line = self.text.count("\n", 0, part.start()) + 1
            self.blocks.append(Block(path, line, name, language, dedent(part["code"])))

    def __str__(self):
        return str(self.path.relative_to(ROOT))

    def blocks_in(self, *languages):
        return [block for block in self.blocks if block.language in languages]


PAGES = [Page(path) for path in [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]]

"""The tutorial shows the example's real code and real output."""

import re
import unittest
from pathlib import Path

from programs import run

ROOT = Path(__file__).resolve().parents[2]


def blocks(language):
    text = (ROOT / "docs/tutorial.md").read_text()
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


def without_indentation(code):
    return "".join(line.strip() + "\n" for line in code.splitlines())


class Tutorial(unittest.TestCase):
    def test_its_code_is_in_the_example(self):
        sources = "".join(path.read_text() for path in (ROOT / "examples/p2p").glob("*.[ch]"))
        self.assertTrue(blocks("c"))
        for code in blocks("c"):
            self.assertTrue(
                without_indentation(code) in without_indentation(sources),
                f"this is no longer in examples/p2p:\n{code}",
            )

    def test_its_commands_print_what_it_shows(self):
        self.assertTrue(blocks("console"))
        for block in blocks("console"):
            command, *shown = block.splitlines()
            with self.subTest(command):
                result = run(command.removeprefix("$ "))
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertCountEqual(result.stdout.splitlines(), shown)


if __name__ == "__main__":
    unittest.main()

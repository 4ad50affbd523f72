"""The manual's Python. A page's blocks make one script, and those for PyTorch another."""

import os
import re
import subprocess
import unittest

import harness
from pages import PAGES

PACKAGE = os.environ["ANAX_TEST_PACKAGE"]

# Under `python -u`, which torchrun uses, a line takes two writes, and the ranks' lines can mix.
WHOLE_LINES = "import sys; sys.stdout.reconfigure(line_buffering=True, write_through=False)\n"

needs_package = unittest.skipUnless(PACKAGE, "the Python package was not built")


def scripts(for_torch):
    for page in PAGES:
        blocks = [
            block.code
            for block in page.blocks_in("python")
            if bool(re.search(r"\btorch\b|\bdist\.", block.code)) == for_torch
        ]
        if blocks:
            yield page, "\n".join(blocks)


class ScriptTest(harness.CommandTest):
    def run_script(self, launcher, script):
        """After `print(x)  # TEXT`, the output must have a line with which TEXT starts."""
        (self.folder / "example.py").write_text(WHOLE_LINES + script)
        settings = {
            "PYTHONPATH": PACKAGE,
            "OMP_NUM_THREADS": "1",
            "ANAX_INTERFACE": "lo",
        }
        result = subprocess.run(
            [*launcher, "example.py"],
            cwd=self.folder,
            env=harness.environment(settings),
            capture_output=True,
            text=True,
            timeout=harness.PATIENCE,
            check=False,
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        lines = tuple(filter(None, result.stdout.splitlines()))
        for shown in re.findall(r"\bprint\(.*\)  # (.*)", script):
            self.assertTrue(shown.startswith(lines), f"{shown!r} is not in:\n{result.stdout}")

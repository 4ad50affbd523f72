"""Runs the manual's Python on two ranks."""

import os
import shutil
import subprocess
import sys

import harness
from python_examples import ScriptTest, needs_package, scripts


def python_with_numpy():
    """The first python3 on the path is often not the one that the distribution's NumPy is for."""
    probe = (
        "import importlib.util, sys;"
        "sys.exit(sys.version_info < (3, 11) or not importlib.util.find_spec('numpy'))"
    )
    for python in (sys.executable, "/usr/bin/python3", os.environ.get("ANAX_TEST_TORCH", "")):
        if shutil.which(python) and subprocess.call([python, "-c", probe]) == 0:
            return python
    return None


@needs_package
class Python(ScriptTest):
    def test_scripts(self):
        python = python_with_numpy() or self.skipTest("no Python 3.11 or later has NumPy")
        found = list(scripts(for_torch=False))
        self.assertTrue(found)
        for page, script in found:
            with self.subTest(str(page)):
                self.run_script([harness.ANAX, "run", "-n", "2", python], script)


if __name__ == "__main__":
    harness.main()

"""The public headers, the version script and the libraries name the same functions."""

import os
import re
import subprocess
import unittest
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]


def declared(folder="include/anax"):
    headers = "".join(path.read_text() for path in (CHECKOUT / folder).glob("*.h"))
    return set(re.findall(r"^ANAX_API\s[^(;]*?(\w+)\(", headers, re.MULTILINE))


def defined_in(library, *flags):
    command = [os.environ["ANAX_TEST_NM"], "--defined-only", "--extern-only", *flags, library]
    listing = subprocess.check_output(command, text=True)
    # An absolute symbol is the name of a version.
    return set(re.findall(r"^[0-9a-f]+ [^A] (\w+)", listing, re.MULTILINE))


class ExportsTest(unittest.TestCase):
    def test_version_script(self):
        lists = "".join(path.read_text() for path in (CHECKOUT / "cmake/exports/anax").iterdir())
        self.assertIn("anax_allreduce", declared())
        self.assertEqual(set(re.findall(r"^[0-9.]+ (\w+)$", lists, re.MULTILINE)), declared())

    def test_shared_library(self):
        self.assertEqual(defined_in(os.environ["ANAX_TEST_SHARED"], "--dynamic"), declared())

    def test_tools_library(self):
        exported = defined_in(os.environ["ANAX_TEST_TOOLS"], "--dynamic")
        hooks = {"SCOTCH_errorPrint", "SCOTCH_errorPrintW"}  # libscotch leaves them to its user
        self.assertEqual(exported - hooks, declared("include/anax/tools"))

    def test_static_library(self):
        self.assertEqual(defined_in(os.environ["ANAX_TEST_STATIC"]), declared())


if __name__ == "__main__":
    unittest.main(verbosity=2)

"""Runs the anax command for the tests."""

import json
import os
import select
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

ANAX = str(Path(os.environ["ANAX_TEST_BIN"]) / "anax")
PATIENCE = 120  # seconds; only a hang gets this far
SKIPPED = 77

needs_hwloc = unittest.skipUnless(os.environ["ANAX_TEST_HWLOC"] == "1", "built without hwloc")
needs_jansson = unittest.skipUnless(os.environ["ANAX_TEST_JANSSON"] == "1", "built without Jansson")


def environment(settings=None):
    """The caller's environment, with exactly these settings of Anax."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("ANAX_")}
    return {**kept, **(settings or {})}


def with_fault(fault):
    """Settings that preload faults.c."""
    return {
        "TEST_FAULT": fault,
        "LD_PRELOAD": os.environ["ANAX_TEST_FAULTS"],
        "ASAN_OPTIONS": "verify_asan_link_order=0",
    }


class CommandTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def anax(self, *arguments, status=0, env=None, **options):
        """Runs the command in a folder of its own, and checks its exit status."""
        if "input" not in options:
            options["stdin"] = subprocess.DEVNULL
        options.setdefault("stdout", subprocess.PIPE)
        result = subprocess.run(
            [ANAX, *map(str, arguments)],
            env=environment(env),
            cwd=self.folder,
            stderr=subprocess.PIPE,
            text=True,
            timeout=PATIENCE,
            check=False,
            **options,
        )
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def anax_json(self, *arguments, **options):
        return json.loads(self.anax(*arguments, "--json", **options).stdout)

    def start(self, *arguments, **options):
        """Starts the command in the background. Its pipes are unbuffered."""
        for stream in ("stdin", "stdout", "stderr"):
            options.setdefault(stream, subprocess.PIPE)
        process = subprocess.Popen(
            [ANAX, *map(str, arguments)], env=environment(), cwd=self.folder, bufsize=0, **options
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def read_line(self, stream):
        self.assertTrue(select.select([stream], [], [], PATIENCE)[0], "no output came")
        return stream.readline().decode().strip()

    def wait_until(self, condition, what):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            self.assertLess(time.monotonic(), deadline, f"gave up waiting until {what}")
            time.sleep(0.01)


def main():
    result = unittest.main(exit=False, verbosity=2).result
    if not result.wasSuccessful():
        sys.exit(1)
    sys.exit(SKIPPED if len(result.skipped) >= result.testsRun else 0)

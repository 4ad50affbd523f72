"""Finds the interpreter that a test needs, and reports skips as CTest expects."""

import os
import subprocess
import sys
import unittest


def skip(why):
    print(f"skipped: {why}")
    sys.exit(77)


def main():
    """unittest's own would let a skip count as a pass."""
    result = unittest.main(exit=False).result
    if result.wasSuccessful() and result.skipped:
        skip("; ".join(why for _, why in result.skipped))
    sys.exit(not result.wasSuccessful())


def with_torch():
    if os.environ.get("ANAX_TEST_SANITIZE"):
        skip("this test does not run under a sanitizer")
    return os.environ.get("ANAX_TEST_TORCH") or skip("set ANAX_TEST_TORCH=$(scripts/pytorch.sh)")


def restart_with_numpy():
    """The first python3 on the path is often not the one that the distribution's NumPy is for."""
    if os.environ.get("ANAX_TEST_RESTARTED"):
        return
    probe = (
        "import importlib.util, sys;"
        "sys.exit(sys.version_info < (3, 11) or not importlib.util.find_spec('numpy'))"
    )
    for python in (sys.executable, "/usr/bin/python3", os.environ.get("ANAX_TEST_TORCH", "")):
        if os.path.exists(python) and subprocess.call([python, "-c", probe]) == 0:
            os.environ.update(ANAX_TEST_RESTARTED="1", OPENBLAS_NUM_THREADS="1")
            if runtime := os.environ.get("ANAX_TEST_PRELOAD"):
                os.environ.update(
                    LD_PRELOAD=runtime, ASAN_OPTIONS="detect_leaks=0", PYTHONMALLOC="malloc"
                )
            os.execv(python, [python, *sys.argv])
    skip("no Python 3.11 or later with NumPy was found")

"""Runs the probe under launchers for the tests, and reads what it prints."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

ANAX = str(Path(os.environ["ANAX_TEST_BIN"]) / "anax")
PROBE = os.environ["ANAX_TEST_PROBE"]
BED = str(Path(__file__).resolve().parent.parent / "bed" / "bed.py")
SECRET = "correct horse battery staple"
SKIPPED = 77
PATIENCE = 120  # seconds; only a hang gets this far

needs_pmix = unittest.skipUnless(os.environ["ANAX_TEST_PMIX"] == "1", "built without PMIx")
needs_fabric = unittest.skipUnless(os.environ["ANAX_TEST_FABRIC"] == "1", "built without libfabric")


def environment(**settings: object) -> dict[str, str]:
    """The caller's, without any sign of a launcher or setting of Anax but these."""
    dropped = ("ANAX_", "SLURM_", "PMI", "OMPI_COMM_")
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(dropped) or name.startswith(("ANAX_BED", "ANAX_TEST"))
    }
    kept.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1", ANAX_TIMEOUT="60")
    return {**kept, **{name: str(value) for name, value in settings.items()}}


def lines_of(output: str, step: str) -> list[dict[str, str]]:
    lines = [line.split() for line in output.splitlines() if line.startswith(step + " rank=")]
    found = [dict(field.split("=") for field in line[1:]) for line in lines]
    return sorted(found, key=lambda line: int(line["rank"]))


def run_in_bed(hosts: int) -> None:
    """Runs the calling script again, as the first host of a test bed."""
    if "ANAX_BED" not in os.environ:
        bed = [sys.executable, BED, "run", "--hosts", str(hosts), "--"]
        os.execv(sys.executable, [*bed, sys.executable, *sys.argv])


class LaunchTest(unittest.TestCase):
    def program(self, name: str) -> str:
        path = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")
        if not path:
            self.skipTest(f"{name} is not installed")
        return path

    def launch(self, *command: object, fails: bool = False, **settings: object) -> str:
        """Returns all that it printed."""
        result = subprocess.run(
            list(map(str, command)),
            env=environment(**settings),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=PATIENCE,
            check=False,
        )
        self.assertEqual(result.returncode != 0, fails, result.stdout)
        return result.stdout

    def assert_job(
        self, output: str, size: int, times: int = 1, step: str = "join", **fields: object
    ) -> None:
        lines = lines_of(output, step)
        ranks = [int(line["rank"]) for line in lines]
        self.assertEqual(ranks, sorted(list(range(size)) * times), output)
        for name, value in {"size": size, "sum": size * (size + 1) // 2, **fields}.items():
            self.assertEqual({line[name] for line in lines}, {str(value)}, output)

    def assert_refused(self, output: str, advice: str) -> None:
        self.assertIn(advice, output)
        self.assertEqual(lines_of(output, "join"), [])


def main() -> None:
    result = unittest.main(exit=False, verbosity=2).result
    if not result.wasSuccessful():
        sys.exit(1)
    sys.exit(SKIPPED if len(result.skipped) >= result.testsRun else 0)

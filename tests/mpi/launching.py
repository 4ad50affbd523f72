"""Runs MPI programs for the tests."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SKIPPED = 77
ANAX = Path(os.environ["ANAX_TEST_BIN"]) / "anax"
LIBRARIES = ANAX.parents[1] / "lib"

# Root may run the tests, nothing leaves this host, and the ranks may outnumber its cores.
CONFINED = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_mtl": "^ofi,psm,psm2",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "UCX_TLS": "self,sm",
    "ANAX_INTERFACE": "lo",
}


class MpiTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def program(self, name, family):
        if not (LIBRARIES / f"libanax-mpi-{family}.so").exists():
            self.skipTest(f"{family} was not found")
        return Path(os.environ["ANAX_TEST_PROGRAMS"]) / f"mpi_{name}_{family}"

    def execute(self, *command, succeeds=True, **settings):
        kept = {name: value for name, value in os.environ.items() if not name.startswith("ANAX_")}
        result = subprocess.run(
            list(map(str, command)),
            env={**kept, **CONFINED, "ANAX_MPI_REPORT": "1", **settings},
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        if result.returncode == SKIPPED:
            self.skipTest(result.stderr)
        self.assertEqual(result.returncode == 0, succeeds, result.stdout + result.stderr)
        return result

    def preloaded(self, ranks, *program, **options):
        return self.execute(ANAX, "run", "--mpi", "-n", ranks, *program, **options)


def report_of(result):
    """The calls that were served and passed on, by collective."""
    rows = re.findall(r"^anax-mpi: MPI_(\w+) +(\d+) +(\d+)$", result.stderr, re.MULTILINE)
    return {name: (int(served), int(passed)) for name, served, passed in rows}


def main():
    result = unittest.main(verbosity=2, exit=False).result
    sys.exit(1 if not result.wasSuccessful() else SKIPPED if result.skipped else 0)

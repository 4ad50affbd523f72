"""A program that asks PMI for its coordinates gets those that NERSC documents for Cori."""

import os
import shlex
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import ANAX, PATIENCE, CommandTest, environment, main

PROGRAM = os.environ["ANAX_TEST_PROGRAM"]
ON_CORI = {"ANAX_MACHINE": "cori", "ANAX_NODES": "nid0[2305-2311,2313]"}
EXPECTED = [
    "0 c0-1c0s0n1 2305 6 0 0 2306",
    "1 c0-1c0s0n2 2306 6 0 0 2307",
    "2 c0-1c0s0n3 2307 6 0 0 2308",
    "3 c0-1c0s1n0 2308 6 0 1 2309",
    "4 c0-1c0s1n1 2309 6 0 1 2310",
    "5 c0-1c0s1n2 2310 6 0 1 2311",
    "6 c0-1c0s1n3 2311 6 0 1 2313",
    "7 c0-1c0s2n1 2313 6 0 2 2305",
]

unsanitized = unittest.skipIf(os.environ["ANAX_TEST_SANITIZE"], "sanitized code is not installed")


class NodeCoordsTest(CommandTest):
    def call(self, *command, settings=None, status=0):
        result = subprocess.run(
            command,
            env=environment(settings),
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            check=False,
        )
        self.assertEqual(result.returncode, status, result.stderr)
        return result.stdout if status == 0 else result.stderr

    def test_under_anax_run(self):
        output = self.call(ANAX, "run", "-n", "8", PROGRAM, settings=ON_CORI)
        self.assertEqual(sorted(output.splitlines()), EXPECTED)

    def test_rank_from_slurm(self):
        step = {"SLURM_PROCID": "7", "SLURM_STEP_NUM_TASKS": "8"}
        self.assertEqual(self.call(PROGRAM, settings={**ON_CORI, **step}).strip(), EXPECTED[7])

    def test_failures_are_explained(self):
        for settings, message in (
            ({"ANAX_NODES": "c0-1c0s0n1"}, "the NID of rank 0 is unknown"),
            ({**ON_CORI, "ANAX_NODES": "13056"}, "cori has no node '13056'"),
            ({**ON_CORI, "PMI_RANK": "x"}, "PMI_RANK must be a whole number"),
        ):
            self.assertIn(message, self.call(PROGRAM, settings=settings, status=1))

    def check_installed_with_mpi(self, flavour, *launch_options):
        compiler, launcher = f"mpicc.{flavour}", f"mpiexec.{flavour}"
        if not shutil.which(compiler) or not shutil.which(launcher):
            self.skipTest(f"there is no {compiler}")
        prefix = self.folder / "prefix"
        build = os.environ["ANAX_TEST_BUILD"]
        self.call(os.environ["ANAX_TEST_CMAKE"], "--install", build, "--prefix", prefix)
        search = {"PKG_CONFIG_PATH": str(prefix / os.environ["ANAX_TEST_LIBDIR"] / "pkgconfig")}
        flags = shlex.split(
            self.call("pkg-config", "--cflags", "--libs", "anax-pmi", settings=search)
        )
        self.call(compiler, "-DWITH_MPI", Path(__file__).with_name("node_coords.c"), *flags)

        output = self.call(launcher, *launch_options, "-n", "8", "./a.out", settings=ON_CORI)
        self.assertEqual(sorted(output.splitlines()), EXPECTED)
        self.assertIn("c0-1c0s2n1", self.call(prefix / "bin/meshcoords", "2313", settings=ON_CORI))

    @unsanitized
    def test_with_open_mpi(self):
        options = "--allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,vader"
        self.check_installed_with_mpi("openmpi", *options.split())

    @unsanitized
    def test_with_mpich(self):
        self.check_installed_with_mpi("mpich", "-launcher", "fork")


if __name__ == "__main__":
    main()

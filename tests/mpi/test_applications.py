"""Debian's mpi4py and HPC Challenge give the same results with the preload as without."""

import re
import shutil
import subprocess
from pathlib import Path

from launching import LIBRARIES, MpiTest, main, report_of

PYTHON = "/usr/bin/python3"
HPCC_INPUT = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")

SCRIPT = """
from array import array
from mpi4py import MPI
comm = MPI.COMM_WORLD
rank, size = comm.rank, comm.size
sums = array("d", [0] * 5000)
comm.Allreduce(array("d", range(rank, rank + 5000)), sums)
mixed = array("i", [0] * 2 * size)
comm.Alltoall(array("i", range(10 * rank, 10 * rank + 2 * size)), mixed)
half = comm.Split(rank % 2)
seen = [sum(sums), list(mixed), comm.bcast({"from": rank}, root=1), comm.allgather("x" * rank),
        comm.scatter([[i] * i for i in range(size)]), half.allgather(rank), comm.allreduce(rank)]
everything = comm.gather(seen)
if rank == 0:
    print(everything)
"""

# What HPC Challenge reports that is neither a time nor a rate.
HPCC_RESULTS = "Success|HPL_[RAXB]norm[1I]|PTRANS_residual|MPIFFT_maxErr|MPIRandomAccess_Errors"


class ApplicationsTest(MpiTest):
    def setUp(self):
        super().setUp()
        if not (LIBRARIES / "libanax-mpi-openmpi.so").exists():
            self.skipTest("Open MPI was not found")

    def plain(self, ranks, *program):
        return self.execute("mpirun.openmpi", "--oversubscribe", "-n", ranks, *program)

    def test_mpi4py(self):
        probe = [PYTHON, "-c", "import mpi4py"]
        if subprocess.run(probe, capture_output=True, check=False).returncode:
            self.skipTest("python3-mpi4py is not installed")
        served = self.preloaded(3, PYTHON, "-c", SCRIPT)
        self.assertIn("'from': 1", served.stdout)
        self.assertEqual(served.stdout, self.plain(3, PYTHON, "-c", SCRIPT).stdout)
        for name in ("Allreduce", "Alltoall", "Bcast", "Allgatherv", "Scatterv", "Gatherv"):
            self.assertGreater(report_of(served)[name][0], 0, name)

    def hpcc_results(self):
        output = self.folder / "hpccoutf.txt"
        results = dict(re.findall(rf"^({HPCC_RESULTS})=(\S+)$", output.read_text(), re.MULTILINE))
        output.unlink()
        return results

    def test_hpc_challenge(self):
        if not shutil.which("hpcc") or not HPCC_INPUT.exists():
            self.skipTest("hpcc is not installed with its example")
        text = re.sub(r"(?m)^\d+(\s+Ns)$", r"400\1", HPCC_INPUT.read_text())
        (self.folder / "hpccinf.txt").write_text(re.sub(r"(?m)^\d+(\s+Ps)$", r"1\1", text))
        self.plain(2, "hpcc")
        expected = self.hpcc_results()
        self.assertEqual(expected["Success"], "1")
        report = report_of(self.preloaded(2, "hpcc"))
        self.assertEqual(self.hpcc_results(), expected)
        for name in ("Allreduce", "Alltoall", "Bcast", "Barrier"):
            self.assertGreater(report[name][0], 0, name)


if __name__ == "__main__":
    main()

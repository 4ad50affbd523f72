"""Open MPI starts the ranks where the rankfile says, on the hosts of a test bed.

ANAX_TEST_OPEN_MPI names the prefix of another Open MPI to use.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import harness
from harness import needs_jansson
from place_harness import PlaceTest, needs_scotch

BED = Path(__file__).resolve().parents[1] / "bed" / "bed.py"
REPORT = 'echo "$OMPI_COMM_WORLD_RANK $(uname -n) $(grep Cpus_allowed_list /proc/self/status)"'


def usable_cores():
    """How many cores there are, or 0 if this process may not use them all."""
    cpus = os.sched_getaffinity(0)
    siblings = "/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
    return len({Path(siblings.format(c)).read_text() for c in cpus}) * (len(cpus) == os.cpu_count())


@needs_jansson
@needs_scotch
class Launcher(PlaceTest):
    def test_open_mpi_follows_the_rankfile(self):
        prefix = os.environ.get("ANAX_TEST_OPEN_MPI")
        mpirun = f"{prefix}/bin/mpirun" if prefix else shutil.which("mpirun.openmpi")
        if not mpirun:
            self.skipTest("Open MPI is not installed")
        per_node = 2 if usable_cores() >= 2 else 1
        ranks = 4 * per_node
        machine = self.save_machine(
            name="bed",
            groups=2,
            shape={"nodes_per_board": 2},
            cables_per_pair=1,
            host_prefix="host",
            host_digits=1,
        )
        rows = [f"{rank},{rank + ranks // 2},9\n" for rank in range(ranks // 2)]
        job = ("--machine", machine, "--nodes", "all", "--format", "openmpi", "-o", "rankfile")
        matrix = self.save("src,dst,bytes\n" + "".join(rows))
        advice = self.anax("place", *job, "--matrix", matrix).stdout.splitlines()[-1].split()

        hosts = ",".join(f"host{host}:{per_node}" for host in range(4))
        launch = [mpirun, "--allow-run-as-root", "-H", hosts, *advice[1:-1], "sh", "-c", REPORT]
        result = subprocess.run(
            [sys.executable, BED, "run", "--hosts", "4", "--", *launch],
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=harness.PATIENCE,
            check=False,
        )
        if result.returncode == harness.SKIPPED:
            self.skipTest("this machine does not allow a test bed")
        self.assertEqual(result.returncode, 0, result.stderr)

        started = sorted(line.split() for line in result.stdout.splitlines())
        said = re.findall(r"rank (\d)=(\w+) slot=(\d)", self.read("rankfile"))
        self.assertEqual([line[:2] for line in started], [[rank, host] for rank, host, _ in said])
        bindings = {(slot, line[-1]) for (_, _, slot), line in zip(said, started)}
        self.assertEqual((len(bindings), len({cpus for _, cpus in bindings})), (per_node, per_node))
        groups = [int(line[1][-1]) // 2 for line in started]
        self.assertEqual(groups[: ranks // 2], groups[ranks // 2 :])


if __name__ == "__main__":
    harness.main()

"""Starting on one host, under real launchers and under the variables of others.

ANAX_TEST_OPEN_MPI names the prefix of another Open MPI to use.
"""

import os
import socket
import subprocess
from pathlib import Path

import launching
from launching import ANAX, PROBE, SECRET, lines_of, needs_pmix


def network_sockets(pid):
    own = {os.readlink(link) for link in Path(f"/proc/{pid}/fd").iterdir()}
    tables = [Path(f"/proc/{pid}/net/{name}") for name in ("tcp", "tcp6", "udp", "udp6")]
    rows = [row for table in tables if table.exists() for row in table.read_text().splitlines()]
    return [row for row in rows if f"socket:[{row.split()[9]}]" in own]


class Launchers(launching.LaunchTest):
    def open_mpi(self, ranks):
        prefix = os.environ.get("ANAX_TEST_OPEN_MPI")
        self.mpi = f"load={prefix}/lib/libmpi.so" if prefix else "load=libmpi.so.40"
        mpirun = f"{prefix}/bin/mpirun" if prefix else self.program("mpirun.openmpi")
        return [mpirun, "--oversubscribe", "--bind-to", "none", "-n", ranks]

    def free_root(self):
        holder = socket.socket()
        self.addCleanup(holder.close)
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{holder.getsockname()[1]}"

    def start(self, *command, **settings):
        process = subprocess.Popen(
            command,
            env=launching.environment(**settings),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def test_anax_run_uses_no_network_and_shows_no_secret(self):
        job = self.start(ANAX, "run", "-n", "4", PROBE, "join", "split", "hold", ANAX_LOG="debug")
        output = ""
        while len(lines_of(output, "split")) < 4:
            line = job.stdout.readline()
            self.assertTrue(line, output)
            output += line
        self.assert_job(output, 4, pmix=0)
        rank = int(lines_of(output, "join")[0]["pid"])
        variables = Path(f"/proc/{rank}/environ").read_text().split("\0")
        (ticket,) = (entry[9:] for entry in variables if entry.startswith("ANAX_JOB="))
        secret = ticket[88:152]
        self.assertGreater(len(set(secret)), 8)
        keeper = int(Path(f"/proc/{rank}/stat").read_text().split()[3])
        for pid in (job.pid, keeper, rank):
            self.assertEqual(network_sockets(pid), [])
            self.assertNotIn(secret, Path(f"/proc/{pid}/cmdline").read_text())
        self.assertNotIn(secret[:16], output + job.communicate()[0])
        self.assertEqual(job.returncode, 0)

    def test_a_secret_given_by_hand_is_in_no_log_or_error(self):
        job = {"ANAX_ROOT": self.free_root(), "ANAX_SIZE": 2, "ANAX_LOG": "debug"}
        root = self.start(PROBE, "join", ANAX_RANK=0, ANAX_SECRET=SECRET, **job)
        wrong = self.launch(PROBE, "join", fails=True, ANAX_RANK=1, ANAX_SECRET=SECRET + "s", **job)
        self.assert_refused(wrong, "does not know this secret")
        output = self.launch(PROBE, "join", ANAX_RANK=1, ANAX_SECRET=SECRET, **job)
        output += root.communicate()[0]
        self.assert_job(output, 2)
        self.assertIn("turned away", output)
        self.assertNotIn("horse", wrong + output + self.launch(ANAX, "info", ANAX_SECRET=SECRET))

    @needs_pmix
    def test_open_mpi_starts_a_program_that_has_no_mpi(self):
        output = self.launch(*self.open_mpi(3), PROBE, "join", "join", "join")
        self.assert_job(output, 3, times=3, hosts=1, pmix=1)

    @needs_pmix
    def test_mpi_init_may_come_before_or_after(self):
        mpirun = self.open_mpi(2)
        for steps in ("init join barrier finalize", "join join init barrier join finalize"):
            output = self.launch(*mpirun, PROBE, self.mpi, *steps.split())
            self.assert_job(output, 2, times=steps.count("join"))

    @needs_pmix
    def test_a_rank_that_never_joins_ends_the_wait(self):
        script = '[ $PMIX_RANK = 0 ] || exec sleep 100; exec "$0" join'
        mpirun = [*self.open_mpi(2), "--mca", "odls_base_sigkill_timeout", 0]
        output = self.launch(*mpirun, "sh", "-c", script, PROBE, fails=True, ANAX_TIMEOUT=0.2)
        self.assert_refused(output, "not all 2 ranks called")

    @needs_pmix
    def test_the_command_knows_a_launcher(self):
        output = self.launch(*self.open_mpi(3), ANAX, "bench", "barrier", "--iters", 5)
        self.assertEqual(output.count("barrier, 3 ranks"), 1, output)
        output = self.launch(ANAX, "tune", fails=True, SLURM_STEP_NUM_TASKS=2, SLURM_PROCID=0)
        self.assertRegex(output, "without a launcher|Jansson")

    def test_hydra_needs_a_root_and_a_secret(self):
        hydra = [self.program("mpiexec.hydra"), "-n", 3, PROBE, "join"]
        self.assert_refused(self.launch(*hydra, fails=True), "set ANAX_ROOT")
        output = self.launch(*hydra, ANAX_ROOT=self.free_root(), ANAX_SECRET=SECRET)
        self.assert_job(output, 3, pmix=0)

    def test_several_tasks_are_never_jobs_of_one_rank(self):
        torch = {"RANK": 1, "WORLD_SIZE": 2}
        for variables in (
            {"SLURM_STEP_NUM_TASKS": 2, "SLURM_PROCID": 1},
            {"SLURM_STEP_NUM_TASKS": "two", "ANAX_SECRET": SECRET},
            {"PMI_SIZE": 2},
            {"PMI_SIZE": 2, "SLURM_STEP_NUM_TASKS": 1},
            {"OMPI_COMM_WORLD_SIZE": 2},
            {"PMIX_NAMESPACE": "gone", "PMIX_RANK": 1, "PMIX_SYSTEM_TMPDIR": os.devnull},
            {"MASTER_ADDR": "localhost", **torch},
            {"TORCHELASTIC_RUN_ID": "x", "PMIX_NAMESPACE": "outer", **torch},
        ):
            with self.subTest(variables):
                self.assertNotIn("join", self.launch(PROBE, "join", fails=True, **variables))

    def test_a_shell_in_an_allocation_is_no_rank(self):
        step = {"SLURM_STEP_NUM_TASKS": 1, "SLURM_PROCID": 0, "PMIX_NAMESPACE": "slurm.pmix.7.0"}
        self.assert_job(self.launch(PROBE, "join", SLURM_NTASKS=8, **step), 1, pmix=0)
        self.assertIn("2 ranks", self.launch(ANAX, "bench", "barrier", "--iters", 5, **step))


if __name__ == "__main__":
    launching.main()

"""Starting under a real Slurm of one node. It runs in a test bed, and ends with it."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import launching
from launching import ANAX, PROBE, SECRET, needs_pmix

HOME = Path("/run/slurm")  # the bed has a /run of its own
PATH = os.environ["PATH"] + ":/usr/sbin"
NEEDED = ("munged", "slurmctld", "slurmd", "srun", "sinfo", "salloc")

CONFIGURATION = f"""
ClusterName=anax
SlurmctldHost=host0(127.0.0.1)
SlurmUser=root
AuthInfo=socket={HOME}/munge.socket
StateSaveLocation={HOME}
SlurmdSpoolDir={HOME}/spool
SlurmctldPidFile={HOME}/slurmctld.pid
SlurmdPidFile={HOME}/slurmd.pid
TmpFS={HOME}
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/pgid
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName=host0 NodeAddr=127.0.0.1 CPUs=16
PartitionName=all Nodes=host0 Default=YES
"""


def start_slurm():
    (HOME / "spool").mkdir(parents=True)
    os.chmod("/run", 0o755)
    (HOME / "slurm.conf").write_text(CONFIGURATION)
    (HOME / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")  # unused, but not searched for
    (HOME / "munge.key").touch(0o600)
    (HOME / "munge.key").write_bytes(os.urandom(128))
    environment = launching.environment(SLURM_CONF=HOME / "slurm.conf", PATH=PATH)
    log = (HOME / "log").open("w")

    def start(*command):
        return subprocess.Popen(command, env=environment, stdout=log, stderr=log)

    def wait_until(condition):
        deadline = time.monotonic() + 30
        while not condition():
            if time.monotonic() > deadline:
                sys.exit("Slurm did not come up:\n" + (HOME / "log").read_text())
            time.sleep(0.05)

    def is_idle():
        asked = ["sinfo", "--noheader", "--format=%T"]
        result = subprocess.run(asked, env=environment, capture_output=True, check=False)
        return result.stdout.strip() == b"idle"

    files = [f"--{name}-file={HOME}/munge.{name}" for name in ("key", "pid", "seed")]
    daemons = [start("munged", "--foreground", f"--socket={HOME}/munge.socket", *files)]
    wait_until((HOME / "munge.socket").exists)
    daemons += [start("slurmctld", "-D", "-i"), start("slurmd", "-D")]
    wait_until(is_idle)
    return daemons


class Slurm(launching.LaunchTest):
    def slurm(self, *command, **options):
        return self.launch(*command, SLURM_CONF=HOME / "slurm.conf", **options)

    @needs_pmix
    def test_pmix(self):
        if "pmix" not in self.slurm("srun", "--mpi=list"):
            self.skipTest("this Slurm lacks PMIx")
        output = self.slurm("srun", "--mpi=pmix", "-n", 4, PROBE, "join", "join")
        self.assert_job(output, 4, times=2, hosts=1, pmix=1)
        output = self.slurm("srun", "--mpi=pmix", "-n", 3, ANAX, "bench", "barrier", "--iters", 5)
        self.assertEqual(output.count("barrier, 3 ranks"), 1, output)

    def test_plain_srun_needs_a_secret(self):
        for mpi in ("--mpi=none", "--mpi=pmi2"):
            srun = ["srun", mpi, "-n", 3, PROBE, "join", "join"]
            self.assert_refused(self.slurm(*srun, fails=True), "srun --mpi=pmix")
            self.assert_job(self.slurm(*srun, ANAX_SECRET=SECRET), 3, times=2, pmix=0)

    def test_steps_with_one_secret_stay_apart(self):
        script = 'for i in 1 2 3; do srun --overlap -n 2 "$0" join & done; wait'
        output = self.slurm("salloc", "-n", 6, "sh", "-c", script, PROBE, ANAX_SECRET=SECRET)
        self.assert_job(output, 2, times=3)

    def test_one_task_may_be_alone_or_a_launcher(self):
        self.assert_job(self.slurm("srun", "-n", 1, PROBE, "join"), 1)
        self.assert_job(self.slurm("srun", "-n", 1, ANAX, "run", "-n", 3, PROBE, "join"), 3)


if __name__ == "__main__":
    missing = [name for name in NEEDED if not shutil.which(name, path=PATH)]
    if missing or Path("/proc/self/setgroups").read_text().strip() == "deny" or os.geteuid() != 0:
        print(f"skipped: Slurm needs root, and these programs: {', '.join(NEEDED)}")
        sys.exit(launching.SKIPPED)
    launching.run_in_bed(hosts=1)
    running = start_slurm()
    launching.main()

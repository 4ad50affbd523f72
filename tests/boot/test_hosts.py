"""Starting across the hosts of a test bed.

ANAX_TEST_OPEN_MPI names the prefix of another Open MPI to use, and ANAX_TEST_TORCHRUN a torchrun.
"""

import os
import sys
from pathlib import Path

import launching
from launching import BED, PROBE, SECRET, lines_of, needs_fabric, needs_pmix

PLACE = (0, 0, 1, 2)
IPV4 = [f"10.77.0.{host + 1}" for host in PLACE]
IPV6 = [f"fd77::{host + 1}" for host in PLACE]
ON = (sys.executable, BED, "on")


class Hosts(launching.LaunchTest):
    def ranks(self, prelude, *steps, **settings):
        """Each rank runs the shell's `prelude` first, with a view of the files that is its own."""
        start = [sys.executable, BED, "start", "--place", ",".join(map(str, PLACE)), "--"]
        return self.launch(*start, "sh", "-c", f'{prelude}\nexec "$@"', "-", *steps, **settings)

    def assert_addresses(self, output, expected, step="address"):
        self.assertEqual([line["address"] for line in lines_of(output, step)], expected, output)

    def name_root(self, *meanings):
        """Gives each host its own idea of what the name "root" stands for."""
        for host, addresses in enumerate(meanings):
            Path(f"/run/names-host{host}").write_text("".join(f"{a} root\n" for a in addresses))
        return "mount --bind /run/names-$(uname -n) /etc/hosts; export ANAX_ROOT=root:29400"

    def need_ipv6(self):
        if not Path("/proc/net/if_inet6").exists():
            self.skipTest("this machine has no IPv6")

    def test_a_name_that_is_loopback_on_its_own_host(self):
        prelude = self.name_root(["127.0.1.1"], IPV4[:1], IPV4[:1])
        self.assert_addresses(self.ranks(prelude, PROBE, "address"), IPV4)

    def test_ipv6_alone(self):
        self.need_ipv6()
        self.assert_addresses(self.ranks("ANAX_ROOT=[fd77::1]:29400", PROBE, "address"), IPV6)

    def test_ranks_that_come_by_different_families_agree_on_one(self):
        self.need_ipv6()
        prelude = self.name_root(["::1"], IPV6[:1], IPV4[:1])
        self.assert_addresses(self.ranks(prelude, PROBE, "address"), IPV4)
        one_lacks_ipv4 = prelude + "; [ $ANAX_RANK != 2 ] || export ANAX_INTERFACE=fd77::2"
        self.assert_addresses(self.ranks(one_lacks_ipv4, PROBE, "address"), IPV6)

    @needs_fabric
    def test_an_id_and_a_split_on_a_chosen_interface(self):
        output = self.ranks("", PROBE, "id=/run/first-id", "split")
        self.assert_job(output, 4, step="id", hosts=3)
        self.assert_job(output, 2, times=2, step="split", hosts=2)
        self.assert_addresses(output, IPV4, "id")

        for host in set(PLACE):
            add = ["address", "add", f"10.78.0.{host + 1}/24", "dev", "eth0", "label", "eth0:b"]
            self.launch(*ON, host, "--", self.program("ip"), *add)
        output = self.ranks("", PROBE, "join", "split", ANAX_INTERFACE="ib0,eth0:b")
        self.assert_addresses(output, [a.replace("77", "78") for a in IPV4], "join")
        self.assertEqual({line["address"][:6] for line in lines_of(output, "split")}, {"10.78."})

    @needs_fabric
    def test_the_variables_of_plain_srun_lead_to_the_first_node(self):
        prelude = "export SLURM_PROCID=$ANAX_RANK; unset ANAX_RANK ANAX_SIZE ANAX_ROOT"
        step = {"SLURM_STEP_NUM_TASKS": 4, "SLURM_STEP_NUM_NODES": 3, "SLURM_JOB_ID": 7}
        for nodes in ("host[0-2]", "host[0,2],host1", "host0,host[1-2]"):
            output = self.ranks(prelude, PROBE, "join", SLURM_STEP_NODELIST=nodes, **step)
            self.assert_job(output, 4, hosts=3)

    @needs_fabric
    @needs_pmix
    def test_open_mpi_across_hosts(self):
        prefix = os.environ.get("ANAX_TEST_OPEN_MPI")
        mpirun = f"{prefix}/bin/mpirun" if prefix else self.program("mpirun.openmpi")
        hosts = ["-H", "host0:2,host1:1,host2:1", "--bind-to", "none", "-n", 4]
        if prefix:  # or only the other hosts get its libfabric
            hosts += ["-x", f"LD_LIBRARY_PATH={prefix}/lib"]
        output = self.launch(mpirun, *hosts, PROBE, "join", "join")
        self.assert_job(output, 4, times=2, hosts=3, pmix=1)

    def test_torchrun_needs_a_secret(self):
        torchrun = os.environ.get("ANAX_TEST_TORCHRUN") or self.program("torchrun")
        command = [torchrun, "--standalone", "--nproc-per-node=2", "--no-python", PROBE, "join"]
        self.assert_refused(self.launch(*command, fails=True), "set ANAX_SECRET")
        self.assert_job(self.launch(*command, ANAX_SECRET=SECRET), 2)

    def test_a_root_that_is_cut_off_is_named_with_its_address(self):
        self.program("nft")
        self.launch(sys.executable, BED, "cut", 1)
        self.addCleanup(self.launch, sys.executable, BED, "heal")
        job = {"ANAX_RANK": 1, "ANAX_SIZE": 2, "ANAX_ROOT": "host0:29400", "ANAX_SECRET": SECRET}
        output = self.launch(*ON, 1, PROBE, "join", fails=True, ANAX_TIMEOUT=0.3, **job)
        self.assert_refused(output, "at 10.77.0.1:29400, it did not answer in time")


if __name__ == "__main__":
    launching.run_in_bed(hosts=3)
    launching.main()

"""The torch.distributed backend against Gloo, under torchrun on loopback and in a test bed."""

import os
import re
import socket
import subprocess
import sys
import unittest
from pathlib import Path

import interpreters

PYTHON = interpreters.with_torch()
RANKS = str(Path(__file__).with_name("torch_ranks.py"))
LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo", "ANAX_INTERFACE": "lo", "OMP_NUM_THREADS": "1"}


def torchrun(ranks, *arguments):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [PYTHON, "-m", "torch.distributed.run", f"--nproc-per-node={ranks}"]
    command += ["--master-addr=127.0.0.1", f"--master-port={port}", "--local-addr=127.0.0.1"]
    command += [RANKS, *arguments]
    done = subprocess.run(
        command, env=os.environ | LOOPBACK, capture_output=True, text=True, check=False
    )
    print(done.stdout, flush=True)
    return done


class TwoRanks(unittest.TestCase):
    def test_that_exit_without_destroying_the_group(self):
        done = torchrun(2)
        self.assertEqual((done.returncode, done.stdout.count(": done")), (0, 2), done.stderr)


class ThreeRanks(unittest.TestCase):
    def test_of_which_one_is_killed(self):
        done = torchrun(3, "--kill")
        told = re.findall(r"rank (\d): told: .*rank 1 ", done.stdout)
        self.assertEqual((done.stdout.count(": done"), sorted(told)), (3, ["0", "2"]), done.stderr)


class TwoHosts(unittest.TestCase):
    def test_under_torchrun(self):
        bed = [sys.executable, Path(__file__).parents[1] / "bed/bed.py", "run", "--place", "0,1"]
        agent = (
            'node=$ANAX_RANK; unset ANAX_RANK ANAX_SIZE ANAX_ROOT ANAX_SECRET; exec "$0" -m '
            'torch.distributed.run --nnodes=2 --node-rank=$node --master-addr=host0 "$1" --brief'
        )
        command = [*bed, "--", "sh", "-c", agent, PYTHON, RANKS]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode == 77:
            self.skipTest(done.stderr)
        self.assertEqual((done.returncode, done.stdout.count(": done")), (0, 2), done.stderr)


if __name__ == "__main__":
    interpreters.main()

"""The test bed does what the tests that use it rely on."""

import fcntl
import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BED = [sys.executable, str(Path(__file__).with_name("bed.py"))]

# Whether host 1 answers: its kernel refuses a connection to a closed port, unless it is cut off.
KNOCK = """
import os, socket, subprocess, sys
def bed(*arguments):
    subprocess.run([sys.executable, os.environ["ANAX_BED"], *arguments], check=True)
def knock(seconds):
    try:
        socket.create_connection(("host1", 9), seconds)
    except ConnectionRefusedError:
        print("answers", flush=True)
    except socket.timeout:
        print("silent", flush=True)
knock(20); bed("cut", "1"); knock(0.2); bed("heal"); knock(20); bed("traffic")
"""


def run(*arguments):
    return subprocess.run(
        [*BED, "run", *arguments], capture_output=True, text=True, timeout=60, check=False
    )


class Bed(unittest.TestCase):
    def test_ranks_start_where_they_are_placed_and_a_failure_is_passed_on(self):
        script = "echo $ANAX_RANK $ANAX_SIZE $ANAX_ROOT $(uname -n); exit $((ANAX_RANK / 2 * 5))"
        done = run("--place", "1,0,1", "--", "sh", "-c", script)
        lines = [f"{rank} 3 10.77.0.2:29400 host{host}" for rank, host in enumerate((1, 0, 1))]
        self.assertEqual((sorted(done.stdout.splitlines()), done.returncode), (lines, 5))

    def test_a_cut_is_silent_until_it_heals(self):
        done = run("--groups", "2", "--group-rate", "1mbit", "--", sys.executable, "-c", KNOCK)
        if done.returncode == 77 or "nft" in done.stderr:
            self.skipTest(done.stderr)
        *knocks, traffic = done.stdout.splitlines()
        self.assertEqual(knocks, ["answers", "silent", "answers"])
        self.assertTrue(all(sent > 0 for sent in json.loads(traffic)["groups"]))

    def test_nothing_outlives_a_bed_that_is_killed(self):
        with tempfile.TemporaryFile() as held:
            fcntl.flock(held, fcntl.LOCK_EX)
            path = f"/proc/self/fd/{held.fileno()}"
            command = [*BED, "run", "--", "sh", "-c", "setsid sleep 1000 & echo ready; wait"]
            watcher = open(path, "rb")  # noqa: SIM115
            bed = subprocess.Popen(command, stdout=subprocess.PIPE, pass_fds=[held.fileno()])
        with bed, watcher:
            self.assertEqual(bed.stdout.readline(), b"ready\n")
            self.assertRaises(OSError, fcntl.flock, watcher, fcntl.LOCK_EX | fcntl.LOCK_NB)
            bed.kill()
            fcntl.flock(watcher, fcntl.LOCK_EX)  # once every process in it has ended


if __name__ == "__main__":
    if (trial := run("--", "true")).returncode == 77:
        print(trial.stderr)
        sys.exit(77)
    unittest.main()

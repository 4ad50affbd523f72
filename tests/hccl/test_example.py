"""The Send/Receive operator of examples/hccl_p2p delivers each even rank's id."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import unittest

PROGRAM = os.environ["ANAX_TEST_PROGRAM"]


def start(*arguments, **settings):
    env = os.environ | settings
    return subprocess.Popen([PROGRAM, *arguments], env=env, stdout=subprocess.PIPE, text=True)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


class ExampleTest(unittest.TestCase):
    def assert_delivers(self, ranks, *processes):
        lines = []
        for process in processes:
            self.addCleanup(process.kill)
        for process in processes:
            lines += process.communicate(timeout=100)[0].splitlines()
            self.assertEqual(process.returncode, 0)
        expected = [f"rank {rank} received {rank - 1}" for rank in range(1, ranks, 2)]
        self.assertEqual(sorted(lines), expected)

    def test_eight_devices_in_eight_threads(self):
        self.assert_delivers(8, start())

    def test_in_pieces_and_in_strict_mode(self):
        self.assert_delivers(8, start(HCCL_BUFFSIZE="1", ANAX_HCCL_STRICT="A2"))

    def run_table(self, **settings):
        port = free_port()
        devices = [{"device_id": "0", "rank_id": str(rank), "host_port": port} for rank in (0, 1)]
        servers = [
            {"server_id": device["rank_id"], "host_ip": "127.0.0.1", "device": [device]}
            for device in devices
        ]
        with tempfile.NamedTemporaryFile("w") as table:
            json.dump({"status": "completed", "version": "1.2", "server_list": servers}, table)
            table.flush()
            settings["HCCL_IF_BASE_PORT"] = port
            self.assert_delivers(2, *(start(table.name, rank, **settings) for rank in "10"))

    def test_processes_from_a_rank_table(self):
        self.run_table()

    def test_processes_that_meet_at_the_tables_address(self):
        self.run_table(ANAX_SECRET=os.urandom(16).hex())

    @unittest.skipUnless(os.environ["ANAX_TEST_FABRIC"] == "1", "this needs libfabric")
    def test_processes_that_share_no_memory(self):
        self.run_table(
            ANAX_FABRIC="split=1",
            HCCL_BUFFSIZE="1",
            ANAX_HCCL_STRICT="A3",
            LSAN_OPTIONS="detect_leaks=0",  # libfabric leaves blocks of its own at exit
        )


if __name__ == "__main__":
    if os.environ["ANAX_TEST_JANSSON"] != "1":
        print("kernel descriptions need Jansson")
        sys.exit(77)
    unittest.main(verbosity=2)

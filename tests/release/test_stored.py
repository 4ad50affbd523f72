"""Files that a release wrote still open, whole. Those in stored/ are never written again."""

import json
import os
import platform
import subprocess
import tempfile
import unittest
from pathlib import Path

ANAX = Path(os.environ["ANAX_TEST_BIN"]) / "anax"
STORED = Path(__file__).resolve().parent / "stored"


class FirstReleaseTest(unittest.TestCase):
    stored = STORED / "0.1"

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def anax(self, *arguments, **settings):
        kept = {name: value for name, value in os.environ.items() if not name.startswith("ANAX_")}
        result = subprocess.run(
            [ANAX, *map(str, arguments)],
            env={**kept, "ANAX_PACKAGES": self.folder, **settings},
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def json(self, *arguments, **settings):
        return json.loads(self.anax(*arguments, "--json", **settings))

    def assert_recording(self, name, totals, traffic):
        report = self.json("check", self.stored / name)
        self.assertEqual({key: report[key] for key in totals}, totals)
        self.anax("run", "--from", self.stored / name, "--traffic", self.folder / "traffic.csv")
        self.assertEqual((self.folder / "traffic.csv").read_text().split()[1:], traffic)

    def test_recording_of_channels_and_streams(self):
        totals = {"ranks": 2, "streams": 3, "tasks": 54}
        self.assert_recording("p2p.anax", totals, ["0,1,786461"])

    def test_recording_and_journals_of_collectives(self):
        totals = {"ranks": 3, "tasks": 180, "results": 10, "largest_bytes": 400012}
        traffic = [f"{a},{b},400016" for a in range(3) for b in range(3) if a != b]
        for name in "broadcast.anax", "journals":
            with self.subTest(name):
                self.assert_recording(name, totals, traffic)

    def test_tuning_file(self):
        sizes = "-b", "1K", "-e", "2K"
        rows = self.json(
            "bench", "allreduce", "-n", 2, *sizes, ANAX_TUNING=self.stored / "tuning.json"
        )
        self.assertEqual([row["algorithm"] for row in rows], ["ring", "halving_doubling"])

    def test_machine_file(self):
        machine = self.json("topo", "show", "--machine", self.stored / "machine.json")
        self.assertEqual([machine[key] for key in ("groups", "routers", "nodes")], [4, 128, 512])
        self.assertEqual(machine["cables_per_pair"], 8)
        types = {(kind["type"], kind["cores"], kind["nodes"]) for kind in machine["node_types"]}
        self.assertEqual(types, {("cpu", 128, 128), ("gpu", 64, 384)})
        written = json.loads((self.stored / "machine.json").read_text())
        for name, parameter in written["parameters"].items():
            self.assertLessEqual(parameter.items(), machine["parameters"][name].items())

    @unittest.skipUnless(os.environ["ANAX_TEST_ARCHIVE"] == "1", "built without libarchive")
    @unittest.skipUnless(platform.machine() == "x86_64", "the package is for x86-64")
    def test_package_and_the_code_that_was_compiled_for_it(self):
        self.anax("op", "install", self.stored / "chain.run")
        self.anax("op", "trust", "chain", "--key", self.stored / "signer.pub")
        (row,) = self.json("bench", "broadcast", "--algo", "chain", "-n", 2, "-b", "1K", "-e", "1K")
        self.assertEqual((row["algorithm"], row["wrong"]), ("chain", 0))


if __name__ == "__main__":
    if os.environ["ANAX_TEST_JANSSON"] != "1":
        print("built without Jansson")
        raise SystemExit(77)
    unittest.main(verbosity=2)

"""anax sim, as a user calls it."""

import json
import os
import re
import unittest
from xml.dom import minidom

from harness import ANAX, CommandTest, main, needs_jansson

TWO_GROUPS = ("--machine", "lumi-g", "--nodes", "nid[005000-005003,005124-005127]")
RING = ("allreduce", *TWO_GROUPS, "--bytes", "8M", "--algo", "ring")
TIMES = """collective,algorithm,nodes,bytes,median_us
allreduce,ring,8,64,140.5
allreduce,ring,8,1048576,2000
allgather,bruck,4,4096,24
"""


@needs_jansson
class Sim(CommandTest):
    def sim(self, *arguments):
        return self.anax_json("sim", *arguments)

    def assert_refused(self, message, *arguments, status=1):
        self.assertIn(message, self.anax("sim", *arguments, status=status).stderr)

    def test_a_ring_crosses_between_two_groups_twice(self):
        result = self.sim(*RING)
        self.assertEqual(result["global_bytes"], 2 * 14 << 20)
        self.assertEqual((result["ranks"], result["groups"]), (8, 2))
        causes = sum(result["time_us_by_parameter"].values())
        self.assertAlmostEqual(causes / result["time_us"], 1, places=3)
        self.assertIn("cabling", result["assumed"])
        self.assertEqual(self.sim(*RING, "--ranks-per-node", 3)["ranks"], 24)

    def test_nodes_come_from_a_file_or_from_slurm(self):
        (self.folder / "hosts").write_text("nid[005000-005003]\nnid[005124-005127]\n")
        squeue = self.folder / "squeue"
        squeue.write_text(f'#!/bin/sh\n[ "$3" = 77 ] && echo "{TWO_GROUPS[3]}"\n')
        squeue.chmod(0o755)
        slurm = {"PATH": f"{self.folder}:{os.environ['PATH']}"}
        for nodes in (("--nodes", "hosts"), ("-j", 77)):
            result = self.anax_json("sim", *RING[:3], *nodes, *RING[5:], env=slurm)
            self.assertEqual(result, self.sim(*RING))
        service = ("--machine", "cori", "--nodes", "1-12", "--bytes", 8)
        self.assert_refused("which is a service node", "allreduce", *service)

    def test_a_loaded_algorithm_is_played(self):
        own = ("--load", os.environ["ANAX_TEST_FLAWED"], "--algo", "sound")
        result = self.sim("allreduce", *TWO_GROUPS, "--bytes", "1K", *own)
        self.assertEqual(result["algorithm"], "sound")
        self.assertGreaterEqual(result["global_bytes"], 2 * 1024)

    def test_placing_a_ring_halves_its_time_on_slow_links(self):
        nodes = ("--machine", "lumi-g", "--nodes", "nid005000,nid005124,nid005001,nid005125")
        slow = ("--slow-link", "g0:g1:0.001", "--routing", "minimal")  # to 500 bytes a microsecond
        result = self.sim("--pattern", "ring", "--bytes", 10**8, *nodes, *slow, "--place")
        self.assertAlmostEqual(result["time_us"] / 2e5, 1, places=3)
        self.assertAlmostEqual(result["launch_order"]["time_us"] / 4e5, 1, places=3)

    def test_a_v_collective_moves_the_whole_vector(self):
        for name in ("alltoallv", "allgatherv"):
            result = self.sim(name, *TWO_GROUPS, "--bytes", "1M", "--algo", "pairwise")
            self.assertEqual(result["network_bytes"], 7 << 20)

    def test_a_size_that_is_rounded_up_is_reported(self):
        case = ("sim", "allgather", *TWO_GROUPS, "--bytes")
        self.assertIn("31 B is rounded up", self.anax(*case, 31).stderr)
        self.assertNotIn("rounded", self.anax(*case, 32).stderr)

    def test_slow_links_become_the_bottleneck(self):
        slow = (*RING, "--slow-link", "g0:g1:0.001")
        text = self.anax("sim", *slow, "--routing", "minimal").stdout
        self.assertRegex(text, "bottleneck +global links\nbusiest +the links from group [01] to")
        self.assertIn("rests on assumed figures", text)
        self.assertLess(self.sim(*slow)["time_us"], 1.1 * self.sim(*RING)["time_us"])

    def test_comparison_and_plot(self):
        arguments = ("--bytes", "1M,1K:16K", "--algo", "ALL", "--plot", "p.svg")
        rows = self.sim("allgather", *TWO_GROUPS, *arguments)
        self.assertEqual(list({row["bytes"]: 0 for row in rows}), [1024, 4096, 16384, 1 << 20])
        self.assertEqual(min(row["vs_best"] for row in rows), 1)
        plot = minidom.parse(str(self.folder / "p.svg"))
        self.assertEqual(len(plot.getElementsByTagName("circle")), len(rows))
        self.assertRegex(plot.toxml(), "Assumed: rank1_latency, .*the cabling")

    def test_picture_and_timeline(self):
        result = self.sim(*RING, "--draw", "load.svg", "--timeline", "t.json")
        self.assertIn("B/s", minidom.parse(str(self.folder / "load.svg")).toxml())
        events = json.loads((self.folder / "t.json").read_text())["traceEvents"]
        end = max(event["ts"] + event["dur"] for event in events if event["ph"] == "X")
        self.assertAlmostEqual(end / result["time_us"], 1, places=3)

    def test_an_order_is_set_against_launch_order(self):
        (self.folder / "order").write_text("0,2,4,6\n1,3,5,7\n")
        result = self.sim("--pattern", "ring", "--bytes", "1M", *TWO_GROUPS, "--order", "order")
        self.assertEqual(result["launch_order"]["global_bytes"], 2 << 20)
        self.assertEqual(result["global_bytes"], 8 << 20)

    def test_a_real_run_is_played_on_another_machine(self):
        bench = ("bench", "allreduce", "-b", "64K", "-e", "64K", "--iters", 3, "--algo", "ring")
        self.anax("run", "-n", 2, "--record", "run", ANAX, *bench)
        pair = ("run", "--machine", "lumi-g", "--nodes")
        apart = self.sim(*pair, "nid005000,nid005124")
        self.assertGreater(apart["global_bytes"], 3 * 2 * 65536)
        self.assertEqual(self.sim(*pair, "nid005000", "--ranks-per-node", 2)["network_bytes"], 0)
        self.assert_refused("has 2 ranks, but the nodes take only 1", *pair, "nid005000")

    @unittest.skipIf(os.environ.get("ANAX_TEST_SANITIZE"), "a sanitizer needs more memory itself")
    def test_what_would_not_fit_is_refused_with_an_estimate(self):
        case = ("alltoall", "--machine", "cori", "--nodes", "all", "--algo", "pairwise")
        message = self.anax("sim", *case, "--bytes", "1G", "--memory-limit", "4G", status=1).stderr
        self.assertRegex(message, r"would need about \d\d+\.\d GiB of memory")
        long = ("--machine", "lumi-g", "--nodes", "nid[005000-005127]", "--bytes", "256G")
        case = ("allreduce", *long, "--algo", "dragonfly", "--memory-limit", "100M")
        self.assert_refused("would need about", *case)

    @unittest.skipIf(os.environ.get("ANAX_TEST_SANITIZE"), "a sanitizer needs more memory itself")
    def test_the_estimate_counts_the_messages_that_travel_at_once(self):
        def estimate(*options):
            case = ("alltoall", "--machine", "lumi-g", "--nodes", "nid[005000-005499]")
            case += ("--bytes", "4M", "--memory-limit", "20M", *options)
            return float(re.search(r"about (\S+) MiB", self.anax("sim", *case, status=1).stderr)[1])

        all_at_once = estimate("--algo", "direct")
        self.assertGreater(all_at_once, 1.5 * estimate("--algo", "pairwise"))
        self.assertGreater(estimate("--algo", "direct", "--routing", "minimal"), 1.5 * all_at_once)

    def test_real_ranks_must_agree_on_the_figures_that_choose(self):
        for rank, cables in enumerate((2, 7)):
            machine = {"format": "anax-machine", "version": 1, "base": "cori", "name": "site"}
            machine["cables_per_pair"] = cables
            (self.folder / f"{rank}.json").write_text(json.dumps(machine))

        def run(machine, status):
            script = f'ANAX_MACHINE={machine} exec "$0" bench barrier --iters 1'
            return self.anax("run", "-n", 2, "sh", "-c", script, ANAX, status=status).stderr

        run("1.json", 0)
        self.assertIn("differ in their machine", run("$ANAX_RANK.json", 1))
        self.assertIn("ANAX_MACHINE: 'corri' is neither a built-in machine", run("corri", 1))

    def test_mistakes_are_named(self):
        for message, *arguments in (
            ("neither a collective nor a file", "allreduse", *TWO_GROUPS),
            ("--bytes is missing", "allreduce", *TWO_GROUPS),
            ("--nodes or -j is missing", "allreduce", "--bytes", 8),
            ("has no algorithm 'rink'", *RING, "--algo", "rink"),
            ("a factor from 0 to 1", *RING, "--slow-link", "g0:g1:2"),
            ("no parameter 'speed'", *RING, "--set", "speed=1"),
            ("need one size", *RING, "--bytes", 8, "--draw", "a.svg"),
            ("not .png", *RING, "--draw", "a.png"),
            ("not .pdf", *RING, "--plot", "a.pdf"),
            ("applies only to a collective", "pingpong", *RING[1:]),
        ):
            with self.subTest(message):
                self.assert_refused(message, *arguments, status=2)
        self.assert_refused("has no group 99", *RING, "--fail-link", "g0:g99")

    def calibrate(self, text, *arguments):
        (self.folder / "times").write_bytes(text.encode())
        return self.sim("calibrate", "times", *TWO_GROUPS, *arguments)

    def test_a_fitted_machine_predicts_what_the_fit_did(self):
        fit = self.calibrate(TIMES, "-o", "site.json")
        self.assertLess(fit["errors"][0]["median"], 0.1)
        case = ("allreduce", "--machine", "site.json", *TWO_GROUPS[2:], "--algo", "ring")
        again = self.sim(*case, "--bytes", "1M")["time_us"]
        self.assertAlmostEqual(again / fit["rows"][1]["predicted_us"], 1, places=3)

    def test_a_poor_fit_is_reported(self):
        for times, is_poor in (
            (TIMES, False),
            (TIMES + "allreduce,ring,8,1048576,9\n" * 2 + "allreduce,ring,8,64,9000\n", True),
        ):
            (self.folder / "times").write_text(times)
            message = self.anax("sim", "calibrate", "times", *TWO_GROUPS).stderr
            self.assertEqual("the fit is poor on 8 nodes" in message, is_poor)

    def test_tables_read_alike_however_they_were_saved(self):
        rows = self.calibrate(TIMES, "--fit", "none")["rows"]
        for text in (
            "\ufeffOur times\r\n\r\n" + TIMES.upper().replace("\n", "\r\n"),
            TIMES.replace(",", "; ").replace(".", ",") + ";;;;\n",
            TIMES.replace(",", "   "),
            json.dumps(rows),
        ):
            self.assertEqual(self.calibrate(text, "--fit", "none")["rows"], rows)
        (self.folder / "times").write_text(TIMES.replace("2000", "fast"))
        self.assert_refused("times:3: the time is 'fast'", "calibrate", "times", *TWO_GROUPS)

    def test_the_output_of_bench_is_read(self):
        bench = ("bench", "allreduce,pingpong,barrier", "-b", 8, "-e", 16, "--iters", 2)
        tables = [self.anax(*bench, *more).stdout for more in ((), ("--json",))]
        text, listed = (self.calibrate(table, "--fit", "none")["rows"] for table in tables)
        self.assertEqual(len(text), len(json.loads(tables[1])))
        self.assertEqual(*([row["predicted_us"] for row in rows] for rows in (text, listed)))


if __name__ == "__main__":
    main()

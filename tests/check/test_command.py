"""anax check, on loaded algorithms and on recordings of real programs."""

import os
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import ANAX, PATIENCE, CommandTest, environment, main, needs_jansson

FLAWED = os.environ["ANAX_TEST_FLAWED"]
PROGRAM = os.environ["ANAX_TEST_PROGRAM"]


class Algorithms(CommandTest):
    def check(self, algorithm, *options, status=1, collective="allreduce"):
        words = ["check", collective, "--load", FLAWED, "--algo", algorithm, "-n", 3, *options]
        return self.anax(*words, status=status).stdout

    def test_a_sound_algorithm_passes_up_to_the_largest_size(self):
        self.assertRegex(self.check("sound", status=0), r"sound +1 +\d+ +41943\d\d +\d+ +pass")

    def test_each_flaw_is_named(self):
        flaws = {
            "forgets": "lacks the input of rank 1\n",
            "repeats": "repeats the input of rank 1\n",
            "shifts": "has misplaced the input of rank 1, from byte",
            "never_divides": "divides the input of ranks 0-2 by 1 instead of 3",
            "always_adds": "wrong operator",
            "takes_min": "wrong operator",
            "mistypes": "wrong operator, type",
            "leaves_early": "scratch window may come after its call has ended",
            "enters_unasked": "race: nothing orders",
            "spoils_input": "overwrites the input",
        }
        for algorithm, words in flaws.items():
            with self.subTest(algorithm):
                report = self.check(algorithm, "--size", 100)
                self.assertIn(words, report)
                self.assertIn("flawed.c:", report)
                self.assertIn("verdict: finding", report)

    def test_a_flaw_just_past_a_switch_is_found(self):
        self.check("drops_the_tail", "--size", "64K", status=0)
        self.assertRegex(self.check("drops_the_tail"), r"in element \d+, .* lacks")

    def test_a_barrier_must_hold_every_rank(self):
        self.assertIn("can leave the barrier", self.check("neighbours", collective="barrier"))

    def test_counts_differ_by_direction(self):
        self.assertIn("verdict: finding", self.check("swaps", collective="alltoallv"))

    def test_only_the_root_has_the_roots_buffer(self):
        self.assertIn("NULL", self.check("borrows", collective="reduce"))

    def test_a_plain_store_is_explained(self):
        words = ["check", "allreduce", "--load", FLAWED, "--algo", "stores", "-n", 2]
        self.assertIn("Use tasks", self.anax(*words, status=1).stderr)

    def test_what_a_function_computes_is_not_a_pass(self):
        self.assertIn("verdict: inconclusive", self.check("calls"))

    @needs_jansson
    def test_json_has_each_job_with_its_findings(self):
        words = ["check", "allreduce", "--load", FLAWED, "--algo", "forgets", "-n", "1,2"]
        alone, pair = self.anax_json(*words, "--size", 8, status=1)
        self.assertEqual((alone["ranks"], alone["verdict"], alone["findings"]), (1, "pass", []))
        (finding,) = pair["findings"]
        self.assertEqual((finding["kind"], finding["doubt"]), ("wrong_result", None))
        self.assertEqual((finding["offset"], finding["bytes"]), (0, 8))
        self.assertIn("flawed.c:", finding["witnesses"][0]["site"])

    @needs_jansson
    def test_the_sweep_finds_every_algorithm_by_itself(self):
        jobs = self.anax_json("check", "--all", "-n", 3, "--size", 64)
        known = self.anax_json("info")["algorithms"]
        self.assertEqual(
            {(job["collective"], job["algorithm"]) for job in jobs},
            {(name, algorithm) for name in known for algorithm in [*known[name], "auto"]},
        )
        self.assertTrue(all(job["results"] > 0 for job in jobs))

    def test_wrong_usage_is_explained(self):
        (self.folder / "junk").write_text("junk")
        for words, status, reason in [
            ([], 2, "name a collective"),
            (["allreduce"], 2, "-n is missing"),
            (["allreduce", "-n", 0], 2, "-n"),
            (["allreduce", "--all"], 2, "--all"),
            (["alreduce", "-n", 2], 2, "neither a collective nor a file"),
            (["allreduce", "-n", 2, "--algo", "rung"], 2, "no algorithm 'rung'"),
            (["allreduce", "-n", 2, "--layout", "moon"], 2, "uneven"),
            (["allreduce", "-n", 2, "--load", "absent.so"], 2, "absent.so"),
            (["allreduce", "-n", 2, "--load", "junk"], 1, "cannot load 'junk'"),
            (["allreduce", "-n", 2, "--size", "99999G"], 1, "exceed"),
            (["junk", "-n", 2], 2, "does not apply to a recording"),
            (["junk"], 1, "junk"),
        ]:
            with self.subTest(words):
                self.assertIn(reason, self.anax("check", *words, status=status).stderr)


class Programs(CommandTest):
    def check(self, name, verdict, settings=None):
        """Records a program however it ends, and gives the report."""
        subprocess.run(
            [ANAX, "run", "-n", "2", "--record", "run.rec", PROGRAM, name],
            env=environment(settings),
            cwd=self.folder,
            capture_output=True,
            timeout=PATIENCE,
            check=False,
        )
        report = self.anax("check", "run.rec", status=int(verdict != "pass")).stdout
        self.assertRegex(report, f"verdict: ({verdict})")
        return report

    def test_collectives_on_real_buffers_pass(self):
        self.assertRegex(self.check("collectives", "pass"), r"results of \d+ collective calls")

    def test_a_buffer_that_is_reused_early_is_named_by_address(self):
        self.assertRegex(
            self.check("reused", "finding"), r"bytes 0x\w+ to 0x\w+ of rank 0's memory"
        )

    def check_batches(self, settings):
        self.check("batch", "pass", settings)
        self.assertIn("copies a batch", self.check("unannounced", "finding", settings))
        report = self.check("overlapping", "finding", settings)
        self.assertIn("that another writes\n  bytes 31 to 31 of", report)

    def test_batches(self):
        self.check_batches({})
        self.assertIn("that another reads\n  bytes 7 to 7 of", self.check("chained", "finding"))

    @unittest.skipUnless(os.environ["ANAX_TEST_FABRIC"] == "1", "built without libfabric")
    def test_across_hosts(self):
        settings = {"ANAX_FABRIC": "split=1"}
        self.check_batches(settings)
        self.assertIn("results of", self.check("collectives", "pass", settings))

    def test_tasks_that_never_ran_are_no_pass(self):
        self.check("queued", "inconclusive|finding")

    def test_plain_stores_must_be_declared(self):
        self.assertIn("anax_declare_store", self.check("stored", "inconclusive"))
        self.check("declared", "pass")

    def test_a_join_of_threads_is_not_seen(self):
        self.assertIn("possible race", self.check("threads", "inconclusive"))

    def test_a_wait_for_a_rank_that_has_finished_is_a_deadlock(self):
        self.assertIn("rank 1 never does", self.check("lonely", "finding"))

    def test_a_wait_for_a_rank_that_crashed_proves_nothing(self):
        self.assertIn("rank 1 did not exit normally", self.check("crash", "inconclusive"))

    def test_a_recording_without_room_is_incomplete(self):
        report = self.check("collectives", "inconclusive", {"ANAX_RECORD_LIMIT": "16K"})
        self.assertIn("had no room to record", report)

    def test_a_late_answer_is_no_deadlock(self):
        self.assertIn("timed out", self.check("late", "inconclusive"))

    @unittest.skipUnless(shutil.which("addr2line"), "addr2line is not installed")
    def test_addresses_become_source_lines(self):
        lines = (Path(__file__).parent / "program.c").read_text().splitlines()
        number = 1 + next(i for i, line in enumerate(lines) if "the racing line" in line)
        self.assertIn(f"program.c:{number}\n", self.check("addresses", "finding"))


if __name__ == "__main__":
    main()

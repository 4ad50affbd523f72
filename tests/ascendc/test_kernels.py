"""Kernels give the manual's results, strict mode keeps its rules, and the checker sees both."""

import os
import subprocess
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
CASES = os.environ["ANAX_TEST_CASES"]
EXAMPLE = os.environ["ANAX_TEST_EXAMPLE"]
CHECK = (f"{os.environ['ANAX_TEST_BIN']}/anax", "run", "-n", "1", "--check")
MOST_MODES = 1 if os.environ.get("ANAX_TEST_SANITIZE") else None
VERIFIED = "".join(f"rank {rank}: verified\n" for rank in range(4))


def run(*command, mode="off", **settings):
    env = os.environ | {
        "ANAX_HCCL_STRICT": mode,
        "ANAX_HCCL_DEVICES_PER_SERVER": "1",
        "HCCL_BUFFSIZE": "1",
        "HCCL_EXEC_TIMEOUT": "60",
    }
    return subprocess.run(
        command, env=env | settings, capture_output=True, text=True, timeout=200, check=False
    )


def line_of(file, comment):
    lines = (HERE / file).read_text().splitlines()
    return f"{file}:{next(n for n, line in enumerate(lines, 1) if comment in line)}"


class KernelTest(unittest.TestCase):
    def passes(self, case, *modes, **settings):
        for mode in modes[:MOST_MODES]:
            with self.subTest(case=case, mode=mode):
                result = run(CASES, *case.split(), mode=mode, **settings)
                self.assertEqual((result.returncode, result.stderr), (0, ""))

    def ends(self, status, case, text, modes, **settings):
        for mode in modes[:MOST_MODES]:
            with self.subTest(case=case, mode=mode):
                result = run(CASES, *case.split(), mode=mode, **settings)
                self.assertEqual(result.returncode, status, result.stderr)
                self.assertRegex(result.stderr, text)

    def refused(self, case, text, *modes, **settings):
        self.ends(1, case, text, modes, **settings)

    def only_strict_refuses(self, case, text, *modes, **settings):
        self.refused(case, f"strict mode: .*{text}", *modes, **settings)
        self.passes(case, "off", **settings)


class ExampleTest(KernelTest):
    def verified(self, *command, **settings):
        result = run(*command, **settings)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        self.assertIn(VERIFIED, result.stdout)
        return result

    def test_between_servers(self):
        for mode in ("off", "A2"):
            self.assertEqual(self.verified(EXAMPLE, "between_servers", mode=mode).stderr, "")

    def test_many_queues(self):
        self.assertEqual(self.verified(EXAMPLE, "many_queues").stderr, "")
        warnings = self.verified(EXAMPLE, "many_queues", mode="A3").stderr.splitlines()
        self.assertEqual(["24 blocks of 2 queues" in line for line in warnings], [True] * 4)

    @unittest.skipUnless(os.environ["ANAX_TEST_FABRIC"] == "1", "this needs libfabric")
    def test_ranks_that_share_no_memory(self):
        for name, mode in (("between_servers", "A2"), ("many_queues", "A3")):
            leaks = "detect_leaks=0"  # libfabric leaves blocks of its own at exit
            self.verified(EXAMPLE, name, mode=mode, ANAX_FABRIC="split=1", LSAN_OPTIONS=leaks)

    def test_the_checker_passes_both(self):
        for name in ("between_servers", "many_queues"):
            result = self.verified(*CHECK, EXAMPLE, name)
            self.assertRegex(result.stdout + result.stderr, r"\bpass")


class CheckerTest(KernelTest):
    def finding(self, *case):
        # The races are real, so ThreadSanitizer would report them too.
        result = run(*CHECK, CASES, *case, TSAN_OPTIONS="report_bugs=0")
        self.assertNotEqual(result.returncode, 0)
        return result.stdout + result.stderr

    def test_writes_of_two_ranks(self):
        report = self.finding("writes_collide")
        self.assertIn("race", report)
        self.assertIn(line_of("rules.cpp", "the write that races"), report)

    def test_a_missing_barrier(self):
        self.assertEqual(run(*CHECK, CASES, "commit_after_store", "0").returncode, 0)
        report = self.finding("commit_after_store", "1")
        self.assertIn("race", report)
        self.assertIn(line_of("results.cpp", "the store that races"), report)


class ResultTest(KernelTest):
    def test_rounds_and_strides(self):
        for case in ("all_reduce", "all_gather", "reduce_scatter", "all_to_all"):
            self.passes(case, "off", "A2")

    def test_uneven_blocks(self):
        self.passes("all_to_all_v", "off", "A3")
        self.passes("all_to_all_v_write", "off")

    def test_steps(self):
        self.passes("iterate_outputs", "off", "A3")
        self.passes("iterate_inputs", "A3")

    def test_group_sync(self):
        self.passes("group_sync", "off", "A3")

    def test_tiling_settings(self):
        self.passes("skips_own_block 1", "off", "A2")
        self.passes("skips_own_block 0", "A3")
        self.passes("communication_off", "off")

    def test_blocks(self):
        self.passes("named_poster", "off", "A2")
        self.passes("barriers", "off")
        self.passes("blocks_beyond_the_posters", "A3")

    def test_host_classes(self):
        self.ends(0, "host_classes", "(?s)at most 128 bytes.*1 to 1024 blocks", ["off"])

    def test_a_mistake_ends_all_ranks(self):
        at = r"rules\.cpp:\d+: "
        for number, text in enumerate(
            (
                at + "Commit on AIV block 0: .*one commit too many",
                at + "Wait on AIV block .: there is one Wait too many",
                "it would never end",
                "never committed",
                "has prepared no handle 9",
                "Finalize has been called",
                "block 0 has returned without coming to this barrier",
                "block 1 prepared handle 1, but AIV block 0, which posts, did not",
                "no context of this kernel",
                "no Mc2CcTiling that GetTiling has filled",
                "no Mc2CcTiling fits",
                "SetQueueNum gives each block 1",
                "has a step size",
                "`repeat` is 0",
            )
        ):
            self.refused(f"mistake {number}", text, "off")


class StrictTest(KernelTest):
    def test_a2_has_one_queue(self):
        self.passes("a2_queue 0", "A2")
        self.only_strict_refuses("a2_queue 1", "A2 has only queue 0", "A2")

    def test_a2_writes_between_servers(self):
        together = {"ANAX_HCCL_DEVICES_PER_SERVER": "2"}
        text = "from rank 0 to rank 1 on the same server"
        self.only_strict_refuses("a2_queue 0", text, "A2", **together)
        self.only_strict_refuses("a2_own_rank", "to itself", "A2")

    def test_a2_stays_in_the_windows(self):
        self.only_strict_refuses("a2_source_outside", "source of item 0 is outside", "A2")
        self.passes("a2_window_end 0", "A2")
        self.only_strict_refuses("a2_window_end 1", "destination of item 0 is outside", "A2")
        self.refused("a2_destination_outside", "item 0", "A2", "off")

    def test_a2_lacks_calls(self):
        for case in ("a3_call 0", "a3_call 1", "a3_call 2"):
            self.refused(case, "A2 does not have", "A2")
            self.passes(case, "A3")
        for case in ("all_to_all_v", "group_sync", "iterate_outputs"):
            self.refused(case, "A2 does not have", "A2")
        self.refused("all_to_all_v_write", "does not have this call", "A2", "A3")

    def test_a3_takes_2047_items(self):
        self.passes("a3_items 2047", "A3")
        self.only_strict_refuses("a3_items 2048", "2048 items", "A3")

    def test_63_calls(self):
        self.passes("prepares 63", "A2")
        self.refused("prepares 64", "at most 63", "A2", "A3")
        self.passes("prepares_and_a_group_sync 62", "A3")
        self.only_strict_refuses("prepares_and_a_group_sync 63", "at most 63", "A3")
        self.passes("prepares 128", "off")
        self.refused("prepares 129", "at most 128", "off")

    def test_set_up_comes_first(self):
        self.refused("before_init", "InitV2 must come first", "off", "A2", "A3")
        self.only_strict_refuses("before_tiling", "SetCcTilingV2 must come first", "A2", "A3")
        self.only_strict_refuses("tiling_in_global_memory", "in global memory", "A3")

    def test_one_kind_of_block(self):
        self.only_strict_refuses("both_kinds_prepare", "both AIC and AIV", "A2", "A3")
        self.only_strict_refuses("other_kind_waits", "Wait at .* runs on AIV", "A2", "A3")

    def test_types(self):
        self.passes("reduces_type 11", "A2")
        self.only_strict_refuses("reduces_type 5", "does not reduce INT64", "A2", "A3")
        self.only_strict_refuses("product", "no PROD", "A3")
        self.passes("gathers_type 10", "A3")
        self.only_strict_refuses("gathers_type 12", "type INT128", "A3")
        self.only_strict_refuses("a2_type 15", "data type 15", "A2")
        self.refused("a2_type 13", "item 0", "off")

    def test_other_rules(self):
        self.only_strict_refuses("waits_out_of_order", "not in the order", "A2")
        self.only_strict_refuses("leaves_a_collective", "only for BatchWrite", "A3")
        self.only_strict_refuses("iterate_outputs 1", "needs the algorithm", "A3")

    def test_unflushed_items_warn(self):
        warning = r"warning: strict mode: .*rules\.cpp:\d+: item %d of rank 0 was not flushed"
        self.ends(0, "flushed_lines 0", warning % 0, ["A2", "A3"])
        self.ends(0, "flushed_lines 1", warning % 2, ["A2"])
        self.ends(0, "flushed_lines 1", warning % 1, ["A3"])
        self.passes("flushed_lines 2", "A2", "A3")
        self.passes("flushed_lines 0", "off")

    def test_more_than_40_queues_warn(self):
        self.passes("queues_40", "A3")
        self.ends(0, "queues_41", "warning: strict mode: .*allows 40 queues", ["A3"])
        self.passes("queues_41", "off")


if __name__ == "__main__":
    unittest.main(verbosity=2)

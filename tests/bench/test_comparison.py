"""Whole comparisons on a make-believe machine: scheduling, verdicts and the report."""

import contextlib
import io
import itertools
import random
import tempfile
import unittest
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from comparison import plots, tables
from comparison.analysis import Analysis, Ratio
from comparison.contenders import Contender
from comparison.intervals import Estimate
from comparison.launch import Launch, parse_batches
from comparison.records import ANAX_MALLOC, BF16_ALLREDUCE, Batch, Cell, Results
from comparison.schedule import MIN_PAIRS, Schedule
from comparison.targets import Target, Verdict, judge

SMALL, LARGE = Cell("allreduce", 8), Cell("allreduce", 1024)


def simulate(times, cells=(SMALL,), fails_in=None):
    """Each contender takes about its time in `times`, and fails in its cell in `fails_in`."""
    noise = itertools.cycle((0.97, 1.03, 1.0))
    random.seed(1)

    def launch(contender, wanted):
        batches = {}
        for cell in wanted:
            if cell == (fails_in or {}).get(contender.name):
                return Launch(batches, "exit status 1: wrong result")
            time = times[contender.name] * (next(noise) if contender.is_anax else 1)
            batches[cell] = [Batch(time * (2 if cell.operation == BF16_ALLREDUCE else 1), 60, 60)]
        return Launch(batches, None)

    results = Results({}, list(cells), commands=dict.fromkeys(times, "command"))
    with contextlib.redirect_stderr(io.StringIO()):
        Schedule([Contender(name, (), ()) for name in times], results).run(launch, seconds=20)
    return results


def run_counts(results, cell=SMALL):
    return Counter(run.contender for run in results.runs if run.cell == cell)


class ScheduleTest(unittest.TestCase):
    def test_a_clear_cell_stops_early_and_a_slow_peer_earlier(self):
        counts = run_counts(simulate({ANAX_MALLOC: 1, "quick": 3, "slow": 30}))
        self.assertEqual(counts, {ANAX_MALLOC: MIN_PAIRS, "quick": MIN_PAIRS, "slow": 2})

    def test_a_cell_near_its_target_runs_longer(self):
        counts = run_counts(simulate({ANAX_MALLOC: 1, "peer": 1.5}))
        self.assertGreater(counts[ANAX_MALLOC], MIN_PAIRS)

    def test_a_failing_peer_is_reported_and_keeps_its_other_cells(self):
        results = simulate({ANAX_MALLOC: 1, "peer": 3}, (SMALL, LARGE), {"peer": LARGE})
        self.assertIn("peer failed in allreduce 1 KiB", results.problems[-1])
        self.assertIn("dropped", results.problems[-1])
        self.assertGreaterEqual(run_counts(results)["peer"], MIN_PAIRS)

    def test_bf16_is_compared_with_f32(self):
        narrow = Cell(BF16_ALLREDUCE, 8)
        results = simulate({ANAX_MALLOC: 1, "peer": 3}, (SMALL, narrow))
        self.assertNotIn("peer", run_counts(results, narrow))
        estimate = Analysis(results.runs).estimate(Ratio(ANAX_MALLOC, narrow))
        self.assertAlmostEqual(estimate.value, 2, delta=0.15)


class VerdictTest(unittest.TestCase):
    def test_the_whole_interval_decides(self):
        estimate = Estimate(2, 1.8, 2.2, 9)
        for bound, at_least, at_most in (
            (1.7, Verdict.MET, Verdict.MISSED),
            (1.9, Verdict.UNSETTLED, Verdict.UNSETTLED),
            (2.3, Verdict.MISSED, Verdict.MET),
        ):
            self.assertIs(Target("", (), bound).verdict_on(estimate), at_least)
            self.assertIs(Target("", (), bound, at_most=True).verdict_on(estimate), at_most)

    def test_a_target_is_not_met_on_some_of_its_cells(self):
        analysis = Analysis(simulate({ANAX_MALLOC: 1, "peer": 3}).runs)
        measured, unmeasured = Ratio(ANAX_MALLOC, SMALL), Ratio(ANAX_MALLOC, LARGE)
        for on_mean in (False, True):
            for ratios, verdict in (
                ((measured,), Verdict.MET),
                ((measured, unmeasured), Verdict.UNSETTLED),
                ((unmeasured,), Verdict.UNMEASURED),
            ):
                self.assertIs(judge(Target("", ratios, 2, on_mean), analysis).verdict, verdict)


class FilesTest(unittest.TestCase):
    def test_warnings_and_a_cut_line_are_not_batches(self):
        output = "warning: a b c d e\nbatch allreduce 8 0.5 60 61\nbatch allreduce 8 0.5 60 6"
        self.assertEqual(parse_batches(output, 2), {SMALL: [Batch(0.5, 60, 61)]})

    def test_raw_results_load_as_saved_and_other_files_are_refused(self):
        results = simulate({ANAX_MALLOC: 1, "peer": 3})
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "raw.json")
            results.save(path)
            self.assertEqual(Results.load(path), results)
            for text in ("", "[]", '{"version": 1}', '{"version": 99}'):
                path.write_text(text)
                self.assertRaises(ValueError, Results.load, path)

    def test_report_and_plots_are_well_formed(self):
        results = simulate({ANAX_MALLOC: 1, "<a|&b>": 3}, (SMALL, LARGE))
        analysis = Analysis(results.runs)
        self.assertIn("| <a\\|&b> ", tables.report(results, analysis))
        figures = plots.draw_all(results, analysis)
        self.assertEqual(set(figures), {"allreduce.svg", "overview.svg"})
        for figure in figures.values():
            ElementTree.fromstring(figure)


if __name__ == "__main__":
    unittest.main()

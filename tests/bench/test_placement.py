"""Finding placements among probes, and comparing only like with like."""

import random
import unittest

from comparison.analysis import Analysis, Ratio
from comparison.placement import Placement, find_placements
from comparison.records import ANAX_MALLOC, Batch, Cell, Run


def probes(counts):
    generator = random.Random(1)
    return [
        centre * generator.lognormvariate(0, 0.07)
        for centre, count in counts.items()
        for _ in range(count)
    ]


def names(latencies):
    return [placement.name for placement in find_placements(latencies)]


class FindingTest(unittest.TestCase):
    def test_one_peak(self):
        self.assertEqual(names(probes({70: 500})), ["uniform"])

    def test_the_commoner_of_two_comes_first_at_any_scale(self):
        for scale in (0.2, 1, 5):
            self.assertEqual(names(probes({60 * scale: 700, 230 * scale: 300})), ["near", "far"])
        far, near = find_placements(probes({60: 200, 230: 800}))
        self.assertEqual((far.name, near.name), ("far", "near"))
        self.assertAlmostEqual(far.latency_ns, 230, delta=5)
        self.assertAlmostEqual(far.share, 0.8, delta=0.02)

    def test_three_peaks(self):
        self.assertEqual(names(probes({15: 100, 60: 600, 230: 300})), ["middle", "far", "near"])

    def test_stray_probes_are_not_a_placement(self):
        self.assertEqual(names(probes({70: 500, 140: 5, 4000: 10})), ["uniform"])

    def test_no_probes(self):
        self.assertEqual(names([0, 0]), [])

    def test_a_batch_must_start_and_end_in_the_placement(self):
        near = Placement("near", 60, 1)
        self.assertTrue(near.holds(Batch(1, 55, 68)))
        self.assertFalse(near.holds(Batch(1, 60, 230)))
        self.assertFalse(near.holds(Batch(1, 230, 60)))


class ComparingTest(unittest.TestCase):
    def test_each_placement_has_its_own_best_peer_and_speed_up(self):
        cell = Cell("allreduce", 8)
        times = {ANAX_MALLOC: (1, 4), "quick nearby": (3, 20), "quick afar": (5, 6)}
        runs = [
            Run(name, cell, 1, [Batch(near, 60, 60), Batch(999, 60, 230), Batch(far, 230, 230)])
            for name, (near, far) in times.items()
        ]
        analysis = Analysis(runs)
        ratio = Ratio(ANAX_MALLOC, cell)
        found = [
            (each.name, analysis.best_peer(cell, each), analysis.estimate(ratio, each).value)
            for each in analysis.placements
        ]
        self.assertEqual(found, [("near", "quick nearby", 3), ("far", "quick afar", 1.5)])
        self.assertEqual(analysis.estimate(ratio).value, 3)


if __name__ == "__main__":
    unittest.main()

"""The statistics behind every speed-up."""

import random
import unittest

from comparison.intervals import Estimate, geometric_mean, median_estimate, paired_ratio


class MedianTest(unittest.TestCase):
    def test_five_samples_give_no_interval(self):
        estimate = median_estimate([5, 1, 3, 2, 4])
        self.assertEqual(estimate.value, 3)
        self.assertFalse(estimate.bounded)
        self.assertFalse(estimate.within(100))

    def test_ends_are_those_of_the_sign_test(self):
        for count, ends in {6: (1, 6), 9: (2, 8), 20: (6, 15), 100: (40, 61)}.items():
            estimate = median_estimate(range(1, count + 1))
            self.assertEqual((estimate.low, estimate.high), ends)

    def test_interval_covers_the_median_of_skewed_samples(self):
        generator = random.Random(1)
        estimates = [
            median_estimate([generator.lognormvariate(0, 1) for _ in range(15)])
            for _ in range(2000)
        ]
        self.assertGreater(sum(each.low <= 1 <= each.high for each in estimates), 0.95 * 2000)


class PairingTest(unittest.TestCase):
    def test_drift_cancels(self):
        below = {number: 2.0**number for number in range(10)}
        above = {number: 3 * time for number, time in below.items()}
        self.assertEqual(paired_ratio(above, below), Estimate(3, 3, 3, 10))

    def test_same_round_is_preferred_and_no_time_is_used_twice(self):
        estimate = paired_ratio({1: 100, 2: 4, 3: 100}, {2: 2})
        self.assertEqual((estimate.value, estimate.samples), (2, 1))

    def test_only_nearby_rounds_pair(self):
        self.assertEqual(paired_ratio({1: 4}, {3: 2}).value, 2)
        self.assertIsNone(paired_ratio({1: 4}, {4: 2}))


class GeometricMeanTest(unittest.TestCase):
    def test_ends_are_averaged_like_the_value(self):
        mean = geometric_mean([Estimate(1, 0.5, 2, 9), Estimate(4, 2, 8, 12)])
        for actual, expected in ((mean.value, 2), (mean.low, 1), (mean.high, 4)):
            self.assertAlmostEqual(actual, expected)

    def test_one_unbounded_cell_leaves_it_unbounded(self):
        self.assertFalse(geometric_mean([Estimate(1, 1, 1, 9), median_estimate([4])]).bounded)


if __name__ == "__main__":
    unittest.main()

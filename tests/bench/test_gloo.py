"""The summary of the comparison with Gloo."""

import unittest

from pytorch.compare_gloo import summarise, three_digits


def summary(rounds):
    gloo, anax = zip(*rounds)
    return summarise({"case": "all_reduce, 1 MiB", "torch": "", "gloo": gloo, "anax": anax}, 2)


class Summary(unittest.TestCase):
    def test_times_agree_with_the_speed_up_on_a_machine_that_changes_its_speed(self):
        # The medians of the two backends are 45 and 16, though all but one round gain 1.5.
        row = summary([(24e-6, 16e-6)] * 7 + [(45e-6, 30e-6)] * 7 + [(45e-6, 16e-6)])
        self.assertAlmostEqual(row["gain"], 1.5)
        self.assertAlmostEqual(row["gloo_us"] / row["anax_us"], 1.5)

    def test_verdicts(self):
        for gains, verdict in (
            (range(7, 14), "met"),
            (range(4, 11), "unsettled"),
            ([5] * 7, "missed"),
        ):
            self.assertEqual(summary([(gain, 1) for gain in gains])["verdict"], verdict)

    def test_figures_have_three_digits(self):
        self.assertEqual(
            list(map(three_digits, (6.804, 64.26, 49_349))), ["6.80", "64.3", "49,300"]
        )


if __name__ == "__main__":
    unittest.main()

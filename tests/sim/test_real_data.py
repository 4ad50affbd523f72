"""Predictions against measurements from real machines, and on real allocations."""

import os
import statistics
import unittest
from pathlib import Path

from harness import CommandTest, main, needs_jansson

BESIDE_CHECKOUT = Path(__file__).resolve().parents[3] / "shared"
PICO = Path(os.environ.get("ANAX_TEST_SHARED_DATA", BESIDE_CHECKOUT)) / "data" / "pico"
SANITIZED = bool(os.environ.get("ANAX_TEST_SANITIZE"))
needs_pico = unittest.skipUnless(PICO.is_dir(), f"{PICO} is missing")

# HPCC's mean ping-pong on ARCHER, by nodes: microseconds for 8 B, and GB/s for 2 MB.
ARCHER = {
    2: (1.47, 8.22),
    4: (1.36, 8.53),
    8: (1.41, 8.46),
    16: (1.65, 7.77),
    32: (1.52, 8.09),
    64: (1.77, 7.07),
    128: (1.75, 7.06),
    256: (1.81, 6.96),
}


@needs_jansson
class RealData(CommandTest):
    def ping_pong(self, other):
        pair = ("--machine", "cori", "--nodes", f"2304,{2304 + other}")
        short, long = self.anax_json("sim", "pingpong", *pair, "--bytes", "8,2000000")
        return short["time_us"], 2000 / long["time_us"]

    def test_aries_gives_the_ping_pong_of_archer(self):
        """The runs' nodes are unknown, so they are taken to be consecutive."""
        # On the same blade, in the same chassis, in the same slot, and anywhere else in the group.
        blade, chassis, slot, far = (self.ping_pong(other) for other in (1, 4, 64, 68))
        for nodes, measured in ARCHER.items():
            pairs = [
                blade if other < 4 else chassis if other < 64 else slot if other % 64 < 4 else far
                for other in range(1, nodes)
            ]
            errors = [statistics.mean(p[i] for p in pairs) / measured[i] - 1 for i in (0, 1)]
            print(f"{nodes} nodes: latency {errors[0]:+.1%}, bandwidth {errors[1]:+.1%}")
            self.assertLess(max(map(abs, errors)), 0.2)

    @needs_pico
    @unittest.skipIf(SANITIZED, "too slow with a sanitizer")
    def test_lumi_g_is_calibrated(self):
        runs = [f"--nodes={PICO}/lumi-g-{nodes}-nodes.csv" for nodes in (16, 32, 100)]
        times = PICO / "lumi-g-times.csv"
        fit = self.anax_json("sim", "calibrate", times, "--machine=lumi-g", *runs, "--fit=none")
        medians = {e["nodes"]: e["median"] for e in fit["errors"] if not e["collective"]}
        print(medians)
        self.assertEqual(list(medians), [16, 32, 100])
        self.assertLess(max(medians.values()), 0.15)

    @needs_pico
    def test_dragonfly_stays_near_the_fewest_global_bytes(self):
        """bench/sim/global_bytes.c takes all 200."""
        for nodes in (PICO / "lumi-g-allocations.txt").read_text().split()[3:6]:
            case = ("--machine=lumi-g", "--nodes", nodes, "--bytes=64M", "--algo=dragonfly")
            result = self.anax_json("sim", "allreduce", *case)
            fewest = 2 * (result["groups"] - 1) * (64 << 20)
            self.assertTrue(fewest <= result["global_bytes"] <= 1.05 * fewest, result)


if __name__ == "__main__":
    main()

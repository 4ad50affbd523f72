"""Placement on 200 real allocations of LUMI-G, with a periodic 7-point stencil at 8 ranks a node.

The bytes between groups are counted here, from the order and from the NIDs.
"""

import os
import re
import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness
from harness import needs_jansson
from place_harness import PlaceTest, by_rank, crossing, needs_scotch, stencil

BESIDE_CHECKOUT = Path(__file__).resolve().parents[3] / "shared"
SHARED = Path(os.environ.get("ANAX_TEST_SHARED_DATA", BESIDE_CHECKOUT))
ALLOCATIONS = SHARED / "data/pico/lumi-g-allocations.txt"


def groups_of_slots(hostlist):
    ranges = re.findall(r"(\d+)(?:-(\d+))?", hostlist)
    nids = [nid for first, last in ranges for nid in range(int(first), int(last or first) + 1)]
    return [min((nid - 5000) // 124, 23) for nid in nids for _ in range(8)]


@needs_jansson
@needs_scotch
class Lumi(PlaceTest):
    def compare(self, hostlist):
        """Returns the shares of launch order's bytes that are saved, for the two numberings."""
        job = ("--machine", "lumi-g", "--nodes", hostlist, "--ranks-per-node", 8)
        scotch, placed = (
            self.anax_json("place", *job, "--pattern", "stencil", "--method", method)
            for method in ("scotch", "refined")
        )
        groups, grid = groups_of_slots(hostlist), placed["grid"]
        pairs = list(stencil(grid))
        self.assertEqual(sorted(placed["order"]), list(range(len(groups))))
        launch, after = crossing(pairs, groups), crossing(pairs, by_rank(placed["order"], groups))
        self.assertLessEqual(after, launch, hostlist)
        self.assertLessEqual(after, crossing(pairs, by_rank(scotch["order"], groups)), hostlist)
        if len(set(groups)) < 4:
            return None
        # Numbered the other way, it is the same graph: only launch order cuts it differently.
        return 1 - after / launch, 1 - after / crossing(stencil(grid[::-1]), groups)

    def test_real_allocations(self):
        if not ALLOCATIONS.exists():
            self.skipTest(f"{ALLOCATIONS} is absent")
        with ThreadPoolExecutor(2) as pool:
            savings = list(pool.map(self.compare, ALLOCATIONS.read_text().split()))
        self.assertEqual(len(savings), 200)
        slowest, fastest = map(statistics.median, zip(*filter(None, savings)))
        print(
            f"median saving: {slowest:.1%} if the longest side varies slowest, else {fastest:.1%}"
        )
        self.assertGreaterEqual(slowest, 0.235)
        self.assertGreaterEqual(fastest, 0.30)


if __name__ == "__main__":
    harness.main()

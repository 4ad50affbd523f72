"""What the tests of placement share, with a reckoning of traffic that is their own."""

import itertools
import json
import math
import os
import unittest

from harness import CommandTest

needs_scotch = unittest.skipUnless(os.environ["ANAX_TEST_SCOTCH"] == "1", "built without Scotch")


def stencil(grid, weights=None, wraps=True):
    """Yields (sender, receiver, bytes)."""
    for axis, extent in enumerate(grid):
        stride, weight = math.prod(grid[axis + 1 :]), weights[axis] if weights else 1
        for rank, point in enumerate(itertools.product(*map(range, grid))):
            for to in (point[axis] - 1, point[axis] + 1):
                if extent > 1 and (wraps or 0 <= to < extent):
                    yield rank, rank + (to % extent - point[axis]) * stride, weight


def crossing(pairs, place_of_rank):
    return sum(size for a, b, size in pairs if place_of_rank[a] != place_of_rank[b])


def by_rank(order, of_slot):
    return [value for _, value in sorted(zip(order, of_slot))]


class PlaceTest(CommandTest):
    def save(self, content, name="input"):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def read(self, name):
        return (self.folder / name).read_text()

    def save_machine(self, **keys):
        machine = {"format": "anax-machine", "version": 1, "family": "generic", **keys}
        return self.save(json.dumps(machine), "machine.json")

"""Finds the placements of two cores from the latencies of a cache line between them.

A hypervisor may run two virtual CPUs on one core, on one cache or on different caches, and changes
its mind at any time. Each case shows as a peak in the latencies.
"""

from __future__ import annotations

import statistics
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .records import Batch

PEAK_RADIUS = 1.25  # a latency within this factor of a peak belongs to it
PEAK_SEPARATION = PEAK_RADIUS**2
MIN_SHARE = 0.03  # anything rarer is taken for noise
NAMES = {1: ("uniform",), 2: ("near", "far"), 3: ("near", "middle", "far")}


@dataclass(frozen=True)
class Placement:
    name: str
    latency_ns: float
    share: float  # of all probes

    def holds(self, batch: Batch) -> bool:
        """Whether the cores were placed like this both before and after the batch."""
        low, high = self.latency_ns / PEAK_RADIUS, self.latency_ns * PEAK_RADIUS
        return low <= batch.probe_before_ns <= high and low <= batch.probe_after_ns <= high


# Ranks that share cores cannot be probed, and report a latency of 0.
UNPROBED = Placement("unprobed", 0, 1)


def _around(ordered: Sequence[float], centre: float, factor: float) -> range:
    return range(bisect_left(ordered, centre / factor), bisect_right(ordered, centre * factor))


def _highest_peak(ordered: Sequence[float]) -> tuple[float, int]:
    """The centre of the densest group of latencies, and how many lie around it."""
    densest = max((_around(ordered, value, PEAK_RADIUS) for value in sorted(set(ordered))), key=len)
    centre = statistics.median(ordered[densest.start : densest.stop])
    return centre, len(_around(ordered, centre, PEAK_RADIUS))


def find_placements(latencies_ns: Iterable[float]) -> list[Placement]:
    """Up to three placements, the most common first."""
    remaining = sorted(latency for latency in latencies_ns if latency > 0)
    total = len(remaining)
    shares: dict[float, float] = {}
    while remaining and len(shares) < max(NAMES):
        centre, count = _highest_peak(remaining)
        if count < MIN_SHARE * total:
            break
        shares[centre] = count / total
        flanks = _around(remaining, centre, PEAK_SEPARATION)
        del remaining[flanks.start : flanks.stop]

    placements = [
        Placement(NAMES[len(shares)][index], centre, shares[centre])
        for index, centre in enumerate(sorted(shares))
    ]
    return sorted(placements, key=lambda placement: -placement.share)

"""Ratios of paired times, with confidence intervals that assume no distribution."""

from __future__ import annotations

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

CONFIDENCE_PERCENT = 95
MAX_ROUNDS_APART = 2


@dataclass(frozen=True)
class Estimate:
    """A positive figure and its interval, which is 0 to infinity if there are too few samples."""

    value: float
    low: float
    high: float
    samples: int

    @property
    def bounded(self) -> bool:
        return math.isfinite(self.high)

    def within(self, tolerance: float) -> bool:
        """Whether the interval is no wider than about plus or minus this fraction."""
        return self.bounded and self.high <= self.low * (1 + tolerance) ** 2


@cache
def _outliers_per_side(count: int) -> int:
    """How many samples the sign test leaves outside each end; -1 if even none is too many."""
    ways = 0
    for outside in range(count + 1):
        ways += math.comb(count, outside)
        if 2 * ways * 100 > (100 - CONFIDENCE_PERCENT) << count:
            return outside - 1
    return -1


def median_estimate(samples: Sequence[float]) -> Estimate:
    ordered = sorted(samples)
    value = statistics.median(ordered)
    outside = _outliers_per_side(len(ordered))
    if outside < 0:
        return Estimate(value, 0, math.inf, len(ordered))
    return Estimate(value, ordered[outside], ordered[-1 - outside], len(ordered))


def paired_ratio(above: Mapping[int, float], below: Mapping[int, float]) -> Estimate | None:
    """The median of above / below, where both give a time for each round.

    Pairing cancels slow drift of the machine. One side may have had another placement in a round,
    so times that are left over pair with those of nearby rounds. No time is used twice.
    """
    above, below = dict(above), dict(below)
    ratios = []
    for offset in sorted(range(-MAX_ROUNDS_APART, MAX_ROUNDS_APART + 1), key=abs):
        for number in sorted(above):
            if number + offset in below:
                ratios.append(above.pop(number) / below.pop(number + offset))
    return median_estimate(ratios) if ratios else None


def geometric_mean(estimates: Sequence[Estimate]) -> Estimate:
    """Cells that share launches may err together, so the interval does not narrow with more."""
    value = statistics.geometric_mean(estimate.value for estimate in estimates)
    samples = min(estimate.samples for estimate in estimates)
    if not all(estimate.bounded for estimate in estimates):
        return Estimate(value, 0, math.inf, samples)
    low = statistics.geometric_mean(estimate.low for estimate in estimates)
    high = statistics.geometric_mean(estimate.high for estimate in estimates)
    return Estimate(value, low, high, samples)

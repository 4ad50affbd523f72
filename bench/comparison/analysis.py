"""Turns batches into times and ratios, comparing like placement with like."""

from __future__ import annotations

import statistics
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from .intervals import Estimate, paired_ratio
from .placement import UNPROBED, Placement, find_placements
from .records import ANAX, BF16_ALLREDUCE, PAIR, Cell, Run

# A peer is out of the running if it has this many runs, and even the fastest of them took this
# many times as long as the best peer's median.
CLEARLY_BEATEN = ((2, 2.0), (3, 1.3), (6, 1.1))


class Ratio(NamedTuple):
    """Anax's speed-up over the best peer in a cell; in a bf16 cell, its time over that for f32."""

    contender: str
    cell: Cell


def f32_counterpart(cell: Cell) -> Cell:
    return cell._replace(operation="allreduce")


class Analysis:
    """Batches of one launch are not independent, so each run gives one sample: their median."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self.placements = find_placements(
            batch.probe_before_ns for run in runs for batch in run.batches
        )
        self._samples: dict[tuple[Cell, Placement], dict[str, dict[int, float]]] = defaultdict(dict)
        for run in runs:
            for placement in self.placements_of(run.cell):
                times = [batch.microseconds for batch in run.batches if placement.holds(batch)]
                if times:
                    by_round = self._samples[run.cell, placement].setdefault(run.contender, {})
                    by_round[run.round] = statistics.median(times)

    def placements_of(self, cell: Cell) -> list[Placement]:
        """Never empty. Targets apply to the first, which is the most common."""
        return self.placements if cell.ranks == PAIR and self.placements else [UNPROBED]

    def samples(self, contender: str, cell: Cell, placement: Placement) -> dict[int, float]:
        """Microseconds by round."""
        return self._samples[cell, placement].get(contender, {})

    def time(self, contender: str, cell: Cell, placement: Placement) -> float | None:
        samples = self.samples(contender, cell, placement)
        return statistics.median(samples.values()) if samples else None

    def best_peer(self, cell: Cell, placement: Placement) -> str | None:
        times = {
            contender: statistics.median(samples.values())
            for contender, samples in self._samples[cell, placement].items()
            if contender not in ANAX
        }
        return min(times, key=times.__getitem__, default=None)

    def best_peer_time(self, cell: Cell, placement: Placement) -> float | None:
        best = self.best_peer(cell, placement)
        return self.time(best, cell, placement) if best else None

    def clearly_beaten(self, peer: str, cell: Cell, placement: Placement) -> bool:
        best = self.best_peer_time(cell, placement)
        samples = self.samples(peer, cell, placement).values()
        return best is not None and any(
            len(samples) >= runs and min(samples) > factor * best for runs, factor in CLEARLY_BEATEN
        )

    def estimate(self, ratio: Ratio, placement: Placement | None = None) -> Estimate | None:
        """Without a placement, in the one to which targets apply."""
        contender, cell = ratio
        placement = placement or self.placements_of(cell)[0]
        own = self.samples(contender, cell, placement)
        if cell.operation == BF16_ALLREDUCE:
            return paired_ratio(own, self.samples(contender, f32_counterpart(cell), placement))
        best = self.best_peer(cell, placement)
        return paired_ratio(self.samples(best, cell, placement), own) if best else None

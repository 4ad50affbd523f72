"""Decides what is still worth timing, and times it in shuffled rounds."""

from __future__ import annotations

import math
import random
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence

from .analysis import Analysis, Ratio, f32_counterpart
from .contenders import Contender
from .intervals import Estimate
from .launch import Launch
from .placement import UNPROBED, Placement
from .records import BF16_ALLREDUCE, PAIR, Cell, Results, Run, describe
from .targets import TARGETS, Target, judge

MIN_PAIRS = 9  # the fewest whose interval leaves out the extremes
MIN_RUNS = 3  # of every peer that is not clearly beaten
TOLERANCE = 0.10
TOLERANCE_NEAR_TARGET = 0.015  # a ratio that sits on its target would never settle
MIN_SHARE_TO_PURSUE = 0.15  # rarer placements are reported, but not waited for

# Peers often tie. The fastest run every round, and the rest often enough to overtake them.
LEADERS = 2
LEADER_RUNS_PER_FOLLOWER_RUN = 3

FAILURES_TO_DROP_CELL = 2
FAILURES_TO_DROP_CONTENDER = 3  # in a row

Wanted = set[tuple[Contender, Cell]]
Plan = list[tuple[Contender, list[Cell]]]


def _is_settled(estimate: Estimate | None, in_doubt: bool) -> bool:
    tolerance = TOLERANCE_NEAR_TARGET if in_doubt else TOLERANCE
    return estimate is not None and estimate.samples >= MIN_PAIRS and estimate.within(tolerance)


def _needed(
    analysis: Analysis,
    cell: Cell,
    placement: Placement,
    contenders: Sequence[Contender],
    in_doubt: set[Ratio],
) -> list[Contender]:
    """Those who should time the cell again."""

    def runs(contender: Contender) -> int:
        return len(analysis.samples(contender.name, cell, placement))

    anax = [each for each in contenders if each.is_anax]
    peers = [
        each
        for each in contenders
        if not each.is_anax and not analysis.clearly_beaten(each.name, cell, placement)
    ]
    peers.sort(key=lambda peer: analysis.time(peer.name, cell, placement) or math.inf)
    leaders = peers[:LEADERS]
    quota = max(MIN_RUNS, max(map(runs, leaders), default=0) // LEADER_RUNS_PER_FOLLOWER_RUN)
    behind = [each for each in anax + peers if runs(each) < quota]

    comparable = bool(peers) or cell.operation == BF16_ALLREDUCE
    ratios = [Ratio(each.name, cell) for each in anax if comparable]
    settled = all(_is_settled(analysis.estimate(r, placement), r in in_doubt) for r in ratios)
    return [] if settled and not behind else anax + leaders + behind


class Schedule:
    def __init__(
        self, contenders: Sequence[Contender], results: Results, targets: Sequence[Target] = TARGETS
    ) -> None:
        self._targets = targets
        self._contenders = contenders
        self._results = results
        self._cell_failures: Counter[tuple[Contender, Cell]] = Counter()
        self._failures_in_a_row: Counter[Contender] = Counter()

    def _able(self, cell: Cell) -> list[Contender]:
        return [
            contender
            for contender in self._contenders
            if contender.can_time(cell)
            and self._cell_failures[contender, cell] < FAILURES_TO_DROP_CELL
            and self._failures_in_a_row[contender] < FAILURES_TO_DROP_CONTENDER
        ]

    def _wanted_in(self, analysis: Analysis, placement: Placement, in_doubt: set[Ratio]) -> Wanted:
        wanted: Wanted = set()
        for cell in self._results.cells:
            if placement in analysis.placements_of(cell):
                for contender in _needed(analysis, cell, placement, self._able(cell), in_doubt):
                    wanted.add((contender, cell))
                    if cell.operation == BF16_ALLREDUCE:
                        wanted.add((contender, f32_counterpart(cell)))
        return wanted

    def _wanted(self, analysis: Analysis) -> Wanted:
        in_doubt = {ratio for target in self._targets for ratio in judge(target, analysis).in_doubt}
        by_placement = {
            placement: self._wanted_in(analysis, placement, set() if index else in_doubt)
            for index, placement in enumerate(analysis.placements)
            if index == 0 or placement.share >= MIN_SHARE_TO_PURSUE
        }
        # A placement tends to last, so what only the others need would probably be timed in vain.
        probed = (run.batches[-1] for run in reversed(self._results.runs) if run.cell.ranks == PAIR)
        latest = next(probed, None)
        useful_now = [
            wanted
            for placement, wanted in by_placement.items()
            if wanted and latest and placement.holds(latest)
        ]
        unprobed = self._wanted_in(analysis, UNPROBED, in_doubt)
        return unprobed.union(*(useful_now or by_placement.values()))

    def _plan(self) -> Plan:
        """The next round's launches in random order; none once every cell has settled."""
        wanted = self._wanted(Analysis(self._results.runs))
        launches: dict[tuple[Contender, int], list[Cell]] = {}
        # One order for the whole round, so that all contenders meet a cell with a like history.
        for cell in random.sample(self._results.cells, len(self._results.cells)):
            for contender in self._able(cell):
                if (contender, cell) in wanted:
                    launches.setdefault((contender, cell.ranks), []).append(cell)
        plan = [(contender, cells) for (contender, _), cells in launches.items()]
        random.shuffle(plan)
        return plan

    def _record(self, contender: Contender, cells: list[Cell], number: int, launch: Launch) -> None:
        for cell, batches in launch.batches.items():
            self._results.runs.append(Run(contender.name, cell, number, batches))
        if launch.failure is None:
            self._failures_in_a_row[contender] = 0
            return

        unfinished = next((cell for cell in cells if cell not in launch.batches), None)
        place = f"in {describe(unfinished)}" if unfinished else "at its end"
        problem = f"{contender.name} failed {place} ({launch.failure})"
        self._failures_in_a_row[contender] += 1
        if unfinished:
            self._cell_failures[contender, unfinished] += 1
        if self._failures_in_a_row[contender] == FAILURES_TO_DROP_CONTENDER:
            problem += " and was not run again"
        elif unfinished and self._cell_failures[contender, unfinished] == FAILURES_TO_DROP_CELL:
            problem += " and was dropped from that cell"
        self._results.problems.append(problem)
        print(f"compare: {problem}", file=sys.stderr)

    def run(self, launch: Callable[[Contender, list[Cell]], Launch], seconds: float) -> None:
        """Always finishes the first round, so that every contender is seen in every cell."""
        started = time.monotonic()
        number = 0

        def may_go_on(next_round: int) -> bool:
            return next_round == 1 or time.monotonic() - started < seconds

        while may_go_on(number + 1) and (plan := self._plan()):
            number += 1
            open_cells = len({cell for _, cells in plan for cell in cells})
            print(
                f"compare: {time.monotonic() - started:4.0f} of {seconds:.0f} s, round {number}: "
                f"{open_cells} of {len(self._results.cells)} cells open, {len(plan)} launches",
                file=sys.stderr,
            )
            for contender, cells in plan:
                if may_go_on(number):
                    self._record(contender, cells, number, launch(contender, cells))

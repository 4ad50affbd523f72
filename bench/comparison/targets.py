"""Anax's speed targets, and whether the measurements meet them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum

from .analysis import Analysis, Ratio
from .intervals import Estimate, geometric_mean
from .records import (
    ANAX,
    ANAX_MALLOC,
    ANAX_SHARED,
    BF16_ALLREDUCE,
    CROWDED_MAX_SIZE,
    CROWDED_RANKS,
    DEFAULT_SIZES,
    KIB,
    PAIR,
    Cell,
    format_size,
)

ALLREDUCE_SPEED_UPS = {  # one for each of DEFAULT_SIZES
    ANAX_MALLOC: (1.5, 1.6, 2.0, 1.9, 1.5, 1.5),
    ANAX_SHARED: (1.5, 1.6, 3.0, 3.5, 1.9, 2.2),
}
OTHER_OPERATIONS = ("allgather", "reduce_scatter", "alltoall", "broadcast", "pingpong")


class Verdict(Enum):
    MET = "met"
    MISSED = "missed"
    UNSETTLED = "unsettled"
    UNMEASURED = "not measured"


@dataclass(frozen=True)
class Target:
    """A bound on each of some ratios, or on their geometric mean."""

    description: str
    ratios: tuple[Ratio, ...]
    bound: float
    on_mean: bool = False
    at_most: bool = False

    def verdict_on(self, estimate: Estimate) -> Verdict:
        if estimate.low >= self.bound:
            return Verdict.MISSED if self.at_most else Verdict.MET
        if estimate.high < self.bound:
            return Verdict.MET if self.at_most else Verdict.MISSED
        return Verdict.UNSETTLED


@dataclass(frozen=True)
class Outcome:
    target: Target
    verdict: Verdict
    measured_ratios: int = 0
    figure: Estimate | None = None  # the mean, or the worst ratio
    worst: Ratio | None = None
    in_doubt: tuple[Ratio, ...] = ()  # more runs of these could settle it


def _ratios(
    contenders: Iterable[str], operations: Iterable[str], sizes: Iterable[int], ranks: int = PAIR
) -> tuple[Ratio, ...]:
    return tuple(
        Ratio(contender, Cell(operation, size, ranks))
        for contender in contenders
        for operation in operations
        for size in sizes
    )


def _buffers(contender: str) -> str:
    return contender.removeprefix("Anax, ")


TARGETS = (
    *(
        Target(
            f"allreduce, {format_size(size)}, {_buffers(contender)}",
            _ratios([contender], ["allreduce"], [size]),
            bound,
        )
        for contender, bounds in ALLREDUCE_SPEED_UPS.items()
        for size, bound in zip(DEFAULT_SIZES, bounds)
    ),
    *(
        Target(f"{operation}, every cell", _ratios(ANAX, [operation], DEFAULT_SIZES), 0.9)
        for operation in OTHER_OPERATIONS
    ),
    Target(
        "those five, malloc, geometric mean",
        _ratios([ANAX_MALLOC], OTHER_OPERATIONS, DEFAULT_SIZES),
        1.4,
        on_mean=True,
    ),
    Target(
        "those five from 32 KiB, anax_mem_alloc, geometric mean",
        _ratios([ANAX_SHARED], OTHER_OPERATIONS, [s for s in DEFAULT_SIZES if s >= 32 * KIB]),
        2.2,
        on_mean=True,
    ),
    Target("barrier", _ratios([ANAX_MALLOC], ["barrier"], [0]), 1.3),
    Target(
        "allreduce, time for bf16 over time for f32, every cell",
        _ratios(ANAX, [BF16_ALLREDUCE], DEFAULT_SIZES),
        1.3,
        at_most=True,
    ),
    *(
        Target(
            f"allreduce, {ranks} ranks on 2 cores, geometric mean",
            _ratios(
                [ANAX_MALLOC],
                ["allreduce"],
                [size for size in DEFAULT_SIZES if size <= CROWDED_MAX_SIZE],
                ranks,
            ),
            1.2,
            on_mean=True,
        )
        for ranks in CROWDED_RANKS
    ),
)


def _judge_mean(target: Target, estimates: dict[Ratio, Estimate]) -> Outcome:
    figure = geometric_mean(list(estimates.values()))
    if len(estimates) < len(target.ratios):
        return Outcome(target, Verdict.UNSETTLED, len(estimates), figure)
    verdict = target.verdict_on(figure)
    in_doubt = target.ratios if verdict is Verdict.UNSETTLED else ()
    return Outcome(target, verdict, len(estimates), figure, None, in_doubt)


def _judge_each(target: Target, estimates: dict[Ratio, Estimate]) -> Outcome:
    def those(verdict: Verdict) -> tuple[Ratio, ...]:
        return tuple(
            r for r, estimate in estimates.items() if target.verdict_on(estimate) is verdict
        )

    missed, in_doubt = those(Verdict.MISSED), those(Verdict.UNSETTLED)
    if missed:
        verdict = Verdict.MISSED
    elif in_doubt or len(estimates) < len(target.ratios):
        verdict = Verdict.UNSETTLED
    else:
        verdict = Verdict.MET
    pick = max if target.at_most else min
    worst = pick(missed or in_doubt or tuple(estimates), key=lambda ratio: estimates[ratio].value)
    return Outcome(target, verdict, len(estimates), estimates[worst], worst, in_doubt)


def judge(target: Target, analysis: Analysis) -> Outcome:
    """A target is met or missed only if the whole confidence interval says so."""
    estimates = {
        ratio: estimate for ratio in target.ratios if (estimate := analysis.estimate(ratio))
    }
    if not estimates:
        return Outcome(target, Verdict.UNMEASURED)
    return (_judge_mean if target.on_mean else _judge_each)(target, estimates)

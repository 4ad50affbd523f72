"""Allreduce across hosts: Anax beside Open MPI over TCP, on the test bed's network namespaces."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from .analysis import Analysis, Ratio
from .contenders import ROOT, Contender, UnavailableError, tool_output
from .intervals import median_estimate
from .launch import CROWDED_EFFORT, Runner
from .records import ANAX_MALLOC, DEFAULT_SIZES, KIB, MIB, PAIR, Cell, Results, format_size
from .targets import Outcome, Target, Verdict, judge

BED = (sys.executable, str(ROOT / "tests" / "bed" / "bed.py"))
GIGABIT = 125e6  # bytes a second
TCP_PAYLOAD = 1448 / 1514  # of an Ethernet frame, with timestamps


@dataclass(frozen=True)
class Scenario:
    """A network, the host of each rank, and what Anax should reach there."""

    name: str
    title: str
    hosts: tuple[int, ...]
    sizes: tuple[int, ...]
    speed_ups: tuple[tuple[int, float], ...] = ()  # from that size on
    groups: int = 1
    slow_links: str | None = None  # the bed's option that limits them to 1 Gb/s
    link_share: float | None = None

    def cells(self, sizes: Sequence[int] | None = None) -> list[Cell]:
        """Only a scenario with a range of sizes takes other sizes."""
        chosen = sizes if sizes and len(self.sizes) > 1 else self.sizes
        return [Cell("allreduce", size, len(self.hosts)) for size in sorted(chosen)]

    def targets(self, cells: Sequence[Cell]) -> list[Target]:
        return [
            Target(
                f"{self.title}, " + (f"from {format_size(least)}" if least else "every size"),
                tuple(Ratio(ANAX_MALLOC, cell) for cell in cells if cell.size >= least),
                bound,
            )
            for least, bound in self.speed_ups
        ]

    def outcomes(self, results: Results, analysis: Analysis) -> list[Outcome]:
        outcomes = [judge(target, analysis) for target in self.targets(results.cells)]
        if self.link_share:
            target = Target(f"{self.title}, share of the link's rate", (), self.link_share)
            outcomes.append(_judge_link(target, results.cells[0], analysis))
        return outcomes


SCENARIOS = (
    Scenario(
        "hosts",
        "2 hosts of 1 rank",
        (0, 1),
        (*DEFAULT_SIZES, 8 * KIB, 128 * KIB, 4 * MIB),
        ((0, 1.0), (MIB, 1.2)),
    ),
    Scenario(
        "gigabit",
        "2 hosts of 2 ranks at 1 Gb/s",
        (0, 0, 1, 1),
        (16 * MIB,),
        slow_links="--rate",
        link_share=0.9,
    ),
    *(
        Scenario(
            f"groups{groups}",
            f"{groups} groups of 2 hosts, 1 Gb/s apart, ranks dealt round",
            tuple(2 * group + host for host in range(2) for group in range(groups)),
            (16 * MIB,),
            ((16 * MIB, 1.5),),
            groups,
            "--group-rate",
        )
        for groups in (2, 3)
    ),
)


def _judge_link(target: Target, cell: Cell, analysis: Analysis) -> Outcome:
    """Between two hosts, no allreduce can send less than the vector each way."""
    times = analysis.samples(ANAX_MALLOC, cell, analysis.placements_of(cell)[0]).values()
    if not times:
        return Outcome(target, Verdict.UNMEASURED)
    least_microseconds = 1e6 * cell.size / (GIGABIT * TCP_PAYLOAD)
    figure = median_estimate([least_microseconds / time for time in times])
    return Outcome(target, target.verdict_on(figure), figure=figure)


def check_bed() -> None:
    try:
        tool_output(*BED, "run", "--rate", "1gbit", "--", "true")
    except UnavailableError as error:
        raise UnavailableError(f"no test bed: {error}") from error


def contenders_for(scenario: Scenario, on_one_host: Sequence[Contender]) -> list[Contender]:
    """Anax with ordinary memory, and each Open MPI with its default collectives."""
    crowded = len(scenario.hosts) > PAIR
    settings = ("--mca", "pml", "ob1", "--mca", "mpi_yield_when_idle", str(int(crowded)))
    contenders = []
    for each in on_one_host:
        is_plain_open_mpi = each.name.startswith("Open MPI") and "," not in each.name
        if each.crowded or not (each.name == ANAX_MALLOC or is_plain_open_mpi):
            continue
        launcher = (each.launcher[0], "--oversubscribe", "--bind-to", "none", *settings)
        program = (*each.program, *(CROWDED_EFFORT if crowded else ()))
        contenders.append(replace(each, launcher=launcher, program=program, crowded=crowded))
    return contenders


def write_machine(scenario: Scenario, path: Path) -> None:
    """The bed as a machine whose node N is host N."""
    shape = {"chassis_per_group": 1, "routers_per_chassis": 1, "blades_per_chassis": 1}
    machine = {
        "format": "anax-machine",
        "version": 1,
        "name": "bed",
        "family": "generic",
        "shape": {**shape, "nodes_per_board": (max(scenario.hosts) + 1) // scenario.groups},
        "groups": scenario.groups,
        "cables_per_pair": 1,
        "parameters": {"rank3_rate": GIGABIT},
    }
    path.write_text(json.dumps(machine, indent=1) + "\n", encoding="utf-8")


@dataclass(frozen=True)
class BedRunner(Runner):
    scenario: Scenario
    machine: Path

    def command(self, contender: Contender, ranks: int, arguments: Sequence[str] = ()) -> list[str]:
        scenario = self.scenario
        bed = [*BED, "run", "--hosts", str(max(scenario.hosts) + 1)]
        bed += ["--groups", str(scenario.groups)]
        bed += [scenario.slow_links, "1gbit"] if scenario.slow_links else []
        program = ["taskset", "-c", ",".join(map(str, self.cpus)), *contender.program, *arguments]
        hosts = ",".join(map(str, scenario.hosts))
        if contender.is_anax:
            places = [f"ANAX_MACHINE={self.machine}", f"ANAX_NODES={hosts}"]
            settings = ["env", "-u", "FI_PROVIDER", *(places if scenario.groups > 1 else [])]
            return [*bed, "--place", hosts, "--", *settings, *program]
        apps = [[":", "-H", f"host{host}", "-n", "1", *program] for host in scenario.hosts]
        return [*bed, "--", *contender.launcher, *[word for app in apps for word in app][1:]]

#!/usr/bin/env python3
"""Times Anax beside MPI libraries on two cores, and writes raw.json, report.md and plots/*.svg.

The suite `network` puts the ranks on several hosts of the test bed, and writes network.md.

Debian's Open MPI and MPICH always take part. The exit status is 1 if Anax is missing or fails, or
if nothing could be compared with it. A missed target does not change it.
"""

from __future__ import annotations

import argparse
import contextlib
import math
import os
import shlex
import signal
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from comparison import machine, network, plots, tables
from comparison.analysis import Analysis, f32_counterpart
from comparison.contenders import Contender, UnavailableError, find_contenders
from comparison.launch import ENVIRONMENT, Runner, find_isolation
from comparison.records import (
    ANAX,
    BF16_ALLREDUCE,
    CROWDED_MAX_SIZE,
    CROWDED_RANKS,
    DEFAULT_SIZES,
    OPERATIONS,
    PAIR,
    Cell,
    Results,
    parse_size,
)
from comparison.schedule import Schedule
from comparison.targets import TARGETS, Target

SUITES = ("pair", "bf16", "oversubscribed", "network")
NETWORK_SHARE = 0.3  # of the time, if other suites run too
COLLECTIVES = tuple(operation for operation in OPERATIONS if operation != BF16_ALLREDUCE)


def _names(text: str, known: tuple[str, ...]) -> list[str]:
    for name in text.split(","):
        if name not in known:
            raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(known)}")
    return text.split(",")


def _sizes(text: str) -> list[int]:
    try:
        return [parse_size(size) for size in text.split(",")]
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def _cpus(text: str) -> tuple[int, ...]:
    cpus = {int(cpu) if cpu.isdecimal() else -1 for cpu in text.split(",")}
    if len(cpus) != PAIR or not cpus <= os.sched_getaffinity(0):
        raise argparse.ArgumentTypeError(f"'{text}' is not two CPUs that this process may use")
    return tuple(sorted(cpus))


def _path(text: str) -> Path:
    return Path(text).resolve()


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--build", type=_path, default="build", metavar="DIR", help="Anax's build (build)")
    add("--output", type=_path, metavar="DIR", help="where the results go (BUILD/bench)")
    add(
        "--mpi",
        type=_path,
        action="append",
        default=[],
        metavar="PREFIX",
        help="a further MPI, with mpicc and mpiexec in PREFIX/bin; may be repeated",
    )
    add("--minutes", type=float, default=10, help="stop then, if not all has settled (10)")
    add(
        "--suite",
        type=lambda text: _names(text, SUITES),
        default=SUITES,
        metavar="LIST",
        help=f"some of {','.join(SUITES)}",
    )
    add(
        "--collective",
        type=lambda text: _names(text, COLLECTIVES),
        default=COLLECTIVES,
        metavar="LIST",
        help=f"some of {','.join(COLLECTIVES)}",
    )
    add("--sizes", type=_sizes, metavar="LIST", help="(8,1K,32K,1M,16M,64M)")
    scenarios = tuple(scenario.name for scenario in network.SCENARIOS)
    add(
        "--network",
        type=lambda text: _names(text, scenarios),
        default=scenarios,
        metavar="LIST",
        help=f"the suite network's scenarios: some of {','.join(scenarios)}",
    )
    add("--cpus", type=_cpus, metavar="A,B", help="the CPUs to use (the first two cores)")
    add("--redraw", type=_path, metavar="RAW_JSON", help="time nothing; write the rest beside it")
    return parser


def choose_cells(suites: list[str], collectives: list[str], sizes: Sequence[int]) -> list[Cell]:
    cells: set[Cell] = set()
    if "pair" in suites:
        cells |= {Cell(name, 0 if name == "barrier" else s) for name in collectives for s in sizes}
    if "bf16" in suites and "allreduce" in collectives:
        narrow = {Cell(BF16_ALLREDUCE, size) for size in sizes}
        cells |= narrow | set(map(f32_counterpart, narrow))
    if "oversubscribed" in suites and "allreduce" in collectives:
        small = [size for size in sizes if size <= CROWDED_MAX_SIZE]
        cells |= {Cell("allreduce", size, ranks) for size in small for ranks in CROWDED_RANKS}
    return sorted(cells)


def measure(
    results: Results,
    contenders: Sequence[Contender],
    runner: Runner,
    targets: Sequence[Target],
    minutes: float,
) -> bool:
    """Returns whether the user let it finish."""
    results.setup["Environment"] = " ".join(f"`{name}={v}`" for name, v in ENVIRONMENT.items())
    for contender in contenders:
        able = (cell.ranks for cell in results.cells if contender.can_time(cell))
        if ranks := min(able, default=0):
            command = shlex.join(runner.command(contender, ranks))
            results.commands.setdefault(contender.name, command)

    started, has_finished = time.monotonic(), False
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt):  # what has been measured is still worth a report
        Schedule(contenders, results, targets).run(runner.launch, 60 * minutes)
        has_finished = True
    rounds = max((run.round for run in results.runs), default=0)
    results.setup["Effort"] = f"{rounds} rounds in {(time.monotonic() - started) / 60:.1f} minutes"
    return has_finished


def network_file(folder: Path, scenario: network.Scenario) -> Path:
    return folder / f"raw-{scenario.name}.json"


def write_network_report(measured: dict[network.Scenario, Results], output: Path) -> None:
    (output / "network.md").write_text(tables.network_report(measured), encoding="utf-8")
    print(f"{tables.network_summary(measured)}\nTables: {output / 'network.md'}")


def compare_across_hosts(
    options: argparse.Namespace,
    scenarios: Sequence[network.Scenario],
    contenders: Sequence[Contender],
    minutes: float,
) -> list[Results]:
    try:
        network.check_bed()
    except UnavailableError as error:
        print(f"compare: the suite network is skipped: {error}", file=sys.stderr)
        return []
    measured = {}
    for scenario in scenarios:
        print(f"compare: {scenario.title}", file=sys.stderr)
        model = options.output / "programs" / f"{scenario.name}.json"
        network.write_machine(scenario, model)
        setup = machine.describe_setup(options.build, options.cpus)
        results = measured[scenario] = Results(setup, scenario.cells(options.sizes))
        has_finished = measure(
            results,
            network.contenders_for(scenario, contenders),
            network.BedRunner(options.cpus, (), scenario, model),
            scenario.targets(results.cells),
            minutes / len(scenarios),
        )
        results.save(network_file(options.output, scenario))
        if not has_finished:
            break
    write_network_report(measured, options.output)
    return list(measured.values())


def compare(
    options: argparse.Namespace, cells: list[Cell], scenarios: Sequence[network.Scenario]
) -> list[Results]:
    programs = options.output / "programs"
    programs.mkdir(parents=True, exist_ok=True)
    contenders, problems = find_contenders(options.build, programs, options.mpi)
    for problem in problems:
        print(f"compare: {problem}", file=sys.stderr)
    if not cells:
        return compare_across_hosts(options, scenarios, contenders, options.minutes)

    runner = Runner(options.cpus, find_isolation())
    if not runner.isolation:
        print(
            "compare: no namespaces here, so launchers share this host's network", file=sys.stderr
        )
    results = Results(machine.describe_setup(options.build, options.cpus), cells, problems=problems)
    spared = options.minutes * NETWORK_SHARE if scenarios else 0
    has_finished = measure(results, contenders, runner, TARGETS, options.minutes - spared)
    results.save(options.output / "raw.json")
    write_report(results, options.output)
    if not scenarios or not has_finished:
        return [results]
    return [results, *compare_across_hosts(options, scenarios, contenders, spared)]


def redraw(path: Path, output: Path) -> None:
    """Any file of the suite network stands for all of them."""
    files = {scenario: network_file(path.parent, scenario) for scenario in network.SCENARIOS}
    results = Results.load(path)
    if path in files.values():
        measured = {each: Results.load(file) for each, file in files.items() if file.exists()}
        write_network_report(measured, output)
    else:
        write_report(results, output)


def write_report(results: Results, output: Path) -> None:
    analysis = Analysis(results.runs)
    folder = output / "plots"
    folder.mkdir(parents=True, exist_ok=True)
    for earlier in folder.glob("*.svg"):
        if earlier.name.startswith((*OPERATIONS, "overview")):
            earlier.unlink()
    for name, figure in plots.draw_all(results, analysis).items():
        (folder / name).write_text(figure, encoding="utf-8")
    (output / "report.md").write_text(tables.report(results, analysis), encoding="utf-8")
    print(tables.summary(results, analysis))
    print(f"Tables: {output / 'report.md'}\nPlots:  {folder}")


def succeeded(results: Results) -> bool:
    measured = {run.contender for run in results.runs}
    anax_failed = any(problem.startswith("Anax") for problem in results.problems)
    return not anax_failed and bool(measured & set(ANAX)) and bool(measured - set(ANAX))


def main() -> int:
    parser = make_parser()
    options = parser.parse_args()
    if options.redraw:
        try:
            redraw(options.redraw, options.output or options.redraw.parent)
        except (OSError, ValueError) as error:
            parser.error(str(error))
        return 0

    cells = choose_cells(options.suite, options.collective, options.sizes or DEFAULT_SIZES)
    has_network = "network" in options.suite and "allreduce" in options.collective
    scenarios = [each for each in network.SCENARIOS if has_network and each.name in options.network]
    options.cpus = options.cpus or machine.first_two_cores()
    if not cells and not scenarios:
        parser.error("--suite, --collective and --sizes leave nothing to time")
    if not 0 <= options.minutes < math.inf:
        parser.error("--minutes must be 0 or more")
    if len(options.cpus) < PAIR:
        parser.error("this needs two cores; --cpus can name two threads of one")

    options.output = options.output or options.build / "bench"
    measured = compare(options, cells, scenarios)
    return 0 if measured and all(map(succeeded, measured)) else 1


if __name__ == "__main__":
    sys.exit(main())

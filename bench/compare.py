#!/usr/bin/env python3
"""Times Anax beside MPI libraries on two cores, and writes raw.json, report.md and plots/*.svg.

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
from pathlib import Path

from comparison import machine, plots, tables
from comparison.analysis import Analysis, f32_counterpart
from comparison.contenders import find_contenders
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

SUITES = ("pair", "bf16", "oversubscribed")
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
    add("--sizes", type=_sizes, default=DEFAULT_SIZES, metavar="LIST", help="(8,1K,32K,1M,16M,64M)")
    add("--cpus", type=_cpus, metavar="A,B", help="the CPUs to use (the first two cores)")
    add("--redraw", type=_path, metavar="RAW_JSON", help="time nothing; write the rest beside it")
    return parser


def choose_cells(suites: list[str], collectives: list[str], sizes: list[int]) -> list[Cell]:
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
    options: argparse.Namespace, cells: list[Cell], cpus: tuple[int, ...], output: Path
) -> Results:
    contenders, problems = find_contenders(options.build, output / "programs", options.mpi)
    runner = Runner(cpus, find_isolation())
    results = Results(machine.describe_setup(options.build, cpus), cells, problems=problems)
    results.setup["Environment"] = " ".join(f"`{name}={v}`" for name, v in ENVIRONMENT.items())
    for contender in contenders:
        if ranks := min((cell.ranks for cell in cells if contender.can_time(cell)), default=0):
            command = shlex.join(runner.command(contender, ranks))
            results.commands.setdefault(contender.name, command)
    for problem in problems:
        print(f"compare: {problem}", file=sys.stderr)
    if not runner.isolation:
        print(
            "compare: no namespaces here, so launchers share this host's network", file=sys.stderr
        )

    started = time.monotonic()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt):  # what has been measured is still worth a report
        Schedule(contenders, results).run(runner.launch, 60 * options.minutes)
    rounds = max((run.round for run in results.runs), default=0)
    results.setup["Effort"] = f"{rounds} rounds in {(time.monotonic() - started) / 60:.1f} minutes"
    return results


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
            results = Results.load(options.redraw)
        except (OSError, ValueError) as error:
            parser.error(str(error))
        write_report(results, options.output or options.redraw.parent)
        return 0

    cells = choose_cells(options.suite, options.collective, options.sizes)
    cpus = options.cpus or machine.first_two_cores()
    if not cells:
        parser.error("--suite, --collective and --sizes leave nothing to time")
    if not 0 <= options.minutes < math.inf:
        parser.error("--minutes must be 0 or more")
    if len(cpus) < PAIR:
        parser.error("this needs two cores; --cpus can name two threads of one")

    output = options.output or options.build / "bench"
    output.mkdir(parents=True, exist_ok=True)
    results = measure(options, cells, cpus, output)
    results.save(output / "raw.json")
    write_report(results, output)
    return 0 if succeeded(results) else 1


if __name__ == "__main__":
    sys.exit(main())

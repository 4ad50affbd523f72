#!/usr/bin/env python3
"""Measures batches and the server against their targets. Run it on an idle machine.

host      against MPI_Put and a flush, in every MPI that is found
network   against one libfabric write for each item, between two network namespaces
overlap   the example `overlap`, over a slow link between two namespaces
"""

from __future__ import annotations

import argparse
import os
import random
import re
import statistics
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))

from comparison import contenders, intervals, launch  # noqa: E402
from comparison.contenders import Mpi, UnavailableError, tool_output  # noqa: E402

Command = tuple[str, ...]

HOST_TARGETS = {64: 1.8, 4096: 0.95}  # by the bytes of an item
NETWORK_TARGETS = {64: 40.0}
OVERLAP_TARGET = 85.0  # per cent
PROVIDERS = ("net", "tcp")  # in libfabric 1.17, "tcp" is tcp;ofi_rxm
RATES = ("100mbit", "200mbit")  # the link is the bottleneck, and then the product is
PATTERNS = ("adjacent", "scattered")
ANAX = "Anax"


@dataclass(frozen=True)
class Setting:
    build: Path
    mpis: Sequence[Mpi]
    patterns: Sequence[str]
    rounds: int
    rates: Sequence[str]

    def program(self, name: str) -> str:
        return str(self.build / "bin" / name)


def figure(command: Command, pattern: str = r'items_per_s"?:? (\d+)') -> float:
    found = re.search(pattern, tool_output(*command))
    if not found:
        raise UnavailableError(f"{' '.join(command)} printed no result")
    return float(found[1])


def two_hosts(*options: str) -> Command:
    bed = contenders.ROOT / "tests" / "bed" / "bed.py"
    cpus = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    return (sys.executable, str(bed), "run", "--place", "0,1", "--bind", cpus, *options, "--")


def mpi_commands(setting: Setting) -> Iterator[tuple[str, Command]]:
    isolation = launch.find_isolation()
    environment = ("env", *(f"{name}={value}" for name, value in launch.ENVIRONMENT.items()))
    sources = (str(HERE / "put_mpi.c"), str(HERE / "rate.c"))
    for index, mpi in enumerate(setting.mpis):
        program = setting.program(f"put_mpi{index}")
        rpath = f"-Wl,-rpath,{mpi.prefix / 'lib'}"
        try:
            banner = tool_output(mpi.tool("mpiexec"), "--version")
            tool_output(
                mpi.tool("mpicc"), *contenders.COMPILER_FLAGS, *sources, rpath, "-o", program
            )
        except UnavailableError as error:
            print(f"A peer is missing: {error}")
            continue
        start = (*isolation, *environment, mpi.tool("mpiexec"), "-n", "2")
        if version := re.search(r"\((?:Open MPI|OpenRTE)\) (\S+)", banner):
            start += ("--allow-run-as-root", "--bind-to", "core", "--mca", "pml", "ob1")
            yield f"Open MPI {version[1]}", (*start, program)
            yield f"Open MPI {version[1]}, osc/sm", (*start, "--mca", "osc", "sm", program)
        elif version := re.search(r"HYDRA.*?Version:\s+(\S+)", banner, re.DOTALL):
            local = ("-launcher", "fork", "-hosts", "127.0.0.1", "-bind-to", "core")
            yield f"MPICH {version[1]}", (*start, *local, program)


def rates_of(commands: dict[str, Command], rounds: int) -> dict[str, list[float]]:
    """Each round runs all of them in a new order. A peer that fails is dropped, and reported."""
    rates: dict[str, list[float]] = {name: [] for name in commands}
    for number in range(rounds):
        for name in random.Random(number).sample(list(rates), len(rates)):
            try:
                rates[name].append(figure(commands[name]))
            except UnavailableError as error:
                if name == ANAX:
                    raise
                print(f"{name} is left out: {error}")
                del rates[name]
    return rates


def judge(label: str, estimate: intervals.Estimate, target: float) -> bool:
    is_met = estimate.low >= target
    verdict = "met" if is_met else "missed" if estimate.high < target else "unsettled"
    print(
        f"{label}: {estimate.value:.2f} ({estimate.low:.2f} to {estimate.high:.2f}), "
        f"target {target:g}: {verdict}",
        flush=True,
    )
    return is_met


def contest(
    setting: Setting, anax: Command, peers: dict[str, Command], targets: dict[int, float]
) -> bool:
    are_met = True
    for pattern in setting.patterns:
        for size, target in targets.items():
            options = ("-n", "2", "-b", str(size), "-e", str(size), "--json")
            options_of_pattern = ("--scattered",) if pattern == "scattered" else ()
            commands = {name: (*start, str(size), pattern) for name, start in peers.items()}
            commands[ANAX] = (*anax, "bench", "batch_write", *options, *options_of_pattern)
            rates = rates_of(commands, setting.rounds)
            medians = {name: statistics.median(each) for name, each in rates.items()}
            for name, median in medians.items():
                print(f"  {name:28} {median / 1e6:8.2f} M items/s")
            del medians[ANAX]
            if not medians:
                raise UnavailableError("there is no peer to compare with")
            best = max(medians, key=medians.__getitem__)
            ratios = [ours / theirs for ours, theirs in zip(rates[ANAX], rates[best])]
            label = f"{size} B, {pattern}, times {best}"
            are_met &= judge(label, intervals.median_estimate(ratios), target)
    return are_met


def on_one_host(setting: Setting) -> bool:
    return contest(setting, (setting.program("anax"),), dict(mpi_commands(setting)), HOST_TARGETS)


def across_hosts(setting: Setting) -> bool:
    program = setting.program("write_fabric")
    peers = {
        f"libfabric {provider}": (*two_hosts(), "env", f"FI_PROVIDER={provider}", program)
        for provider in PROVIDERS
    }
    return contest(setting, (*two_hosts(), setting.program("anax")), peers, NETWORK_TARGETS)


def overlapped(setting: Setting) -> bool:
    are_met = True
    for rate in setting.rates:
        shares: list[float] = []
        for _ in range(setting.rounds):
            line = tool_output(*two_hosts("--rate", rate), setting.program("overlap")).strip()
            print(f"  {line}")
            shares += map(float, re.findall(r"(-?[\d.]+)%", line))
        estimate = intervals.median_estimate(shares)
        are_met &= judge(f"per cent hidden at {rate}", estimate, OVERLAP_TARGET)
    return are_met


PARTS = {"host": on_one_host, "network": across_hosts, "overlap": overlapped}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", choices=PARTS, action="append", help="default: all three")
    parser.add_argument("--pattern", choices=PATTERNS, action="append", help="default: both")
    parser.add_argument("--build", type=Path, default=contenders.ROOT / "build")
    parser.add_argument("--mpi", type=Path, action="append", default=[], help="one more prefix")
    parser.add_argument("--rounds", type=int, default=9, help="6 or more give an interval")
    parser.add_argument("--rate", action="append", help="of the slow link; default: two")
    given = parser.parse_args()
    if given.rounds < 1:
        parser.error("--rounds must be at least 1")
    mpis = [*contenders.DEBIAN_MPIS, *map(Mpi, given.mpi)]
    patterns = given.pattern or PATTERNS
    setting = Setting(given.build.resolve(), mpis, patterns, given.rounds, given.rate or RATES)

    are_met = True
    for part in given.only or PARTS:
        print(f"== {part}", flush=True)
        try:
            are_met &= PARTS[part](setting)
        except UnavailableError as error:
            print(f"Not measured: {error}")
            are_met = False
    return 0 if are_met else 1


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/env python3
"""Checks that Anax's own choice of algorithm is predicted at most 5% slower than the best flat one,
on allocations of LUMI-G: one Slurm hostlist a line, one rank a node.

A rival is not simulated if a lower bound on its time shows that it cannot be that much faster."""

import argparse
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MARGIN = 1.05
NOT_FLAT = ("hierarchical", "two_level", "dragonfly")
ELEMENT_BYTES = 4
POST_BYTES = 256 << 10  # the largest post between hosts
CACHE_LINE = 64  # AllReduce rounds its blocks up to it


@dataclass(frozen=True)
class Case:
    collective: str
    ranks: int
    size: int  # of the whole vector, in bytes


def lower_bound_us(case: Case, algorithm: str, figures: dict[str, float]) -> float:
    """In the simulator's model. It is the busy time of the root or of the average rank, to which
    algorithms that wait for a peer in every step add those waits."""
    copy, reduce = 1 / figures["copy_rate"], 1 / figures["reduce_rate"]
    wire, post = 1 / figures["process_rate"], figures["message_cost"]
    peers, depth = case.ranks - 1, case.ranks.bit_length() - 1
    if case.collective == "broadcast":
        by_algorithm = {
            "eager": peers * case.size * wire,
            "binomial": depth * case.size * wire,
            "ring": peers * (figures["injection_latency"] + min(case.size, POST_BYTES) * copy),
        }
        return 1e6 * by_algorithm.get(algorithm, 0)
    block = case.size / case.ranks
    if case.collective != "allreduce":
        block = max(block // ELEMENT_BYTES, 1) * ELEMENT_BYTES
    elif algorithm == "eager":
        return 1e6 * peers * (post + case.size * reduce)
    elif algorithm in ("recursive_doubling", "binomial"):
        return 1e6 * depth * case.size * reduce
    passes = {"allreduce": (reduce, copy), "reduce_scatter": (reduce,)}.get(
        case.collective, (copy,)
    )
    per_peer = 0.0
    if algorithm in ("eager", "direct"):
        per_peer = post
    elif algorithm in ("ring", "pairwise"):
        is_one_post = block + CACHE_LINE <= POST_BYTES
        per_peer = figures["injection_latency"] + (block * wire if is_one_post else 0)
    return 1e6 * peers * sum(per_peer + block * taking for taking in passes)


class Comparison:
    def __init__(self, command: str) -> None:
        self.command = command
        parameters = self.ask("topo", "show", "--machine=lumi-g")["parameters"]
        self.figures = {name: figure["value"] for name, figure in parameters.items()}
        self.algorithms = self.ask("info")["algorithms"]
        self.ratios: list[float] = []
        self.simulated = self.bounded = 0

    def ask(self, *arguments: str) -> Any:
        command = [self.command, *arguments, "--json"]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    def simulate(self, collective: str, nodes: str, sizes: str, algorithm: str) -> list[Any]:
        case = ["--machine=lumi-g", f"--nodes={nodes}", f"--bytes={sizes}", f"--algo={algorithm}"]
        rows = self.ask("sim", collective, *case)
        return rows if isinstance(rows, list) else [rows]

    def rivals(self, collective: str) -> list[str]:
        """Across hosts, only AllReduce has a `direct` that differs from `eager`."""
        left_out = NOT_FLAT if collective == "allreduce" else (*NOT_FLAT, "direct")
        return [name for name in self.algorithms[collective] if name not in left_out]

    def compare(self, collective: str, nodes: str, sizes: str) -> None:
        chosen = self.simulate(collective, nodes, sizes, "auto")
        best = {row["bytes"]: row for row in chosen}
        for rival in self.rivals(collective):
            others = [row for row in chosen if row["algorithm"] != rival]
            close = [str(row["bytes"]) for row in others if self.may_win(collective, rival, row)]
            self.simulated += len(close)
            self.bounded += len(others) - len(close)
            for row in self.simulate(collective, nodes, ",".join(close), rival) if close else []:
                best[row["bytes"]] = min(best[row["bytes"]], row, key=lambda r: r["time_us"])
        for own in chosen:
            winner = best[own["bytes"]]
            self.ratios.append(own["time_us"] / winner["time_us"])
            print(
                f"{collective} {own['ranks']:5} nodes {own['bytes']:10} bytes",
                f"{self.ratios[-1]:6.3f} {own['algorithm']} against {winner['algorithm']}",
                flush=True,
            )

    def may_win(self, collective: str, rival: str, own: Any) -> bool:
        case = Case(collective, own["ranks"], own["bytes"])
        return bool(MARGIN * lower_bound_us(case, rival, self.figures) < own["time_us"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("allocations", type=Path)
    parser.add_argument("--anax", default="anax", help="the command")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth allocation")
    parser.add_argument("--bytes", default="64M", help="as for anax sim")
    parser.add_argument(
        "--collective",
        nargs="+",
        default=["allreduce"],
        choices=["allreduce", "reduce_scatter", "allgather", "broadcast", "alltoall"],
    )
    options = parser.parse_args()
    comparison = Comparison(options.anax)
    for nodes in options.allocations.read_text(encoding="utf-8-sig").split()[:: options.every]:
        for collective in options.collective:
            comparison.compare(collective, nodes, options.bytes)
    ratios = comparison.ratios
    if not ratios:
        parser.error(f"{options.allocations} has no allocation")
    over = sum(ratio > MARGIN for ratio in ratios)
    print(f"{len(ratios)} cases, {over} above {MARGIN}")
    print(f"{comparison.simulated} rivals simulated, the worst ratio {max(ratios):.4f}")
    print(f"{comparison.bounded} rivals ruled out by their bounds")
    return over > 0


if __name__ == "__main__":
    sys.exit(main())

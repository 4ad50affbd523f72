#!/usr/bin/env python3
"""Checks that Anax's own choice of algorithm is predicted at most 5% slower than the best flat one,
on allocations of LUMI-G: one Slurm hostlist a line."""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

MARGIN = 1.05
HIERARCHICAL = ("hierarchical", "two_level", "dragonfly")


def simulate(options: argparse.Namespace, nodes: str, sizes: str, algorithms: str) -> Any:
    case = ["--machine=lumi-g", f"--nodes={nodes}", f"--bytes={sizes}", f"--algo={algorithms}"]
    command = [options.anax, "sim", options.collective, *case, "--json"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def choice(options: argparse.Namespace, nodes: str) -> list[float]:
    rows = simulate(options, nodes, options.bytes, options.algo)
    ratios = []
    for own in (row for row in rows if row["choice"] == "auto"):
        rivals = [r for r in rows if r["bytes"] == own["bytes"] and r["choice"] == "named"]
        flat = [row for row in rivals if row["algorithm"] not in HIERARCHICAL]
        best = min(flat, key=lambda row: row["time_us"])
        ratios.append(own["time_us"] / best["time_us"])
        print(
            f"{own['ranks']:5} nodes {own['bytes']:10} bytes {ratios[-1]:8.3f}",
            f"{own['algorithm']} against {best['algorithm']}",
            flush=True,
        )
    return ratios


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("allocations", type=Path)
    parser.add_argument("--anax", default="anax", help="the command")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth allocation")
    parser.add_argument("--bytes", default="8:64M", help="as for anax sim")
    parser.add_argument("--algo", default="all", help="auto and its rivals")
    parser.add_argument("--collective", default="allreduce")
    options = parser.parse_args()
    allocations = options.allocations.read_text().split()[:: options.every]
    ratios = [ratio for nodes in allocations for ratio in choice(options, nodes)]
    over = sum(ratio > MARGIN for ratio in ratios)
    print(f"{len(ratios)} cases, the worst {max(ratios):.4f}, {over} above {MARGIN}")
    return over > 0


if __name__ == "__main__":
    sys.exit(main())

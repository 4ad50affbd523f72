#!/usr/bin/env python3
"""Compares the torch.distributed backend with tuned Gloo, on this host.

Both run in the same processes, in alternating batches, so that they meet the same state of the
machine. A speed-up is the median over rounds of Gloo's time divided by Anax's, with its 95%
confidence interval. Times are geometric means over the rounds that lie in that interval.
A missed target does not change the exit status.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import socket
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from comparison.intervals import Estimate, median_estimate

# The least gain that is expected on 2 ranks.
TARGETS = {
    "all_reduce, 8 B": 15,
    "all_reduce, 1 KiB": 15,
    "all_reduce, 32 KiB": 15,
    "all_reduce, 1 MiB": 6,
    "all_reduce, 64 MiB": 2.5,
}


def measure(options: argparse.Namespace) -> list[dict[str, Any]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo", "ANAX_INTERFACE": "lo"}
    environment["OMP_NUM_THREADS"] = "1"
    if options.build:
        environment["PYTHONPATH"] = str(options.build.resolve() / "python")
    command = [options.python, "-m", "torch.distributed.run", f"--nproc-per-node={options.ranks}"]
    command += ["--master-addr=127.0.0.1", f"--master-port={port}", "--local-addr=127.0.0.1"]
    command += [str(Path(__file__).with_name("gloo_ranks.py")), str(options.seconds), options.only]
    output = subprocess.check_output(command, env=environment, text=True)
    return [json.loads(line) for line in output.splitlines() if line.startswith("{")]


def verdict(gain: Estimate, target: float) -> str:
    """A target is met or missed only if the whole confidence interval says so."""
    return "met" if gain.low >= target else "missed" if gain.high < target else "unsettled"


def summarise(samples: dict[str, Any], ranks: int) -> dict[str, Any]:
    rounds = [(gloo, samples["anax"][i]) for i, gloo in enumerate(samples["gloo"])]
    gain = median_estimate([gloo / anax for gloo, anax in rounds])
    # Each backend's own median could come from another state of the machine than the other's.
    typical = [(gloo, anax) for gloo, anax in rounds if gain.low <= gloo / anax <= gain.high]
    target = TARGETS.get(samples["case"]) if ranks == 2 else None
    return {
        "case": samples["case"],
        "torch": samples["torch"],
        "rounds": len(rounds),
        "gloo_us": statistics.geometric_mean(gloo for gloo, _ in typical) * 1e6,
        "anax_us": statistics.geometric_mean(anax for _, anax in typical) * 1e6,
        "gain": gain.value,
        "interval": [gain.low, gain.high],
        "target": target,
        "verdict": target and verdict(gain, target),
    }


def three_digits(number: float) -> str:
    decimals = 2 - math.floor(math.log10(number))
    return f"{round(number, decimals):,.{max(decimals, 0)}f}"


def print_table(rows: list[dict[str, Any]], ranks: int) -> None:
    print(f"PyTorch {rows[0]['torch']}, {ranks} ranks, float32, {rows[0]['rounds']} rounds.\n")
    print("| Case | Gloo, µs | Anax, µs | Speed-up | Target |\n|---|--:|--:|--:|---|")
    for row in rows:
        numbers = row["gloo_us"], row["anax_us"], row["gain"], *row["interval"]
        figures = "{} | {} | {} ({}-{})".format(*map(three_digits, numbers))
        target = f"{row['target']}: {row['verdict']}" if row["target"] else ""
        print(f"| {row['case']} | {figures} | {target} |")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    python = os.environ.get("ANAX_TEST_TORCH") or sys.executable
    parser.add_argument("--python", default=python, help="has PyTorch (default: $ANAX_TEST_TORCH)")
    parser.add_argument("--build", type=Path, help="use this build, not the installed package")
    parser.add_argument("--ranks", type=int, default=2, choices=(2, 3, 4, 6, 12))
    parser.add_argument("--seconds", type=float, default=150, help="how long to measure")
    parser.add_argument("--only", default="", help="the cases that match this expression")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    try:
        rows = [summarise(samples, options.ranks) for samples in measure(options)]
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"compare_gloo: {error}\nDoes {options.python} have PyTorch?", file=sys.stderr)
        return 1
    if not rows:
        parser.error(f"no case matches {options.only!r}")
    if options.json:
        print(json.dumps(rows, indent=2))
    else:
        print_table(rows, options.ranks)
    return 0


if __name__ == "__main__":
    sys.exit(main())

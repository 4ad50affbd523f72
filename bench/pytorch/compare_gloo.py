#!/usr/bin/env python3
"""Compares the torch.distributed backend with tuned Gloo, on this host.

Both run in the same processes, in alternating batches, so that they meet the same state of the
machine. The gain is the median over rounds of Gloo's time divided by Anax's, with its quartiles.
"""

from __future__ import annotations

import argparse
import json
import os
import socket
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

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
    command += [
        str(Path(__file__).with_name("gloo_ranks.py")),
        str(options.rounds),
        str(options.seconds),
        options.only,
    ]
    output = subprocess.check_output(command, env=environment, text=True)
    return [json.loads(line) for line in output.splitlines() if line.startswith("{")]


def summarise(samples: dict[str, Any], ranks: int) -> dict[str, Any]:
    gains = [gloo / samples["anax"][i] for i, gloo in enumerate(samples["gloo"])]
    low, gain, high = statistics.quantiles(gains, method="inclusive")
    target = TARGETS.get(samples["case"]) if ranks == 2 else None
    return {
        "case": samples["case"],
        "gloo_us": statistics.median(samples["gloo"]) * 1e6,
        "anax_us": statistics.median(samples["anax"]) * 1e6,
        "gain": gain,
        "quartiles": [low, high],
        "target": target,
        "met": target and gain >= target,
    }


def print_table(rows: list[dict[str, Any]]) -> None:
    print("| Case | Gloo, µs | Anax, µs | Gain (quartiles) | Target |\n|---|--:|--:|--:|---|")
    for row in rows:
        times = "{gloo_us:,.1f} | {anax_us:,.1f}".format_map(row)
        gain = "{gain:.2f} ({quartiles[0]:.2f} to {quartiles[1]:.2f})".format_map(row)
        verdict = f"{row['target']}: {'met' if row['met'] else 'missed'}" if row["target"] else ""
        print(f"| {row['case']} | {times} | {gain} | {verdict} |")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    python = os.environ.get("ANAX_TEST_TORCH") or sys.executable
    parser.add_argument("--python", default=python, help="has PyTorch (default: $ANAX_TEST_TORCH)")
    parser.add_argument("--build", type=Path, help="use this build, not the installed package")
    parser.add_argument("--ranks", type=int, default=2, choices=(2, 3, 4, 6, 12))
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--seconds", type=float, default=0.03, help="the length of a batch")
    parser.add_argument("--only", default="", help="the cases that match this expression")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    if options.rounds < 2:
        parser.error("give at least 2 rounds")
    try:
        rows = [summarise(samples, options.ranks) for samples in measure(options)]
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"compare_gloo: {error}\nDoes {options.python} have PyTorch?", file=sys.stderr)
        return 1
    if options.json:
        print(json.dumps(rows, indent=2))
    else:
        print_table(rows)
    return int(any(row["met"] is False for row in rows))


if __name__ == "__main__":
    sys.exit(main())

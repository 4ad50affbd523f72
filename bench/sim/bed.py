#!/usr/bin/env python3
"""Sets predictions against measurements on the namespace test bed: two groups of two hosts, with a
slow link between the groups. Nothing is fitted: the machine file holds the link's nominal rate."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

BED = Path(__file__).resolve().parents[2] / "tests" / "bed" / "bed.py"
HOSTS = 4
TOLERANCE = 0.15
TCP_PAYLOAD = 1448 / 1514  # of each Ethernet frame


def machine(megabits: int) -> dict[str, Any]:
    veth = 1.5e9  # roughly, and it hardly matters
    return {
        "format": "anax-machine",
        "version": 1,
        "name": "bed",
        "family": "generic",
        "shape": {"nodes_per_board": HOSTS // 2},
        "groups": 2,
        "cables_per_pair": 1,
        "host_prefix": "host",
        "host_digits": 1,
        "parameters": {
            "rank3_rate": megabits * 1e6 / 8 * TCP_PAYLOAD,
            "injection_rate": veth,
            "process_rate": veth,
            "injection_latency": 15e-6,
            "message_cost": 5e-6,
            "eager_bytes": 65536,
        },
    }


def output_of(command: list[str], **settings: str) -> Any:
    done = subprocess.run(command, env=os.environ | settings, stdout=subprocess.PIPE, check=False)
    if done.returncode:
        sys.exit(done.returncode)
    return json.loads(done.stdout)


def measure(options: argparse.Namespace, path: Path, nodes: str, algorithm: str) -> Any:
    bed = [sys.executable, str(BED), "run", "--groups=2", f"--group-rate={options.mbit}mbit"]
    sizes = ["-b", options.first, "-e", options.last, "-f4", "--iters=3", "--warmup=1"]
    bench = [options.anax, "bench", "allreduce", *sizes, "--algo", algorithm, "--json"]
    command = [*bed, "--place", options.place, "--", *bench]
    return output_of(command, ANAX_MACHINE=str(path), ANAX_NODES=nodes)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--anax", default="anax", help="the command")
    parser.add_argument("--mbit", type=int, default=400, help="the rate between the groups")
    parser.add_argument("--place", default="0,2,1,3", help="each rank's host")
    parser.add_argument("--first", default="4M", help="size")
    parser.add_argument("--last", default="16M", help="size")
    options = parser.parse_args()
    nodes = ",".join(f"host{host}" for host in options.place.split(","))
    worst = 0.0
    print("algorithm       bytes  measured_ms  predicted_ms   error")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "bed.json"
        path.write_text(json.dumps(machine(options.mbit)))
        for algorithm in ("ring", "dragonfly"):
            for row in measure(options, path, nodes, algorithm):
                case = [f"--machine={path}", f"--nodes={nodes}", f"--bytes={row['bytes']}"]
                sim = [options.anax, "sim", "allreduce", *case, "--algo", algorithm, "--json"]
                measured, predicted = row["time_us"] / 1e3, output_of(sim)["time_us"] / 1e3
                error = predicted / measured - 1
                worst = max(worst, abs(error))
                print(
                    f"{algorithm:10} {row['bytes']:10} {measured:12.1f} {predicted:13.1f}",
                    f"{error:+7.1%}",
                    flush=True,
                )
    return worst > TOLERANCE


if __name__ == "__main__":
    sys.exit(main())

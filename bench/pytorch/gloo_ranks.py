"""The ranks of compare_gloo.py. Rank 0 prints each case's samples as a line of JSON."""

from __future__ import annotations

import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterator

import anax.torch
import torch
import torch.distributed as dist

Step = Callable[[], object]
Case = Callable[[dist.ProcessGroup], tuple[Step, Step]]  # gives an untimed and a timed step

SIZES = {"8 B": 8, "1 KiB": 2**10, "32 KiB": 2**15, "1 MiB": 2**20, "64 MiB": 2**26}


def nothing() -> None:
    pass


def all_reduce(nbytes: int, empty: Callable[[int], torch.Tensor] = torch.empty) -> Case:
    def prepare(group: dist.ProcessGroup) -> tuple[Step, Step]:
        rank, size = group.rank(), group.size()
        pattern = torch.arange(nbytes // 4).remainder(1021).float()
        source = pattern + rank
        tensor = empty(len(source)).copy_(source)
        dist.all_reduce(tensor, group=group)
        if not torch.equal(tensor, pattern * size + sum(range(size))):
            raise SystemExit(f"{group.name()} gave a wrong sum of {nbytes} bytes")
        return lambda: tensor.copy_(source), lambda: dist.all_reduce(tensor, group=group)

    return prepare


def ddp_step(group: dist.ProcessGroup) -> tuple[Step, Step]:
    """Four layers of 1024 by 1024, which have 16 MiB of gradients, and 32 examples a rank."""
    torch.manual_seed(0)
    layers = [part for _ in range(4) for part in (torch.nn.Linear(1024, 1024), torch.nn.GELU())]
    model = torch.nn.parallel.DistributedDataParallel(
        torch.nn.Sequential(*layers), process_group=group
    )
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
    batch = torch.randn(32, 1024)

    def step() -> None:
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()

    return nothing, step


def decode_step(group: dist.ProcessGroup) -> tuple[Step, Step]:
    """One token through 12 layers shaped like GPT-2's smallest, with 128 tokens cached. Heads and
    hidden units are divided among the ranks, so each layer makes two calls of 3 KiB."""
    functional = torch.nn.functional
    width, heads, hidden = 768, 12 // group.size(), 3072 // group.size()
    shapes = (3 * heads * 64, width), (width, heads * 64), (hidden, width), (width, hidden)
    layers = [[torch.randn(shape) / width for shape in shapes] for _ in range(12)]
    caches = torch.randn(12, 2, 1, heads, 128, 64)
    token = torch.ones(1, width)

    def summed(part: torch.Tensor) -> torch.Tensor:
        dist.all_reduce(part, group=group)
        return part

    def step() -> None:
        with torch.inference_mode():
            x = token
            for i, (project, merge, up, down) in enumerate(layers):
                new = functional.linear(functional.layer_norm(x, (width,)), project)
                new = new.view(3, 1, heads, 1, 64)
                caches[i, :, :, :, -1:] = new[1:]
                seen = functional.scaled_dot_product_attention(new[0], *caches[i])
                x = x + summed(functional.linear(seen.view(1, -1), merge))
                inner = functional.gelu(functional.linear(functional.layer_norm(x, (width,)), up))
                x = x + summed(functional.linear(inner, down))

    return nothing, step


def cases() -> Iterator[tuple[str, Case]]:
    for name, nbytes in SIZES.items():
        yield f"all_reduce, {name}", all_reduce(nbytes)
    yield "all_reduce, 1 MiB of shareable memory", all_reduce(2**20, anax.torch.empty)
    yield "DDP step", ddp_step
    yield "Tensor-parallel decode step", decode_step


def batch_seconds(steps: tuple[Step, Step], repeats: int) -> float:
    """The mean time of a step on the slowest rank."""
    prepare, step = steps
    total = 0.0
    dist.barrier()
    for _ in range(repeats):
        prepare()
        start = time.perf_counter()
        step()
        total += time.perf_counter() - start
    slowest = torch.tensor(total / repeats)
    dist.all_reduce(slowest, dist.ReduceOp.MAX)
    return float(slowest)


def main(rounds: int, seconds: float, only: str) -> None:
    # Gloo's threads inherit both settings, which make it several times faster on few cores.
    cpus = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, {cpus[int(os.environ["RANK"]) % len(cpus)]})
    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    dist.init_process_group("anax")
    groups = {name: dist.new_group(backend=name) for name in ("gloo", "anax")}
    for name, case in cases():
        if not re.search(only, name):
            continue
        steps, repeats = {}, {}
        for backend, group in groups.items():
            steps[backend] = case(group)
            batch_seconds(steps[backend], 2)
            repeats[backend] = max(2, min(2000, int(seconds / batch_seconds(steps[backend], 3))))
        samples: dict[str, list[float]] = {backend: [] for backend in groups}
        for number in range(rounds):
            for backend in sorted(groups, reverse=number % 2 == 1):
                samples[backend].append(batch_seconds(steps[backend], repeats[backend]))
        if dist.get_rank() == 0:
            print(json.dumps({"case": name, **samples}), flush=True)
    dist.destroy_process_group()


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2]), sys.argv[3])

"""The ranks of compare_gloo.py. Rank 0 prints each case's samples as a line of JSON."""

from __future__ import annotations

import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial

import anax.torch
import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel

SIZES = {"8 B": 8, "1 KiB": 2**10, "32 KiB": 2**15, "1 MiB": 2**20, "64 MiB": 2**26}
BATCH_SECONDS = 0.03
MIN_ROUNDS = 6  # the fewest that give a confidence interval


@dataclass
class Case:
    """Both backends work on the same memory where they can, since its placement matters."""

    step: Callable[[dist.ProcessGroup], torch.Tensor]  # returns what it has computed
    prepare: Callable[[], object] = lambda: None  # before each step, and not timed


def all_reduce(nbytes: int, empty: Callable[[int], torch.Tensor] = torch.empty) -> Case:
    source = torch.arange(nbytes // 4).remainder(1021).float() + dist.get_rank()
    tensor = empty(len(source))

    def step(group: dist.ProcessGroup) -> torch.Tensor:
        dist.all_reduce(tensor, group=group)
        return tensor

    return Case(step, lambda: tensor.copy_(source))


def ddp_step() -> Case:
    """Four layers of 1024 by 1024, which have 16 MiB of gradients, and 32 examples a rank."""
    batch = torch.randn(32, 1024)

    @cache
    def trainer(group: dist.ProcessGroup) -> tuple[torch.nn.Module, torch.optim.Optimizer]:
        torch.manual_seed(0)
        layers = [part for _ in range(4) for part in (torch.nn.Linear(1024, 1024), torch.nn.GELU())]
        model = DistributedDataParallel(torch.nn.Sequential(*layers), process_group=group)
        return model, torch.optim.SGD(model.parameters(), lr=1e-3)

    def step(group: dist.ProcessGroup) -> torch.Tensor:
        model, optimizer = trainer(group)
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()
        return next(model.parameters()).grad

    return Case(step)


def decode_step() -> Case:
    """One token through 12 layers shaped like GPT-2's smallest, with 128 tokens cached. Heads and
    hidden units are divided among the ranks, so each layer makes two calls of 3 KiB."""
    functional, ranks = torch.nn.functional, dist.get_world_size()
    width, heads, hidden = 768, 12 // ranks, 3072 // ranks
    shapes = (3 * heads * 64, width), (width, heads * 64), (hidden, width), (width, hidden)
    layers = [[torch.randn(shape) / width for shape in shapes] for _ in range(12)]
    caches = torch.randn(12, 2, 1, heads, 128, 64)
    token = torch.ones(1, width)

    def summed(part: torch.Tensor, group: dist.ProcessGroup) -> torch.Tensor:
        dist.all_reduce(part, group=group)
        return part

    def step(group: dist.ProcessGroup) -> torch.Tensor:
        with torch.inference_mode():
            x = token
            for i, (project, merge, up, down) in enumerate(layers):
                new = functional.linear(functional.layer_norm(x, (width,)), project)
                new = new.view(3, 1, heads, 1, 64)
                caches[i, :, :, :, -1:] = new[1:]
                seen = functional.scaled_dot_product_attention(new[0], *caches[i])
                x = x + summed(functional.linear(seen.view(1, -1), merge), group)
                inner = functional.gelu(functional.linear(functional.layer_norm(x, (width,)), up))
                x = x + summed(functional.linear(inner, down), group)
            return x

    return Case(step)


def makers() -> Iterator[tuple[str, Callable[[], Case]]]:
    for name, nbytes in SIZES.items():
        yield f"all_reduce, {name}", partial(all_reduce, nbytes)
    yield "all_reduce, 1 MiB of shareable memory", partial(all_reduce, 2**20, anax.torch.empty)
    yield "DDP step", ddp_step
    yield "Tensor-parallel decode step", decode_step


def run_once(case: Case, group: dist.ProcessGroup) -> torch.Tensor:
    case.prepare()
    return case.step(group)


def largest(seconds: float) -> float:
    value = torch.tensor(seconds)
    dist.all_reduce(value, dist.ReduceOp.MAX)
    return float(value)


def batch_seconds(case: Case, group: dist.ProcessGroup, repeats: int) -> float:
    """The mean time of a step on the slowest rank."""
    prepare, step, total = case.prepare, case.step, 0.0
    run_once(case, group)  # brings the ranks together, and the case into the caches
    for _ in range(repeats):
        prepare()
        start = time.perf_counter()
        step(group)
        total += time.perf_counter() - start
    return largest(total / repeats)


def main(seconds: float, only: str) -> None:
    # Gloo's threads inherit both settings, which make it several times faster on few cores.
    cpus = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, {cpus[int(os.environ["RANK"]) % len(cpus)]})
    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    dist.init_process_group("anax")
    torch.manual_seed(dist.get_rank())
    groups = {name: dist.new_group(backend=name) for name in ("gloo", "anax")}
    cases = {name: make() for name, make in makers() if re.search(only, name)}

    repeats = {}
    for name, case in cases.items():
        want, got = (run_once(case, group).clone() for group in groups.values())
        if (got - want).abs().max() > 1e-4 * want.abs().max():
            raise SystemExit(f"{name}: the results of Anax and Gloo differ")
        for backend, group in groups.items():
            step_seconds = min(batch_seconds(case, group, 2) for _ in range(3))
            repeats[name, backend] = max(2, min(2000, int(BATCH_SECONDS / step_seconds)))

    # Each round has every case, so a passing state of the machine decides none of them.
    samples: dict[str, dict[str, list[float]]] = {name: {"gloo": [], "anax": []} for name in cases}
    start, rounds = time.monotonic(), 0
    while cases and (rounds < MIN_ROUNDS or largest(time.monotonic() - start) < seconds):
        for name, case in cases.items():
            for backend in sorted(groups, reverse=rounds % 2 == 1):
                mean = batch_seconds(case, groups[backend], repeats[name, backend])
                samples[name][backend].append(mean)
        rounds += 1
    if dist.get_rank() == 0:
        for name, times in samples.items():
            print(json.dumps({"case": name, "torch": torch.__version__, **times}), flush=True)
    dist.destroy_process_group()


if __name__ == "__main__":
    main(float(sys.argv[1]), sys.argv[2])

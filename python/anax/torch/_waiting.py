"""Waits with a timeout, and the errors that tell who was missing."""

from __future__ import annotations

import time
from collections.abc import Callable
from datetime import timedelta

from anax._errors import Error, TimeoutError


def seconds(timeout: timedelta | None) -> float | None:
    """PyTorch writes "no timeout" as None, as 0 and as -1 ms."""
    return timeout.total_seconds() if timeout and timeout.days >= 0 else None


def poll(is_done: Callable[[], bool], timeout: float) -> bool:
    """False if the time ran out."""
    start = time.monotonic()
    while not is_done():
        waited = time.monotonic() - start
        if waited > timeout:
            return False
        time.sleep(min(waited / 8, 0.02))
    return True


def absent(ranks: list[int], place: str, timeout: float) -> TimeoutError:
    who = f"rank {ranks[0]}" if len(ranks) == 1 else f"ranks {ranks}"
    advice = "all ranks must make the same calls in one order"
    return TimeoutError(f"{who} did not reach {place} within {timeout:g} s; {advice}")


def explain(error: Error, global_ranks: list[int]) -> Error:
    """The library counts ranks within the group, and users count them within the job."""
    if global_ranks == list(range(len(global_ranks))):
        return error
    return type(error)(f"{error} (this group's ranks are the job's {global_ranks})")

"""Joining a group by an id that travels through torch's store.

A store outlives groups, and even restarts of a job, and the names of groups repeat. So no key is
used twice: each rank draws a number, and rank 0 answers every number that is drawn.
"""

from __future__ import annotations

import time

import torch.distributed as dist

from anax import _native
from anax._errors import TimeoutError

_DRAWN, _ANSWERED, _GROUPS = "anax/drawn", "anax/answered", "anax/groups"


def _hand_out(store: dist.Store, id: bytes, others: int, timeout: float) -> None:
    group = store.add(_GROUPS, 1)
    answered = store.add(_ANSWERED, 0)
    deadline, pause = time.monotonic() + timeout, 0.001
    while (taken := store.add(f"anax/taken/{group}", 0)) < others:
        if time.monotonic() > deadline:
            raise TimeoutError(f"only {taken + 1} of {others + 1} ranks came within {timeout:g} s")
        for number in range(answered + 1, store.add(_DRAWN, 0) + 1):
            store.set(f"anax/id/{number}", b"%d %b" % (group, id))
            answered = store.add(_ANSWERED, 1)
        time.sleep(pause)
        pause = min(pause * 1.5, 0.05)


def _fetch(store: dist.Store) -> bytes:
    key = f"anax/id/{store.add(_DRAWN, 1)}"
    group, id = bytes(store.get(key)).split(b" ", 1)
    store.set(key, b"")  # the id is a secret, and not every store can delete
    store.add(f"anax/taken/{int(group)}", 1)
    return id


def join(store: dist.Store, rank: int, size: int, timeout: float) -> _native.Comm:
    config = timeout, 0.0, None, None, False
    if rank > 0:
        return _native.create(_fetch(store), rank, size, config)
    id = _native.create_id(None)
    try:
        _hand_out(store, id, size - 1, timeout)
        return _native.create(id, rank, size, config)
    except BaseException:
        _native.cancel_id(id)
        raise

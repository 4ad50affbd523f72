"""Joining a group by an id that travels through torch's store.

A store outlives groups, and even restarts of a job, and the names of groups repeat. So no key is
used twice: each rank draws a number, and rank 0 answers every number that is drawn.
"""

from __future__ import annotations

from datetime import timedelta

import torch.distributed as dist

from anax import _native
from anax.torch._waiting import absent, poll

_DRAWN, _ANSWERED, _GROUPS = "anax/drawn", "anax/answered", "anax/groups"
_PLACE = "the group's start-up"


def _hand_out(store: dist.Store, id: bytes, size: int, timeout: float) -> None:
    group = store.add(_GROUPS, 1)
    taken = f"anax/taken/{group}"

    def answer() -> bool:
        for number in range(store.add(_ANSWERED, 0) + 1, store.add(_DRAWN, 0) + 1):
            store.set(f"anax/id/{number}", b"%d %b" % (group, id))
            store.add(_ANSWERED, 1)
        return bool(store.add(taken, 0) >= size - 1)

    if not poll(answer, timeout):
        late = [rank for rank in range(1, size) if not store.add(f"{taken}/{rank}", 0)]
        if late:
            raise absent(late, _PLACE, timeout)


def _fetch(store: dist.Store, rank: int, timeout: float) -> bytes:
    key = f"anax/id/{store.add(_DRAWN, 1)}"
    try:
        store.wait([key], timedelta(seconds=timeout))  # the store's own timeout is the job's
    except dist.DistStoreError:
        raise absent([0], _PLACE, timeout) from None
    group, id = bytes(store.get(key)).split(b" ", 1)
    store.set(key, b"")  # the id is a secret, and not every store can delete
    store.add(f"anax/taken/{int(group)}/{rank}", 1)
    store.add(f"anax/taken/{int(group)}", 1)
    return id


def join(store: dist.Store, rank: int, size: int, timeout: float) -> _native.Comm:
    config = timeout, 0.0, None, None, False
    if rank > 0:
        return _native.create(_fetch(store, rank, timeout), rank, size, config)
    id = _native.create_id(None)
    try:
        _hand_out(store, id, size, timeout)
        return _native.create(id, rank, size, config)
    except BaseException:
        _native.cancel_id(id)
        raise

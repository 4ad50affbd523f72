"""A process group's life, its messages, and how it runs the library's calls."""

from __future__ import annotations

import warnings
from datetime import timedelta
from typing import Any, NoReturn, Self

import torch
import torch.distributed as dist
from torch import Tensor

from anax import _native
from anax._errors import Error, UnsupportedError
from anax.torch._meeting import join
from anax.torch._tensors import Staging, only
from anax.torch._uncompiled import uncompiled
from anax.torch._waiting import explain, seconds
from anax.torch._work import Backlog, Finished, Result

# A method of the communicator, with its arguments.
Step = tuple[Any, ...]

# torch.distributed only waits on what a synchronous call returns, so one object serves them all.
DONE = Finished([])


@uncompiled
class GroupBase(dist.ProcessGroup):
    def __init__(self, options: Any) -> None:
        super().__init__(options.group_rank, options.group_size)
        self._rank: int = options.group_rank
        self._size: int = options.group_size
        self._name: str = options.group_id
        self._description = ""
        self._store = options.store
        self._timeout: float = options.timeout.total_seconds()
        global_ranks = list(options.global_ranks_in_group)
        try:
            self._comm = join(self._store, self._rank, self._size, self._timeout)
        except Error as error:
            raise explain(error, global_ranks) from None
        self._collectives = Backlog(self._comm, global_ranks, in_order=True)
        self._sends = Backlog(self._comm, global_ranks, in_order=False)
        self._receives = Backlog(self._comm, global_ranks, in_order=False)
        self._stream: _native.Stream | None = None

    def _run(self, opts: Any, staging: Staging, result: Result, *steps: Step) -> dist.Work:
        """Runs collectives on the caller's thread, or queues them on the group's stream."""
        try:
            if opts.asyncOp:
                stream = self._stream = self._stream or _native.Stream()
                for call, *arguments in steps:
                    call(*arguments, stream, staging)
                return self._collectives.add(stream, staging, result, seconds(opts.timeout))
            self._collectives.drain()
            for call, *arguments in steps:
                call(*arguments)
        except Error as error:
            raise self._collectives.explain(error) from None
        staging.finish()
        return DONE

    def _post(self, tensors: list[Tensor], peer: int, tag: int, *, receives: bool) -> dist.Work:
        """Each message has a stream of its own, so that none waits for another."""
        staging = Staging()
        memory = staging.open([only(tensors)], read=not receives, write=receives)
        # The library's workers end with the last stream, so one stays for the life of the group.
        self._stream = self._stream or _native.Stream()
        stream = _native.Stream()
        call = self._comm.recv_tagged if receives else self._comm.send_tagged
        backlog = self._receives if receives else self._sends
        try:
            call(memory.address, memory.count, memory.type, peer, tag, stream, staging)
        except Error as error:
            raise backlog.explain(error) from None
        return backlog.add(stream, staging, tensors)

    def send(self, tensors: list[Tensor], peer: int, tag: int = 0) -> dist.Work:
        return self._post(tensors, peer, tag, receives=False)

    def recv(self, tensors: list[Tensor], peer: int, tag: int = 0) -> dist.Work:
        work = self._post(tensors, peer, tag, receives=True)
        work.source_rank = work._source_rank = lambda: peer
        return work

    def recv_anysource(self, tensors: list[Tensor], tag: int = 0) -> NoReturn:
        raise UnsupportedError("the anax backend cannot receive from any source; give `src`")

    def abort(self) -> None:
        self._comm.abort("the process group was aborted")

    def shutdown(self) -> None:
        self._collectives.close()
        self._sends.close()
        self._receives.sweep()
        self._stream = None
        # Closing would wait for a receive that nobody may answer. Its stream then owns the rest.
        if not self._receives.works:
            self._comm.close()

    def set_timeout(self, timeout: timedelta) -> None:
        warnings.warn("an anax group keeps the timeout with which it was made", stacklevel=2)

    def getBackendName(self) -> str:
        return "anax"

    def get_group_store(self) -> dist.Store:
        return self._store

    # PyTorch keeps these in a C++ backend object, which a group written in Python does not have.

    @property
    def _device_types(self) -> list[torch.device]:
        return [torch.device("cpu")]

    def _get_backend(self, device: torch.device) -> Self:
        if device.type != "cpu":
            raise UnsupportedError(f"the anax backend takes tensors on the CPU, not {device}")
        return self

    def getGroupName(self) -> str:
        return self._name

    def setGroupName(self, name: str) -> None:
        self._name = name

    def getGroupDesc(self) -> str:
        return self._description

    def setGroupDesc(self, description: str) -> None:
        self._description = description

    get_backend = _get_backend
    _set_group_name = setGroupName
    _set_group_desc = setGroupDesc
    group_name = property(getGroupName)
    group_desc = property(getGroupDesc)

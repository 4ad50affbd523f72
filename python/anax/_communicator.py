"""Communicators: joining, messages, dividing and ending."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self, get_args

from anax import _native
from anax._collectives import Collectives
from anax._errors import ArgumentError
from anax._native import Buffer
from anax._streams import Stream

Layer = Literal["cache", "numa", "host", "router", "chassis", "group"]

_DEFAULT_TIMEOUT, _FOREVER, _NO_COLOR = 0.0, -1.0, -1


def _seconds(timeout: float | None) -> float:
    if timeout is None:
        return _DEFAULT_TIMEOUT
    if not timeout > 0:
        raise ArgumentError(f"a timeout is seconds above 0, math.inf or None, and not {timeout}")
    return _FOREVER if timeout == math.inf else timeout


@dataclass(frozen=True, kw_only=True)
class Config:
    """Options of a communicator. None takes the value from the ANAX_ settings."""

    timeout: float | None = None
    """Seconds, or math.inf, for start-up and for each wait."""
    start_timeout: float | None = None
    """For start-up, in place of `timeout`."""
    algorithm: str | None = None
    """As ANAX_ALGO; the same on all ranks."""
    interface: str | None = None
    """As ANAX_INTERFACE."""
    deterministic: bool = False
    """Reduce in rank order, whatever the size and the placement; the same on all ranks."""


def _encode(config: Config | None) -> tuple[float, float, str | None, str | None, bool]:
    config = config or Config()
    timeouts = _seconds(config.timeout), _seconds(config.start_timeout)
    return *timeouts, config.algorithm, config.interface, config.deterministic


class Send(NamedTuple):
    """A message for `Communicator.exchange` to send."""

    array: object
    peer: int
    tag: int = 0


class Recv(NamedTuple):
    """A message for `Communicator.exchange` to receive."""

    array: object
    peer: int
    tag: int = 0


def create_id(interface: str | None = None) -> bytes:
    """Makes the id of one communicator. It holds a secret: whoever has it can join.

    This process brings the ranks together, so it must live until all have joined.
    """
    return _native.create_id(interface)


def cancel_id(id: bytes) -> None:
    """In the process that made the id: gives it up, so that ranks which wait with it fail."""
    _native.cancel_id(id)


class Communicator(Collectives):
    """A group of ranks. Make one with `from_env`, `create` or `connect`.

    Leaving a `with` block closes it. If an exception leaves the block, it is aborted first, so
    that the other ranks learn the reason and do not wait.
    """

    __slots__ = ()

    @classmethod
    def from_env(cls, config: Config | None = None) -> Self:
        """Joins the job that started this process. Without a launcher, that has one rank."""
        return cls(_native.from_env(_encode(config)))

    @classmethod
    def create(cls, id: bytes, rank: int, size: int, config: Config | None = None) -> Self:
        """Joins with an id from `create_id`, and returns when all ranks have."""
        return cls(_native.create(id, rank, size, _encode(config)))

    @classmethod
    def connect(
        cls, root: str, secret: str, rank: int, size: int, config: Config | None = None
    ) -> Self:
        """Joins at "HOST:PORT", where rank 0 listens. Only the ranks may know `secret`."""
        return cls(_native.connect(root, secret, rank, size, _encode(config)))

    @property
    def rank(self) -> int:
        return self._rank

    @property
    def size(self) -> int:
        return self._size

    def domains(self, layer: Layer = "host") -> list[int]:
        """Each rank's host, or other domain, numbered from 0 in order of lowest rank."""
        layers = get_args(Layer)
        if layer not in layers:
            raise ArgumentError(f"there is no layer {layer!r}; use one of {', '.join(layers)}")
        return self._handle.domains(layers.index(layer))

    def send(self, array: object, peer: int, *, tag: int = 0, stream: Stream | None = None) -> None:
        """May wait for the receive. Messages match in call order per peer and tag."""
        buffer = Buffer(array, False)
        queue = stream and stream._handle
        self._handle.send_tagged(
            buffer.address, buffer.count, buffer.type, peer, tag, queue, buffer
        )

    def recv(self, array: object, peer: int, *, tag: int = 0, stream: Stream | None = None) -> None:
        """The array must have as many bytes as the one that is sent."""
        buffer = Buffer(array, True)
        queue = stream and stream._handle
        self._handle.recv_tagged(
            buffer.address, buffer.count, buffer.type, peer, tag, queue, buffer
        )

    def exchange(self, messages: Iterable[Send | Recv], *, stream: Stream | None = None) -> None:
        """Runs all the messages at once, so that no order of them can deadlock."""
        batch, keep = [], []
        for message in messages:
            if not isinstance(message, (Send, Recv)):
                raise TypeError(f"a message is a Send or a Recv, not {type(message).__name__}")
            receives = isinstance(message, Recv)
            buffer = Buffer(message.array, receives)
            keep.append(buffer)
            batch.append((receives, buffer.address, buffer.count, buffer.type, *message[1:]))
        self._handle.send_recv_batch(batch, stream and stream._handle, keep)

    def split(self, color: int | None, key: int = 0) -> Communicator | None:
        """Collective. Ranks of one colour form a communicator, ordered by key and then by rank."""
        handle = self._handle.split(_NO_COLOR if color is None else color, key)
        return Communicator(handle) if handle else None

    def subset(self, ranks: Iterable[int]) -> Communicator | None:
        """A communicator of these ranks, in this order. Only they need call; others get None."""
        handle = self._handle.subset(tuple(ranks))
        return Communicator(handle) if handle else None

    def shrink(
        self, *, timeout: float | None = None, silence: float | None = None, min_ranks: int = 0
    ) -> tuple[Communicator, list[int]]:
        """After a failure: a communicator of the ranks that call this, and their old ranks.

        It waits `timeout` for a rank that runs but has not called, and `silence` for one that does
        not answer. It fails rather than go on with fewer than `min_ranks`.
        """
        handle, old_ranks = self._handle.shrink(_seconds(timeout), _seconds(silence), min_ranks)
        return Communicator(handle), old_ranks

    def abort(self, reason: str | None = None) -> None:
        """Makes pending and later calls raise AbortedError on every rank. Safe from any thread."""
        # No text may keep the abort from happening, not even a file name that is not UTF-8.
        text = reason and reason.encode(errors="backslashreplace").decode().replace("\0", "\\0")
        self._handle.abort(text)

    def check(self) -> None:
        """Raises the communicator's failure, if it has one. Does not wait."""
        self._handle.check()

    def close(self) -> None:
        """Waits for this rank's queued work, then leaves. Closing again does nothing."""
        self._handle.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        # sys.exit(0) is no failure, and must not disturb ranks that are still in their last call.
        if error is not None and not (isinstance(error, SystemExit) and not error.code):
            self.abort(repr(error))
        self.close()

    def __repr__(self) -> str:
        return f"<anax.Communicator, rank {self._rank} of {self._size}>"

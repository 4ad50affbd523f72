"""The collectives of a communicator."""

from __future__ import annotations

from collections.abc import Sequence

from anax import _native
from anax._buffers import DType, Op, blocks, expect, pair, reduction, required
from anax._errors import ArgumentError
from anax._native import Buffer
from anax._streams import Stream

Counts = Sequence[int]


class Collectives:
    """All ranks make these calls in the same order, with the same length, type, op and root.

    An array is any object with the buffer protocol or `__dlpack__`, contiguous in C order. Its
    shape does not matter. Counts and offsets are in items, one per rank; without offsets the
    blocks are packed in rank order. With a `stream` a call is queued, and returns at once.
    """

    __slots__ = ("_handle", "_rank", "_size")

    def __init__(self, handle: _native.Comm) -> None:
        self._handle = handle
        self._rank, self._size = handle.place()

    def barrier(self, *, stream: Stream | None = None) -> None:
        """Returns when every rank has called it."""
        self._handle.barrier(stream and stream._handle, None)

    def allreduce(
        self,
        send: object,
        recv: object = None,
        *,
        op: Op = "sum",
        dtype: DType | None = None,
        stream: Stream | None = None,
    ) -> None:
        """Every rank gets the reduction of all ranks' `send`; in place without `recv`."""
        source, target = keep = pair(send, recv)
        expect(target, source.count, "recv")
        element, operator = reduction(source, op, dtype)
        queue = stream and stream._handle
        self._handle.allreduce(
            source.address, target.address, source.count, element, operator, queue, keep
        )

    def reduce(
        self,
        send: object,
        recv: object = None,
        *,
        root: int = 0,
        op: Op = "sum",
        dtype: DType | None = None,
        stream: Stream | None = None,
    ) -> None:
        """The same on the root alone. Elsewhere `recv` is ignored, and `send` is only read."""
        source, target = keep = pair(send, recv) if root == self._rank else _alone(send, False)
        expect(target, source.count, "recv")
        how = *reduction(source, op, dtype), root
        queue = stream and stream._handle
        self._handle.reduce(source.address, target.address, source.count, *how, queue, keep)

    def broadcast(self, array: object, *, root: int = 0, stream: Stream | None = None) -> None:
        """Every rank gets the root's `array`."""
        buffer = Buffer(array, root != self._rank)
        queue = stream and stream._handle
        self._handle.broadcast(buffer.address, buffer.count, buffer.type, root, queue, buffer)

    def allgather(self, send: object, recv: object, *, stream: Stream | None = None) -> None:
        """Block i of `recv` gets rank i's `send`, which may be that very block."""
        source, target = keep = pair(send, required(recv, "recv"))
        expect(target, source.count * self._size, "recv")
        queue = stream and stream._handle
        self._handle.allgather(
            source.address, target.address, source.count, source.type, queue, keep
        )

    def allgatherv(
        self,
        send: object,
        recv: object,
        counts: Counts,
        offsets: Counts | None = None,
        *,
        stream: Stream | None = None,
    ) -> None:
        """Rank i sends counts[i] items."""
        source, target = keep = pair(send, required(recv, "recv"))
        layout = blocks(target, counts, offsets, self._size, "recv")
        expect(source, layout[0][self._rank], "send")
        queue = stream and stream._handle
        self._handle.allgatherv(source.address, target.address, *layout, source.type, queue, keep)

    def reduce_scatter(
        self,
        send: object,
        recv: object,
        *,
        op: Op = "sum",
        dtype: DType | None = None,
        stream: Stream | None = None,
    ) -> None:
        """Rank i gets the reduction of all ranks' block i. `recv` may be that very block."""
        source, target = keep = pair(send, required(recv, "recv"))
        expect(source, target.count * self._size, "send")
        how = reduction(source, op, dtype)
        queue = stream and stream._handle
        self._handle.reduce_scatter(source.address, target.address, target.count, *how, queue, keep)

    def reduce_scatterv(
        self,
        send: object,
        recv: object,
        counts: Counts,
        offsets: Counts | None = None,
        *,
        op: Op = "sum",
        dtype: DType | None = None,
        stream: Stream | None = None,
    ) -> None:
        """Rank i gets counts[i] items."""
        source, target = keep = pair(send, required(recv, "recv"))
        layout = blocks(source, counts, offsets, self._size, "send")
        expect(target, layout[0][self._rank], "recv")
        how = reduction(source, op, dtype)
        queue = stream and stream._handle
        self._handle.reduce_scatterv(source.address, target.address, *layout, *how, queue, keep)

    def gather(
        self, send: object, recv: object = None, *, root: int = 0, stream: Stream | None = None
    ) -> None:
        """Block i of the root's `recv` gets rank i's `send`. Elsewhere `recv` is ignored."""
        if root == self._rank:
            source, target = keep = pair(send, required(recv, "recv"))
            expect(target, source.count * self._size, "recv")
        else:
            source, target = keep = _alone(send, False)
        queue = stream and stream._handle
        self._handle.gather(
            source.address, target.address, source.count, source.type, root, queue, keep
        )

    def gatherv(
        self,
        send: object,
        recv: object = None,
        counts: Counts | None = None,
        offsets: Counts | None = None,
        *,
        root: int = 0,
        stream: Stream | None = None,
    ) -> None:
        """Rank i sends the root's counts[i] items. Only the root needs more than `send`."""
        layout: tuple[Counts | None, Counts | None] = None, None
        if root == self._rank:
            source, target = keep = pair(send, required(recv, "recv"))
            layout = blocks(target, counts, offsets, self._size, "recv")
        else:
            source, target = keep = _alone(send, False)
        queue = stream and stream._handle
        self._handle.gatherv(
            source.address, source.count, target.address, *layout, source.type, root, queue, keep
        )

    def scatter(
        self, send: object, recv: object, *, root: int = 0, stream: Stream | None = None
    ) -> None:
        """Rank i gets block i of the root's `send`. Elsewhere `send` is ignored."""
        if root == self._rank:
            source, target = keep = pair(required(send, "send"), required(recv, "recv"))
            expect(source, target.count * self._size, "send")
        else:
            source, target = keep = _alone(recv, True)
        queue = stream and stream._handle
        self._handle.scatter(
            source.address, target.address, target.count, target.type, root, queue, keep
        )

    def scatterv(
        self,
        send: object,
        recv: object,
        counts: Counts | None = None,
        offsets: Counts | None = None,
        *,
        root: int = 0,
        stream: Stream | None = None,
    ) -> None:
        """Rank i gets the root's counts[i] items. Only the root needs more than `recv`."""
        layout: tuple[Counts | None, Counts | None] = None, None
        if root == self._rank:
            source, target = keep = pair(required(send, "send"), required(recv, "recv"))
            layout = blocks(source, counts, offsets, self._size, "send")
        else:
            source, target = keep = _alone(recv, True)
        queue = stream and stream._handle
        self._handle.scatterv(
            source.address, *layout, target.address, target.count, target.type, root, queue, keep
        )

    def alltoall(self, send: object, recv: object = None, *, stream: Stream | None = None) -> None:
        """Block j of rank i's `send` becomes block i of rank j's `recv`; in place without it."""
        source, target = keep = pair(send, recv)
        expect(target, source.count, "recv")
        if source.count % (self._size * (source.width or 1)):
            raise ArgumentError(f"the items of send do not divide into {self._size} equal blocks")
        block = source.count // self._size
        queue = stream and stream._handle
        self._handle.alltoall(source.address, target.address, block, source.type, queue, keep)

    def alltoallv(
        self,
        send: object,
        recv: object,
        send_counts: Counts,
        recv_counts: Counts,
        send_offsets: Counts | None = None,
        recv_offsets: Counts | None = None,
        *,
        stream: Stream | None = None,
    ) -> None:
        """Rank i's send_counts[j] must be rank j's recv_counts[i]."""
        source, target = keep = pair(send, recv)
        sent = source.address, *blocks(source, send_counts, send_offsets, self._size, "send")
        received = target.address, *blocks(target, recv_counts, recv_offsets, self._size, "recv")
        self._handle.alltoallv(*sent, *received, source.type, stream and stream._handle, keep)


def _alone(array: object, writable: bool) -> tuple[Buffer, Buffer]:
    """Stands in for both sides on a rank whose other side the library ignores."""
    buffer = Buffer(array, writable)
    return buffer, buffer

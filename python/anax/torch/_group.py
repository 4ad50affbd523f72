"""The collectives of torch.distributed."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from anax._errors import ArgumentError, Error, UnsupportedError
from anax.torch._base import DONE, GroupBase, Step
from anax.torch._options import options
from anax.torch._tensors import PLAIN_REDUCTIONS, Memory, Staging, is_plain, only
from anax.torch._uncompiled import uncompiled
from anax.torch._waiting import absent, poll, seconds
from anax.torch._work import Finished

Tensors = list[Tensor]

_ROLL_CALL_TAG = 2**31 - 1
_SUM = dist.ReduceOp.SUM
_PLAIN_SUMS = PLAIN_REDUCTIONS[_SUM]


def _tensor(given: Tensor | Tensors) -> Tensor:
    """PyTorch gives each argument in a list of one, and the short forms give it bare."""
    return given if isinstance(given, Tensor) else only(given)


def _list(given: Tensors | list[Tensors]) -> Tensors:
    return given if not given or isinstance(given[0], Tensor) else only(given)


def _expect(memory: Memory, count: int, name: str) -> None:
    if memory.count != count:
        have, need = memory.count // memory.width, count // memory.width
        raise ArgumentError(f"the {name} has {have} elements, not {need}")


@uncompiled
class ProcessGroupAnax(GroupBase):
    """What init_process_group("anax") and new_group make."""

    def _per_rank(self, parts: Tensors, like: Tensor | None = None) -> Tensors:
        if len(parts) != self._size:
            raise ArgumentError(f"the list has {len(parts)} tensors for {self._size} ranks")
        if like is not None and any(part.numel() != like.numel() for part in parts):
            raise ArgumentError(f"every tensor of the list must have {like.numel()} elements")
        return parts

    def barrier(self, *given: Any, **named: Any) -> dist.Work:
        opts = options(given, named)
        if opts.asyncOp or not seconds(opts.timeout):
            return self._run(opts, Staging(), [], (self._comm.barrier,))
        self.barrier(timeout=opts.timeout).wait()  # only a queued call has a timeout of its own
        return DONE

    def _call_the_roll(self, timeout: float) -> None:
        """Rank 0 and each of the others greet one another, so either can tell who is missing."""
        peers, nothing = [0] if self._rank else range(1, self._size), [torch.empty(0)]
        greetings = {peer: self.recv(nothing, peer, _ROLL_CALL_TAG) for peer in peers}
        for peer in peers:
            self.send(nothing, peer, _ROLL_CALL_TAG)

        def missing() -> list[int]:
            return [peer for peer, greeting in greetings.items() if not greeting.is_completed()]

        if not poll(lambda: not missing(), timeout) and (late := missing()):
            error = absent(late, "monitored_barrier", timeout)
            self._comm.abort(str(error))
            raise self._collectives.explain(error)

    def monitored_barrier(
        self, timeout: timedelta | None = None, wait_all_ranks: bool = False
    ) -> None:
        """Always names all the ranks that are late."""
        self._call_the_roll(seconds(timeout) or self._timeout)
        self.barrier().wait()

    def broadcast(self, tensors: Tensors, *given: Any, **named: Any) -> dist.Work:
        tensors, opts, staging = [_tensor(tensors)], options(given, named, "root"), Staging()
        is_root = opts.rootRank == self._rank
        memory = staging.open(tensors, read=is_root, write=not is_root)
        step = self._comm.broadcast, memory.address, memory.count, memory.type, opts.rootRank
        return self._run(opts, staging, tensors, step)

    # ---- Reductions ----

    def allreduce(self, tensors: Tensors, *given: Any, **named: Any) -> dist.Work:
        opts: Any = given[0] if given else None
        # The commonest call costs less in the library than its staging would here.
        if type(opts) is dist.AllreduceOptions and not opts.asyncOp and len(tensors) == 1:
            tensor, op = tensors[0], opts.reduceOp
            how = (_PLAIN_SUMS if op == _SUM else PLAIN_REDUCTIONS.get(op.op, {})).get(tensor.dtype)
            if how and is_plain(tensor) and not self._collectives.works:
                address = tensor.data_ptr()
                try:
                    self._comm.allreduce(address, address, tensor.numel(), how[0], how[1])
                except Error as error:
                    raise self._collectives.explain(error) from None
                return DONE
        tensor, opts = _tensor(tensors), options(given, named, "op")
        if tensor.is_sparse:
            return self._allreduce_sparse(tensor, opts.reduceOp)
        return self.allreduce_coalesced([tensor], opts)

    def allreduce_coalesced(self, tensors: Tensors, *given: Any, **named: Any) -> dist.Work:
        opts, staging, steps = options(given, named), Staging(), []
        for tensor in tensors:
            memory = staging.open([tensor], read=True, write=True)
            both, op = memory.address, memory.operator(opts.reduceOp)
            steps.append((self._comm.allreduce, both, both, memory.count, memory.type, op))
        return self._run(opts, staging, tensors, *steps)

    def _allreduce_sparse(self, tensor: Tensor, op: dist.ReduceOp) -> dist.Work:
        """Gathers every rank's entries. It blocks, since it must first learn how many there are."""
        if op.op != _SUM:
            raise UnsupportedError("sparse tensors can only be summed")
        mine = tensor.detach().coalesce()
        shapes = torch.empty(self._size, 1 + mine.dim(), dtype=torch.int64)
        self.all_gather_single(shapes, torch.tensor([len(mine.values()), *mine.shape])).wait()
        if (shapes[:, 1:] != shapes[0, 1:]).any():
            raise ArgumentError(f"the ranks' tensors have the shapes {shapes[:, 1:].tolist()}")

        def gather(rows: Tensor) -> Tensor:
            parts = [rows.new_empty(count, *rows.shape[1:]) for count in shapes[:, 0].tolist()]
            self.allgather([parts], [rows]).wait()
            return torch.cat(parts)

        entries = gather(mine.indices().t()).t(), gather(mine.values())
        with torch.no_grad():
            total = torch.sparse_coo_tensor(*entries, mine.shape, check_invariants=False)
            tensor.copy_(total.coalesce())
        return Finished([tensor])

    def reduce(self, tensors: Tensors, *given: Any, **named: Any) -> dist.Work:
        tensors, opts, staging = [_tensor(tensors)], options(given, named, "root", "op"), Staging()
        memory = staging.open(tensors, read=True, write=opts.rootRank == self._rank)
        both, op = memory.address, memory.operator(opts.reduceOp)
        step = self._comm.reduce, both, both, memory.count, memory.type, op, opts.rootRank
        return self._run(opts, staging, tensors, step)

    def _reduce_scatter(self, staging: Staging, output: Tensor, parts: Tensors, opts: Any) -> Step:
        """`parts` is a tensor for each rank, or one for them all."""
        shift = -self._rank * output.nbytes if len(parts) == 1 else None
        source, target = staging.open_both(parts, [output], shift)
        sides, op = (source.address, target.address), source.operator(opts.reduceOp)
        counts = source.counts(parts)
        if min(counts) == max(counts):
            _expect(source, target.count * self._size, "input")
            return self._comm.reduce_scatter, *sides, target.count, source.type, op
        _expect(target, counts[self._rank], "output")
        return self._comm.reduce_scatterv, *sides, counts, None, source.type, op

    def reduce_scatter(
        self, outputs: Tensors, inputs: list[Tensors], *given: Any, **named: Any
    ) -> dist.Work:
        output, opts, staging = _tensor(outputs), options(given, named, "op"), Staging()
        step = self._reduce_scatter(staging, output, self._per_rank(_list(inputs)), opts)
        return self._run(opts, staging, [output], step)

    def reduce_scatter_single(
        self, output: Tensor, input: Tensor, *given: Any, **named: Any
    ) -> dist.Work:
        return self.reduce_scatter_single_coalesced([output], [input], *given, **named)

    def reduce_scatter_single_coalesced(
        self, outputs: Tensors, inputs: Tensors, *given: Any, **named: Any
    ) -> dist.Work:
        opts, staging = options(given, named), Staging()
        pairs = zip(outputs, inputs, strict=True)
        steps = [self._reduce_scatter(staging, output, [input], opts) for output, input in pairs]
        return self._run(opts, staging, outputs, *steps)

    # ---- Gathering and scattering ----

    def _allgather(self, staging: Staging, parts: Tensors, input: Tensor) -> Step:
        """`parts` is a tensor for each rank, or one for them all."""
        source, target = staging.open_both([input], parts, self._rank * input.nbytes)
        counts = target.counts(parts)
        if min(counts) == max(counts):
            _expect(target, source.count * self._size, "output")
            return self._comm.allgather, source.address, target.address, source.count, source.type
        _expect(source, counts[self._rank], "input")
        return self._comm.allgatherv, source.address, target.address, counts, None, source.type

    def allgather(
        self, outputs: list[Tensors], inputs: Tensors, *given: Any, **named: Any
    ) -> dist.Work:
        opts, staging = options(given, named), Staging()
        parts = self._per_rank(_list(outputs))
        step = self._allgather(staging, parts, _tensor(inputs))
        return self._run(opts, staging, parts, step)

    def all_gather_single(
        self, output: Tensor, input: Tensor, *given: Any, **named: Any
    ) -> dist.Work:
        return self.all_gather_single_coalesced([output], [input], *given, **named)

    def all_gather_single_coalesced(
        self, outputs: Tensors, inputs: Tensors, *given: Any, **named: Any
    ) -> dist.Work:
        opts, staging = options(given, named), Staging()
        pairs = zip(outputs, inputs, strict=True)
        steps = [self._allgather(staging, [output], input) for output, input in pairs]
        return self._run(opts, staging, outputs, *steps)

    def allgather_coalesced(
        self, outputs: list[Tensors], inputs: Tensors, *given: Any, **named: Any
    ) -> dist.Work:
        opts, staging = options(given, named), Staging()
        pairs = zip(zip(*self._per_rank(outputs), strict=True), inputs, strict=True)
        steps = [self._allgather(staging, list(parts), input) for parts, input in pairs]
        return self._run(opts, staging, [part for row in outputs for part in row], *steps)

    def gather(
        self, outputs: list[Tensors], inputs: Tensors, *given: Any, **named: Any
    ) -> dist.Work:
        opts, input = options(given, named, "root"), _tensor(inputs)
        parts = self._per_rank(_list(outputs), input) if opts.rootRank == self._rank else []
        return self._gather(parts, input, opts)

    def gather_single(self, output: Tensor, input: Tensor, *given: Any, **named: Any) -> dist.Work:
        opts = options(given, named, "root")
        return self._gather([output] if opts.rootRank == self._rank else [], input, opts)

    def _gather(self, parts: Tensors, input: Tensor, opts: Any) -> dist.Work:
        """On the root, `parts` is a tensor for each rank, or one for them all."""
        staging, root = Staging(), opts.rootRank
        if parts:
            source, target = staging.open_both([input], parts)
            _expect(target, source.count * self._size, "output")
        else:
            source = target = staging.open([input], read=True)
        step = self._comm.gather, source.address, target.address, source.count, source.type, root
        return self._run(opts, staging, parts, step)

    def scatter(
        self, outputs: Tensors, inputs: list[Tensors], *given: Any, **named: Any
    ) -> dist.Work:
        opts = options(given, named, "root")
        staging, output, root = Staging(), _tensor(outputs), opts.rootRank
        if root == self._rank:
            source, target = staging.open_both(self._per_rank(_list(inputs), output), [output])
        else:
            source = target = staging.open([output], write=True)
        step = self._comm.scatter, source.address, target.address, target.count, target.type, root
        return self._run(opts, staging, [output], step)

    # ---- All to all ----

    def _alltoallv(
        self, source: Memory, sent: list[int], target: Memory, received: list[int]
    ) -> Step:
        sides = source.address, sent, None, target.address, received, None
        return self._comm.alltoallv, *sides, source.type

    def _counts_of_rows(self, memory: Memory, tensor: Tensor, splits: Sequence[int]) -> list[int]:
        rows = tensor.shape[0] if tensor.dim() else 1
        splits = splits or [rows // self._size] * self._size
        if len(splits) != self._size or sum(splits) != rows or min(splits) < 0:
            raise ArgumentError(
                f"{list(splits)} does not split {rows} rows among {self._size} ranks"
            )
        return [split * memory.count // max(rows, 1) for split in splits]

    def all_to_all_single(
        self,
        output: Tensor,
        input: Tensor,
        output_splits: Sequence[int],
        input_splits: Sequence[int],
        *given: Any,
        **named: Any,
    ) -> dist.Work:
        opts, staging = options(given, named), Staging()
        source, target = staging.open_both([input], [output])
        sent = self._counts_of_rows(source, input, input_splits)
        received = self._counts_of_rows(target, output, output_splits)
        # Counts that happen to be equal here need not be so elsewhere, and all must call alike.
        if output_splits or input_splits:
            step = self._alltoallv(source, sent, target, received)
        else:
            _expect(target, source.count, "output")
            step = self._comm.alltoall, source.address, target.address, sent[0], source.type
        return self._run(opts, staging, [output], step)

    def alltoall(self, outputs: Tensors, inputs: Tensors, *given: Any, **named: Any) -> dist.Work:
        opts, staging = options(given, named), Staging()
        source, target = staging.open_both(self._per_rank(inputs), self._per_rank(outputs))
        step = self._alltoallv(source, source.counts(inputs), target, target.counts(outputs))
        return self._run(opts, staging, outputs, step)

    # Earlier names, which parts of PyTorch still call.
    _allgather_base = all_gather_single
    _reduce_scatter_base = reduce_scatter_single
    allgather_into_tensor_coalesced = all_gather_single_coalesced
    reduce_scatter_tensor_coalesced = reduce_scatter_single_coalesced
    gather_into_tensor = gather_single
    alltoall_base = all_to_all_single

"""The collectives of torch.distributed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from anax._errors import ArgumentError, Error, UnsupportedError
from anax.torch._base import DONE, GroupBase, Step
from anax.torch._tensors import PLAIN_REDUCTIONS, Memory, Staging, is_plain, only
from anax.torch._work import Finished

Tensors = list[Tensor]


class _Defaults:
    """Stands in for the options that a direct caller of a group's method leaves out."""

    asyncOp = True
    rootRank = 0
    timeout = None
    reduceOp = dist.ReduceOp(dist.ReduceOp.SUM)


def _options(given: Any) -> Any:
    """Direct callers may also give just the operator or the root."""
    if hasattr(given, "asyncOp"):
        return given
    options = _Defaults()
    if isinstance(given, int):
        options.rootRank = given
    else:
        options.reduceOp = dist.ReduceOp(getattr(given, "op", given))
    return options


def _listed(tensors: Tensor | Tensors) -> Tensors:
    return [tensors] if isinstance(tensors, Tensor) else tensors


def _expect(memory: Memory, count: int, name: str) -> None:
    if memory.count != count:
        have, need = memory.count // memory.width, count // memory.width
        raise ArgumentError(f"the {name} has {have} elements, not {need}")


class ProcessGroupAnax(GroupBase):
    """What init_process_group("anax") and new_group make."""

    def _per_rank(self, parts: Tensors, like: Tensor | None = None) -> Tensors:
        if len(parts) != self._size:
            raise ArgumentError(f"the list has {len(parts)} tensors for {self._size} ranks")
        if like is not None and any(part.numel() != like.numel() for part in parts):
            raise ArgumentError(f"every tensor of the list must have {like.numel()} elements")
        return parts

    def barrier(self, opts: Any = _Defaults) -> dist.Work:
        is_timed = bool(opts.timeout and opts.timeout.total_seconds() > 0)
        work = self._run(opts.asyncOp or is_timed, Staging(), [], (self._comm.barrier,))
        if is_timed and not opts.asyncOp:
            work.wait(opts.timeout)
        return work

    def broadcast(self, tensors: Tensors, opts: Any = _Defaults) -> dist.Work:
        tensors, opts, staging = _listed(tensors), _options(opts), Staging()
        is_root = opts.rootRank == self._rank
        memory = staging.open([only(tensors)], read=is_root, write=not is_root)
        step = self._comm.broadcast, memory.address, memory.count, memory.type, opts.rootRank
        return self._run(opts.asyncOp, staging, tensors, step)

    # ---- Reductions ----

    def allreduce(self, tensors: Tensors, opts: Any = _Defaults) -> dist.Work:
        # The commonest call costs less in the library than its staging would here.
        if type(opts) is dist.AllreduceOptions and not opts.asyncOp and len(tensors) == 1:
            tensor = tensors[0]
            how = PLAIN_REDUCTIONS.get((tensor.dtype, int(opts.reduceOp.op)))
            if how and is_plain(tensor) and not self._collectives.works:
                address = tensor.data_ptr()
                try:
                    self._comm.allreduce(address, address, tensor.numel(), how[0], how[1])
                except Error as error:
                    raise self._collectives.explain(error) from None
                return DONE
        tensors, opts = _listed(tensors), _options(opts)
        if only(tensors).is_sparse:
            return self._allreduce_sparse(tensors[0], opts.reduceOp)
        return self.allreduce_coalesced(tensors, opts)

    def allreduce_coalesced(self, tensors: Tensors, opts: Any = _Defaults) -> dist.Work:
        staging, steps = Staging(), []
        for tensor in tensors:
            memory = staging.open([tensor], read=True, write=True)
            both, op = memory.address, memory.operator(opts.reduceOp)
            steps.append((self._comm.allreduce, both, both, memory.count, memory.type, op))
        return self._run(opts.asyncOp, staging, tensors, *steps)

    def _allreduce_sparse(self, tensor: Tensor, op: dist.ReduceOp) -> dist.Work:
        """Gathers every rank's entries. It blocks, since it must first learn how many there are."""
        if op.op != dist.ReduceOp.SUM:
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

    def reduce(self, tensors: Tensors, opts: Any = _Defaults) -> dist.Work:
        tensors, opts, staging = _listed(tensors), _options(opts), Staging()
        memory = staging.open([only(tensors)], read=True, write=opts.rootRank == self._rank)
        both, op = memory.address, memory.operator(opts.reduceOp)
        step = self._comm.reduce, both, both, memory.count, memory.type, op, opts.rootRank
        return self._run(opts.asyncOp, staging, tensors, step)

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
        self, outputs: Tensors, inputs: list[Tensors], opts: Any = _Defaults
    ) -> dist.Work:
        staging = Staging()
        step = self._reduce_scatter(staging, only(outputs), self._per_rank(only(inputs)), opts)
        return self._run(opts.asyncOp, staging, outputs, step)

    def reduce_scatter_single(
        self, output: Tensor, input: Tensor, opts: Any = _Defaults
    ) -> dist.Work:
        return self.reduce_scatter_single_coalesced([output], [input], opts)

    def reduce_scatter_single_coalesced(
        self, outputs: Tensors, inputs: Tensors, opts: Any = _Defaults
    ) -> dist.Work:
        staging = Staging()
        pairs = zip(outputs, inputs, strict=True)
        steps = [self._reduce_scatter(staging, output, [input], opts) for output, input in pairs]
        return self._run(opts.asyncOp, staging, outputs, *steps)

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
        self, outputs: list[Tensors], inputs: Tensors, opts: Any = _Defaults
    ) -> dist.Work:
        staging = Staging()
        parts = self._per_rank(outputs if isinstance(inputs, Tensor) else only(outputs))
        step = self._allgather(staging, parts, only(_listed(inputs)))
        return self._run(opts.asyncOp, staging, parts, step)

    def all_gather_single(self, output: Tensor, input: Tensor, opts: Any = _Defaults) -> dist.Work:
        return self.all_gather_single_coalesced([output], [input], opts)

    def all_gather_single_coalesced(
        self, outputs: Tensors, inputs: Tensors, opts: Any = _Defaults
    ) -> dist.Work:
        staging = Staging()
        pairs = zip(outputs, inputs, strict=True)
        steps = [self._allgather(staging, [output], input) for output, input in pairs]
        return self._run(opts.asyncOp, staging, outputs, *steps)

    def allgather_coalesced(
        self, outputs: list[Tensors], inputs: Tensors, opts: Any = _Defaults
    ) -> dist.Work:
        staging = Staging()
        pairs = zip(zip(*self._per_rank(outputs), strict=True), inputs, strict=True)
        steps = [self._allgather(staging, list(parts), input) for parts, input in pairs]
        return self._run(opts.asyncOp, staging, [part for row in outputs for part in row], *steps)

    def gather(self, outputs: list[Tensors], inputs: Tensors, opts: Any = _Defaults) -> dist.Work:
        staging, input, root = Staging(), only(inputs), opts.rootRank
        parts = self._per_rank(only(outputs), input) if root == self._rank else []
        if parts:
            source, target = staging.open_both([input], parts)
        else:
            source = target = staging.open([input], read=True)
        step = self._comm.gather, source.address, target.address, source.count, source.type, root
        return self._run(opts.asyncOp, staging, parts, step)

    def scatter(self, outputs: Tensors, inputs: list[Tensors], opts: Any = _Defaults) -> dist.Work:
        staging, output, root = Staging(), only(outputs), opts.rootRank
        if root == self._rank:
            source, target = staging.open_both(self._per_rank(only(inputs), output), [output])
        else:
            source = target = staging.open([output], write=True)
        step = self._comm.scatter, source.address, target.address, target.count, target.type, root
        return self._run(opts.asyncOp, staging, outputs, step)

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
        opts: Any = _Defaults,
    ) -> dist.Work:
        staging = Staging()
        source, target = staging.open_both([input], [output])
        sent = self._counts_of_rows(source, input, input_splits)
        received = self._counts_of_rows(target, output, output_splits)
        # Counts that happen to be equal here need not be so elsewhere, and all must call alike.
        if output_splits or input_splits:
            step = self._alltoallv(source, sent, target, received)
        else:
            _expect(target, source.count, "output")
            step = self._comm.alltoall, source.address, target.address, sent[0], source.type
        return self._run(opts.asyncOp, staging, [output], step)

    def alltoall(self, outputs: Tensors, inputs: Tensors, opts: Any = _Defaults) -> dist.Work:
        staging = Staging()
        source, target = staging.open_both(self._per_rank(inputs), self._per_rank(outputs))
        step = self._alltoallv(source, source.counts(inputs), target, target.counts(outputs))
        return self._run(opts.asyncOp, staging, outputs, step)

    # Earlier names, which parts of PyTorch still call.
    _allgather_base = all_gather_single
    _reduce_scatter_base = reduce_scatter_single
    allgather_into_tensor_coalesced = all_gather_single_coalesced
    reduce_scatter_tensor_coalesced = reduce_scatter_single_coalesced
    alltoall_base = all_to_all_single

"""From tensors to the contiguous memory, types and operators that the library takes."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.distributed import ReduceOp

from anax._buffers import BOOLEAN, COMPLEX, NUMBER, OPAQUE, OPS, TYPES, operator_for
from anax._errors import ArgumentError, UnsupportedError

_OP_NAMES = {
    ReduceOp.SUM: "sum", ReduceOp.PRODUCT: "prod", ReduceOp.MIN: "min", ReduceOp.MAX: "max",
    ReduceOp.AVG: "avg", ReduceOp.BAND: "band", ReduceOp.BOR: "bor", ReduceOp.BXOR: "bxor",
}  # fmt: skip

_NUMBERS = {
    torch.int8: "i8", torch.int16: "i16", torch.int32: "i32", torch.int64: "i64",
    torch.uint8: "u8", torch.uint16: "u16", torch.uint32: "u32", torch.uint64: "u64",
    torch.float16: "f16", torch.bfloat16: "bf16", torch.float32: "f32", torch.float64: "f64",
}  # fmt: skip

# The library's type, how many of its elements make an item, and the kind of item.
_FORMATS = {dtype: (TYPES[name], 1, NUMBER) for dtype, name in _NUMBERS.items()} | {
    torch.bool: (TYPES["u8"], 1, BOOLEAN),
    torch.complex64: (TYPES["f32"], 2, COMPLEX),
    torch.complex128: (TYPES["f64"], 2, COMPLEX),
}

# For the path that cannot afford a function call: the type and the operator, by ReduceOp and dtype.
PLAIN_REDUCTIONS = {
    op: {dtype: (TYPES[name], OPS[op_name]) for dtype, name in _NUMBERS.items()}
    for op, op_name in _OP_NAMES.items()
}

_PLAIN_CLASSES = (Tensor, torch.nn.Parameter)
_STRIDED = torch.strided


def is_plain(tensor: Tensor) -> bool:
    """Whether the memory at data_ptr() is the tensor's values, in order."""
    return bool(
        type(tensor) in _PLAIN_CLASSES
        and tensor.is_cpu
        and tensor.layout is _STRIDED
        and tensor.is_contiguous()
        and not tensor.is_neg()
        and not tensor.is_conj()
    )


def only(tensors: Sequence[Tensor]) -> Tensor:
    if len(tensors) != 1:
        raise ArgumentError(f"the call takes one tensor on each rank, not {len(tensors)}")
    return tensors[0]


class Memory:
    """A plain tensor, as the library sees it. Items of unknown types are moved as bytes."""

    __slots__ = ("address", "count", "kind", "tensor", "type", "width")
    width: int

    def __init__(self, tensor: Tensor) -> None:
        known = _FORMATS.get(tensor.dtype)
        self.type, self.width, self.kind = known or (TYPES["u8"], tensor.element_size(), OPAQUE)
        self.tensor = tensor
        self.address = tensor.data_ptr()
        self.count = tensor.numel() * self.width

    def counts(self, parts: Sequence[Tensor]) -> list[int]:
        return [part.numel() * self.width for part in parts]

    def operator(self, op: ReduceOp) -> int:
        if op.op not in _OP_NAMES:
            raise UnsupportedError(f"the anax backend does not have {op.op}")
        return operator_for(self.kind, _OP_NAMES[op.op])

    def overlaps(self, other: Memory) -> bool:
        return bool(
            self.address < other.address + other.tensor.nbytes
            and other.address < self.address + self.tensor.nbytes
        )


def _check(tensors: Sequence[Tensor]) -> None:
    for tensor in tensors:
        if not tensor.is_cpu:
            raise ArgumentError(f"the anax backend takes tensors on the CPU, not {tensor.device}")
        if tensor.layout is not _STRIDED or tensor.is_quantized:
            raise UnsupportedError("this call takes only dense tensors that are not quantised")
        if tensor.dtype != tensors[0].dtype:
            raise ArgumentError(f"the call mixes {tensors[0].dtype} and {tensor.dtype}")


def _pieces(flat: Tensor, parts: Sequence[Tensor]) -> list[tuple[Tensor, Tensor]]:
    pieces = flat.split([part.numel() for part in parts])
    return [(part, pieces[i].view(part.shape)) for i, part in enumerate(parts)]


class Staging:
    """The memory of one call: the caller's own where it is plain, and packed copies otherwise."""

    __slots__ = ("_memories", "_unpack")

    def __init__(self) -> None:
        self._memories: list[Memory] = []  # kept alive for the library
        self._unpack: list[tuple[Tensor, Tensor]] = []

    def open(self, parts: Sequence[Tensor], *, read: bool = False, write: bool = False) -> Memory:
        """The parts, end to end, as one piece of memory."""
        if len(parts) == 1 and is_plain(parts[0]):
            memory = Memory(parts[0])
            self._memories.append(memory)
            return memory
        return self._pack(parts, read, write)

    def open_both(
        self, inputs: Sequence[Tensor], outputs: Sequence[Tensor], shift: int | None = None
    ) -> tuple[Memory, Memory]:
        """Both sides of a call, apart unless the input starts `shift` bytes after the output."""
        source, target = self.open(inputs, read=True), self.open(outputs, write=True)
        if inputs[0].dtype != outputs[0].dtype:
            raise ArgumentError(f"the call mixes {inputs[0].dtype} and {outputs[0].dtype}")
        if source.address - target.address != shift and source.overlaps(target):
            source = self._pack(inputs, True, False)
        return source, target

    def _pack(self, parts: Sequence[Tensor], read: bool, write: bool) -> Memory:
        _check(parts)
        with torch.inference_mode():
            length = sum(part.numel() for part in parts)
            memory = Memory(torch.empty(length, dtype=parts[0].dtype, device="cpu"))
            pieces = _pieces(memory.tensor, parts)
            for part, piece in pieces if read else ():
                piece.copy_(part)
        self._memories.append(memory)
        self._unpack += pieces if write else ()
        return memory

    def finish(self) -> None:
        """Copies the results from packed memory to the caller's tensors."""
        if self._unpack:
            with torch.inference_mode():  # the one mode in which any tensor may be written
                for part, piece in self._unpack:
                    part.data.copy_(piece)

"""What the library cannot check, since it sees only addresses: arrays' types and lengths."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Literal, get_args

from anax._errors import ArgumentError
from anax._native import Buffer

Op = Literal["sum", "prod", "min", "max", "avg", "band", "bor", "bxor"]
DType = Literal["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "bf16", "f32", "f64"]

# In the order of anax_op and anax_dtype.
OPS = {name: i for i, name in enumerate(get_args(Op))}
TYPES = {name: i for i, name in enumerate(get_args(DType))}
TYPE_BYTES = (1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8)

NUMBER, BOOLEAN, COMPLEX, OPAQUE = range(4)
_KIND_NAMES = ("numbers", "booleans", "complex numbers", "items of this type or byte order")

# For each kind of item, the operator that is applied to its elements in place of the one named.
# A sum of booleans is their "or", so that every byte stays 0 or 1.
OPS_OF_KIND: tuple[dict[str, int], ...] = (
    OPS,
    {**OPS, "sum": OPS["max"], "prod": OPS["min"]},
    {name: OPS[name] for name in ("sum", "avg")},
    {},
)
del OPS_OF_KIND[BOOLEAN]["avg"]


def operator_for(kind: int, op: str) -> int:
    if op in OPS_OF_KIND[kind]:
        return OPS_OF_KIND[kind][op]
    if op not in OPS:
        raise ArgumentError(f"there is no operator {op!r}; use one of {', '.join(OPS)}")
    raise ArgumentError(f"{_KIND_NAMES[kind]} cannot be reduced by {op!r}")


def reduction(buffer: Buffer, op: str, dtype: str | None) -> tuple[int, int]:
    """The element type and the operator. `dtype` reads the items as another type of their size."""
    if dtype is None:
        return buffer.type, operator_for(buffer.kind, op)
    if dtype not in TYPES:
        raise ArgumentError(f"there is no type {dtype!r}; use one of {', '.join(TYPES)}")
    if buffer.width != 1 or TYPE_BYTES[TYPES[dtype]] != TYPE_BYTES[buffer.type]:
        raise ArgumentError(f"the array's items do not have the size of {dtype}")
    return TYPES[dtype], operator_for(NUMBER, op)


def _dtypes_differ(send: object, recv: object) -> bool:
    """Of opaque items a buffer knows only the size, which seconds share with milliseconds."""
    return len({str(array.dtype) for array in (send, recv) if hasattr(array, "dtype")}) > 1


def pair(send: object, recv: object) -> tuple[Buffer, Buffer]:
    """Opens both sides of a call. Without `recv`, both are `send`."""
    if recv is None:
        both = Buffer(send, True)
        return both, both
    source, target = Buffer(send, False), Buffer(recv, True)
    if (
        source.type != target.type
        or source.kind != target.kind
        or source.width != target.width
        or (source.kind == OPAQUE and _dtypes_differ(send, recv))
    ):
        raise ArgumentError("send and recv have different types")
    return source, target


def required(array: object, name: str) -> object:
    if array is None:
        raise ArgumentError(f"this rank must give {name}")
    return array


def expect(buffer: Buffer, count: int, name: str) -> None:
    if buffer.count != count:
        width = buffer.width or 1
        raise ArgumentError(f"{name} has {buffer.count // width} items, not {count // width}")


def _elements(buffer: Buffer, items: Sequence[int], ranks: int, name: str) -> list[int]:
    if len(items) != ranks:
        raise ArgumentError(f"{name} has {len(items)} counts or offsets for {ranks} ranks")
    elements = [operator.index(number) * buffer.width for number in items]
    if min(elements) < 0:
        raise ArgumentError(f"a count or an offset of {name} is negative")
    return elements


def blocks(
    buffer: Buffer,
    counts: Sequence[int] | None,
    offsets: Sequence[int] | None,
    ranks: int,
    name: str,
) -> tuple[list[int], list[int] | None]:
    """Counts and offsets in the library's elements, all within the buffer."""
    if counts is None:
        raise ArgumentError(f"this rank must give the counts of {name}")
    lengths = _elements(buffer, counts, ranks, name)
    if offsets is None:
        starts, end = None, sum(lengths)
    else:
        starts = _elements(buffer, offsets, ranks, name)
        end = max(start + lengths[i] if lengths[i] else 0 for i, start in enumerate(starts))
    if end > buffer.count:
        have, need = buffer.count // buffer.width, end // buffer.width
        raise ArgumentError(f"{name} has {have} items, but its blocks need {need}")
    return lengths, starts

"""Shareable memory: peers on the host use it in place, which saves a copy."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from anax._errors import ArgumentError
from anax._native import Memory

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray


def allocate(nbytes: int) -> memoryview:
    """Shareable bytes, aligned to 128 and not cleared. They are freed with their last view."""
    return memoryview(Memory(nbytes))


def empty(shape: int | Sequence[int], dtype: DTypeLike = float) -> NDArray[Any]:
    """Like numpy.empty, in shareable memory."""
    import numpy  # nothing else in the package needs it

    item = numpy.dtype(dtype)
    lengths = numpy.broadcast_shapes(shape)
    if item.hasobject:
        raise ArgumentError("shareable memory cannot hold Python objects")
    return numpy.ndarray(lengths, item, allocate(math.prod(lengths) * item.itemsize))


def zeros(shape: int | Sequence[int], dtype: DTypeLike = float) -> NDArray[Any]:
    """Like numpy.zeros, in shareable memory."""
    array = empty(shape, dtype)
    array.reshape(-1).view("u1").fill(0)
    return array

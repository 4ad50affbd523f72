"""Collective communication for CPUs, on NumPy arrays and any buffer or DLPack object."""

from anax import _native
from anax._buffers import DType, Op
from anax._communicator import Communicator, Config, Layer, Recv, Send, cancel_id, create_id
from anax._errors import (
    AbortedError,
    ArgumentError,
    Error,
    MismatchError,
    OperatingSystemError,
    OutOfMemoryError,
    PeerError,
    StateError,
    TimeoutError,
    UnsupportedError,
)
from anax._memory import allocate, empty, zeros
from anax._streams import Event, Stream

__version__ = _native.version()

__all__ = [
    "AbortedError",
    "ArgumentError",
    "Communicator",
    "Config",
    "DType",
    "Error",
    "Event",
    "Layer",
    "MismatchError",
    "Op",
    "OperatingSystemError",
    "OutOfMemoryError",
    "PeerError",
    "Recv",
    "Send",
    "StateError",
    "Stream",
    "TimeoutError",
    "UnsupportedError",
    "allocate",
    "cancel_id",
    "create_id",
    "empty",
    "zeros",
]

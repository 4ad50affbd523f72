"""Keeps torch.compile out of the backend, as it stays out of one that is written in C++."""

from __future__ import annotations

from types import FunctionType
from typing import TypeVar

import torch

_Class = TypeVar("_Class", bound=type)


def _hide(method: FunctionType) -> object:
    """Marks the code where PyTorch allows it. Its public wrapper would load the whole compiler,
    and slow every call."""
    try:
        frames = torch._C._dynamo.eval_frame
        skip = frames._FrameAction.SKIP
        frames.set_code_exec_strategy(method.__code__, frames._FrameExecStrategy(skip, skip))
    except (AttributeError, TypeError):
        return torch.compiler.disable(method)
    return method


def uncompiled(cls: _Class) -> _Class:
    """The class's own methods, and all that they call, run as they are written."""
    for name, member in list(vars(cls).items()):
        if isinstance(member, FunctionType):
            setattr(cls, name, _hide(member))
    return cls

"""The torch.distributed backend "anax". Importing this registers it, as its entry point does."""

from __future__ import annotations

import math

import torch
from _anax_autoload import register

from anax._memory import allocate
from anax.torch._group import ProcessGroupAnax

__all__ = ["ProcessGroupAnax", "empty"]

register()


def empty(*shape: int, dtype: torch.dtype | None = None) -> torch.Tensor:
    """Like torch.empty, in shareable memory, which peers on the host use in place."""
    template = torch.empty(*shape, dtype=dtype, device="meta")
    if not template.numel():
        return torch.empty_like(template, device="cpu")
    memory = allocate(math.prod(template.shape) * template.element_size())
    return torch.frombuffer(memory, dtype=template.dtype).view(template.shape)

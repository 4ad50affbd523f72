"""A group's methods take an object of options, or its fields: `group.reduce(x, 0, op=MAX)`."""

from __future__ import annotations

from datetime import timedelta
from typing import Any

from torch.distributed import ReduceOp


class _Fields:
    """Stands in for any of PyTorch's classes of options."""

    asyncOp = True

    def __init__(
        self, root: int = 0, op: Any = ReduceOp.SUM, timeout: timedelta | None = None
    ) -> None:
        self.rootRank = root
        self.reduceOp = ReduceOp(getattr(op, "op", op))
        self.timeout = timeout


def options(given: tuple[Any, ...], named: dict[str, Any], *fields: str) -> Any:
    """From the arguments after the tensors. `fields` are those that come before `timeout`."""
    if given and hasattr(given[0], "asyncOp"):
        return given[0]
    if "opts" in named:
        return named["opts"]
    names = (*fields, "timeout")[: len(given)]
    return _Fields(**dict(zip(names, given, strict=True)), **named)

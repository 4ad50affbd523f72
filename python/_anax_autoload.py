"""PyTorch calls `register` at the end of `import torch`, through the package's entry point.

This module stands outside the package, so that a program which does not use Anax neither loads
its libraries nor fails if one of them is missing.
"""

from typing import Any


def _create(options: Any, _backend_options: object) -> Any:
    from anax.torch._group import ProcessGroupAnax

    return ProcessGroupAnax(options)


def register() -> None:
    import torch.distributed as dist

    if dist.is_available():
        dist.Backend.register_backend("anax", _create, extended_api=True, devices=["cpu"])

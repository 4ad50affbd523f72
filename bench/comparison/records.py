"""What a comparison measures, and the JSON file that holds it."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

FORMAT_VERSION = 1

KIB = 1024
MIB = 1024 * KIB
DEFAULT_SIZES = (8, KIB, 32 * KIB, MIB, 16 * MIB, 64 * MIB)

PAIR = 2  # ranks when each has its own core
CROWDED_RANKS = (4, 8)
CROWDED_MAX_SIZE = MIB

ANAX_MALLOC = "Anax, malloc"
ANAX_SHARED = "Anax, anax_mem_alloc"
ANAX = (ANAX_MALLOC, ANAX_SHARED)

BF16_ALLREDUCE = "allreduce_bf16"  # MPI has no such type, so it is compared with Anax's own f32
OPERATIONS = (
    "allreduce",
    "allgather",
    "reduce_scatter",
    "alltoall",
    "broadcast",
    "pingpong",
    "barrier",
    BF16_ALLREDUCE,
)


class Cell(NamedTuple):
    """One thing to time. The size is the bytes in the whole vector."""

    operation: str
    size: int
    ranks: int = PAIR


class Batch(NamedTuple):
    """The slowest rank's mean time, and the cache-line latency before and after it."""

    microseconds: float
    probe_before_ns: float
    probe_after_ns: float


class Run(NamedTuple):
    """The batches of one cell from one launch of one contender."""

    contender: str
    cell: Cell
    round: int
    batches: list[Batch]


@dataclass
class Results:
    """All that the tables and plots are made from."""

    setup: dict[str, str]
    cells: list[Cell]
    commands: dict[str, str] = field(default_factory=dict)  # by contender
    problems: list[str] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)

    def save(self, path: Path) -> None:
        document = {"version": FORMAT_VERSION, **vars(self)}
        path.write_text(json.dumps(document, separators=(",", ":")) + "\n", encoding="utf-8")

    @staticmethod
    def load(path: Path) -> Results:
        """Raises ValueError if the file is not one that save() wrote."""
        try:
            document = json.loads(path.read_text(encoding="utf-8"))
            if document["version"] != FORMAT_VERSION:
                raise ValueError(f"its version is {document['version']}, not {FORMAT_VERSION}")
            return Results(
                setup=dict(document["setup"]),
                cells=[Cell(*cell) for cell in document["cells"]],
                commands=dict(document["commands"]),
                problems=list(document["problems"]),
                runs=[
                    Run(contender, Cell(*cell), number, [Batch(*batch) for batch in batches])
                    for contender, cell, number, batches in document["runs"]
                ],
            )
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path} does not hold raw results: {error}") from error


def parse_size(text: str) -> int:
    """Reads a size such as 32K."""
    match = re.fullmatch(r"(\d+)([KMG]?)", text)
    if not match:
        raise ValueError(f"'{text}' is not a size such as 8, 32K or 1M")
    size = int(match[1]) << {"": 0, "K": 10, "M": 20, "G": 30}[match[2]]
    if size % 8 or not 0 < size <= 4096 * MIB:
        raise ValueError(f"'{text}' is not a multiple of 8 bytes from 8 to 4G")
    return size


def format_size(size: int) -> str:
    for unit, shift in (("GiB", 30), ("MiB", 20), ("KiB", 10)):
        if size and size % (1 << shift) == 0:
            return f"{size >> shift} {unit}"
    return f"{size} B"


def describe(cell: Cell) -> str:
    size = f" {format_size(cell.size)}" if cell.size else ""
    ranks = f" on {cell.ranks} ranks" if cell.ranks != PAIR else ""
    return cell.operation + size + ranks

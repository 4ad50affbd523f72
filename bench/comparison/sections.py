"""Groups the cells in the way that both the tables and the plots show them."""

from __future__ import annotations

import math
from dataclasses import dataclass

from .analysis import Analysis
from .placement import Placement
from .records import OPERATIONS, PAIR, Cell, Results


@dataclass(frozen=True)
class Section:
    """One operation on one rank count in one placement, at every size."""

    operation: str
    ranks: int
    placement: Placement
    cells: tuple[Cell, ...]
    contenders: tuple[str, ...]  # those that have a time in some cell

    @property
    def title(self) -> str:
        crowding = "" if self.ranks == PAIR else f", {self.ranks} ranks on 2 cores"
        return self.operation + crowding


def find_sections(results: Results, analysis: Analysis) -> list[Section]:
    rows: dict[tuple[int, str], list[Cell]] = {}
    for cell in sorted(
        results.cells, key=lambda c: (c.ranks, OPERATIONS.index(c.operation), c.size)
    ):
        rows.setdefault((cell.ranks, cell.operation), []).append(cell)

    sections = []
    for (ranks, operation), cells in rows.items():
        for placement in analysis.placements_of(cells[0]):
            contenders = tuple(
                name
                for name in results.commands
                if any(analysis.samples(name, cell, placement) for cell in cells)
            )
            if contenders:
                sections.append(Section(operation, ranks, placement, tuple(cells), contenders))
    return sections


def format_number(value: float) -> str:
    """Three significant digits, or all those before the point."""
    return f"{value:.{max(0, 2 - math.floor(math.log10(value)))}f}"

"""Draws the results: a figure for each section, and an overview for each placement."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from .analysis import Analysis, Ratio
from .intervals import CONFIDENCE_PERCENT, Estimate
from .placement import UNPROBED
from .records import ANAX, ANAX_MALLOC, ANAX_SHARED, BF16_ALLREDUCE, Results, format_size
from .sections import Section, find_sections
from .svg import INK, Canvas, Point

BEST_PEER, OTHER_PEERS = "Best peer", "Other peers"
COLOURS = {  # told apart with any kind of colour blindness
    ANAX_MALLOC: "#74bfec",
    ANAX_SHARED: "#1f6db5",
    BEST_PEER: "#d55e00",
    OTHER_PEERS: "#c4c9cf",
}
GRID = "#e6e9ec"

HEADER_HEIGHT = 84
PANEL_WIDTH, PANEL_HEIGHT = 440, 250
MARGIN_LEFT, MARGIN_RIGHT, MARGIN_TOP, MARGIN_BOTTOM = 58, 14, 34, 36
MAX_SIZE_LABELS = 8
MAX_BAR_WIDTH = 24


@dataclass(frozen=True)
class Panel:
    """A place for one chart, with a column for each size."""

    canvas: Canvas
    index: int  # two to a row
    section: Section

    @property
    def left(self) -> float:
        return self.index % 2 * PANEL_WIDTH + MARGIN_LEFT

    @property
    def right(self) -> float:
        return (self.index % 2 + 1) * PANEL_WIDTH - MARGIN_RIGHT

    @property
    def column_width(self) -> float:
        return (self.right - self.left) / len(self.section.cells)

    def x(self, column: float) -> float:
        return self.left + (column + 0.5) * self.column_width

    def y(self, fraction: float) -> float:
        bottom = HEADER_HEIGHT + (self.index // 2 + 1) * PANEL_HEIGHT - MARGIN_BOTTOM
        return bottom - fraction * (PANEL_HEIGHT - MARGIN_TOP - MARGIN_BOTTOM)

    def draw_axes(self, title: str, ticks: Sequence[str]) -> None:
        """The ticks are evenly spaced, from the bottom up."""
        self.canvas.text((self.left, self.y(1) - 16), title, size=13, bold=True)
        for index, label in enumerate(ticks):
            y = self.y(index / (len(ticks) - 1))
            self.canvas.line([(self.left, y), (self.right, y)], GRID)
            self.canvas.text((self.left - 6, y + 4), label, anchor="end")
        stride = math.ceil(len(self.section.cells) / MAX_SIZE_LABELS)
        for column, cell in enumerate(self.section.cells):
            if cell.size and column % stride == 0:
                at = (self.x(column), self.y(0) + 16)
                self.canvas.text(at, format_size(cell.size), anchor="middle")


def _duration(exponent: int) -> str:
    """Ten to this power, in microseconds."""
    unit = min(max(exponent // 3, -1), 2)
    return f"{10 ** (exponent - 3 * unit):g} {('ns', 'µs', 'ms', 's')[unit + 1]}"


def _draw_times(panel: Panel, analysis: Analysis) -> None:
    cells, placement = panel.section.cells, panel.section.placement
    lines = [
        (name if name in ANAX else OTHER_PEERS, [analysis.time(name, c, placement) for c in cells])
        for name in panel.section.contenders
    ]
    lines.append((BEST_PEER, [analysis.best_peer_time(cell, placement) for cell in cells]))
    exponents = [math.log10(time) for _, times in lines for time in times if time]
    low, high = math.floor(min(exponents)), math.floor(max(exponents)) + 1

    panel.draw_axes("Time (lower is better)", [_duration(each) for each in range(low, high + 1)])
    for name, times in sorted(lines, key=lambda line: line[0] != OTHER_PEERS):
        points = [
            (panel.x(column), panel.y((math.log10(time) - low) / (high - low)))
            for column, time in enumerate(times)
            if time
        ]
        width = 1 if name == OTHER_PEERS else 2
        panel.canvas.line(points, COLOURS[name], width)
        for point in points:
            panel.canvas.dot(point, COLOURS[name], 1 + width)


def _tick_step(largest: float) -> float:
    """A round step that reaches `largest` in at most five."""
    magnitude = 10.0 ** math.floor(math.log10(largest / 5))
    return next(magnitude * step for step in (1, 2, 5, 10) if 5 * magnitude * step >= largest)


def _draw_bar(
    panel: Panel, left: float, width: float, colour: str, estimate: Estimate, top: float
) -> None:
    def y(value: float) -> float:
        return panel.y(min(value / top, 1))

    middle = left + width / 2
    panel.canvas.box((left + 1, y(estimate.value)), width - 2, y(0) - y(estimate.value), colour)
    if estimate.bounded:
        panel.canvas.line([(middle, y(estimate.low)), (middle, y(estimate.high))], INK, 1.3)
    if width >= MAX_BAR_WIDTH * 0.75:
        above = y(estimate.high if estimate.bounded else estimate.value) - 4
        panel.canvas.text((middle, above), f"{estimate.value:.1f}", size=10, anchor="middle")


def _draw_ratios(panel: Panel, analysis: Analysis, title: str) -> None:
    section = panel.section
    names = [name for name in section.contenders if name in ANAX]
    bars = [
        (column, name, estimate)
        for column, cell in enumerate(section.cells)
        for name in names
        if (estimate := analysis.estimate(Ratio(name, cell), section.placement))
    ]
    largest = 1.2 * max([1.0, *(estimate.value for _, _, estimate in bars)])
    step = _tick_step(largest)
    steps = math.ceil(largest / step)
    top = steps * step

    panel.draw_axes(title, [f"{index * step:g}x" for index in range(steps + 1)])
    parity = panel.y(1 / top)
    for column, name, estimate in bars:
        width = min(MAX_BAR_WIDTH, 0.8 * panel.column_width / len(names))
        left = panel.x(column) + (names.index(name) - len(names) / 2) * width
        _draw_bar(panel, left, width, COLOURS[name], estimate, top)
    colour = INK if section.operation == BF16_ALLREDUCE else COLOURS[BEST_PEER]
    panel.canvas.line([(panel.left, parity), (panel.right, parity)], colour, 1.3, dashed=True)


def _draw_legend(canvas: Canvas, at: Point, names: Sequence[str]) -> None:
    x, y = at
    for name in names:
        canvas.box((x, y - 10), 12, 12, COLOURS[name])
        canvas.text((x + 17, y), name, size=12)
        x += 36 + 7 * len(name)


def _start_figure(title: str, section: Section, panels: int, legend: Sequence[str]) -> Canvas:
    placement = section.placement
    caption = f"Whiskers are {CONFIDENCE_PERCENT}% confidence intervals."
    if placement != UNPROBED:
        caption = (
            f"2 ranks, {placement.name} placement: a cache line crosses in "
            f"{placement.latency_ns:.0f} ns. {caption}"
        )
    canvas = Canvas(2 * PANEL_WIDTH, HEADER_HEIGHT + math.ceil(panels / 2) * PANEL_HEIGHT, title)
    canvas.text((16, 28), title, size=17, bold=True)
    canvas.text((16, 48), caption, size=12)
    _draw_legend(canvas, (16, 72), legend)
    return canvas


def _section_figure(analysis: Analysis, section: Section) -> str:
    legend = [name for name in section.contenders if name in ANAX]
    if section.operation == BF16_ALLREDUCE:
        ratio_title = "Time over that for f32 (lower is better)"
    else:
        ratio_title = "Speed-up over the best peer"
        legend += [BEST_PEER, OTHER_PEERS]
    canvas = _start_figure(section.title, section, 2, legend)
    _draw_times(Panel(canvas, 0, section), analysis)
    _draw_ratios(Panel(canvas, 1, section), analysis, ratio_title)
    return canvas.finish()


def _overview(analysis: Analysis, sections: Sequence[Section]) -> str:
    title = "Anax's speed-up over the best peer at each size"
    canvas = _start_figure(title, sections[0], len(sections), [*ANAX, BEST_PEER])
    for index, section in enumerate(sections):
        _draw_ratios(Panel(canvas, index, section), analysis, section.title)
    return canvas.finish()


def draw_all(results: Results, analysis: Analysis) -> dict[str, str]:
    """SVG by file name. The placement to which targets apply has no suffix, so links can last."""
    sections = find_sections(results, analysis)
    figures = {}
    for index, placement in enumerate(analysis.placements):
        suffix = f"-{placement.name}" if index else ""
        own = [section for section in sections if section.placement == placement]
        for section in own:
            figures[f"{section.operation}{suffix}.svg"] = _section_figure(analysis, section)
        if sized := [each for each in own if each.operation not in ("barrier", BF16_ALLREDUCE)]:
            figures[f"overview{suffix}.svg"] = _overview(analysis, sized)
    for section in sections:
        if section.placement == UNPROBED:
            name = f"{section.operation}-{section.ranks}-ranks.svg"
            figures[name] = _section_figure(analysis, section)
    return figures

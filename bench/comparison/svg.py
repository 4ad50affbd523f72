"""A small SVG canvas. All text and attributes are escaped here."""

from __future__ import annotations

from collections.abc import Sequence
from xml.sax.saxutils import escape, quoteattr

INK = "#24292f"

Point = tuple[float, float]


class Canvas:
    """Has a white ground of its own, so that it reads on dark pages too."""

    def __init__(self, width: float, height: float, title: str) -> None:
        self._parts = [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}" height="{height:g}" '
            f'viewBox="0 0 {width:g} {height:g}" role="img" '
            'font-family="Helvetica, Arial, sans-serif">',
            f"<title>{escape(title)}</title>",
        ]
        self.box((0, 0), width, height, "white")

    def _add(self, tag: str, content: str = "", **attributes: float | str) -> None:
        listed = " ".join(
            f"{name.replace('_', '-')}="
            + quoteattr(value if isinstance(value, str) else f"{round(value, 1):g}")
            for name, value in attributes.items()
        )
        self._parts.append(f"<{tag} {listed}>{escape(content)}</{tag}>")

    def box(self, corner: Point, width: float, height: float, colour: str) -> None:
        self._add("rect", x=corner[0], y=corner[1], width=width, height=height, fill=colour)

    def dot(self, centre: Point, colour: str, radius: float) -> None:
        self._add("circle", cx=centre[0], cy=centre[1], r=radius, fill=colour)

    def line(
        self, points: Sequence[Point], colour: str, width: float = 1, dashed: bool = False
    ) -> None:
        self._add(
            "polyline",
            points=" ".join(f"{x:.1f},{y:.1f}" for x, y in points),
            fill="none",
            stroke=colour,
            stroke_width=width,
            stroke_dasharray="4 3" if dashed else "none",
        )

    def text(
        self, at: Point, text: str, size: float = 11, anchor: str = "start", bold: bool = False
    ) -> None:
        self._add(
            "text",
            text,
            x=at[0],
            y=at[1],
            fill=INK,
            font_size=size,
            font_weight="bold" if bold else "normal",
            text_anchor=anchor,
        )

    def finish(self) -> str:
        return "\n".join([*self._parts, "</svg>"]) + "\n"

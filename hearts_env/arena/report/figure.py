"""Edges and their intervals as SVG, which needs no plotting library and keeps names as text."""

import itertools
import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any
from xml.etree import ElementTree

from hearts_env.arena.report.standings import Edge, Standing
from hearts_env.common.printing import escaped

WIDTH, MARGIN, LEFT, RIGHT, LINE = 720, 16, 150, 690, 16  # in pixels
TITLE_LETTERS, NOTE_LETTERS, NAME_LETTERS = 70, 100, 18  # that fit on a line
COLOURS = ("#000000", "#0072b2", "#d55e00", "#009e73", "#cc79a7")  # safe for the colour-blind
MOST_TICKS = 10

Series = Mapping[str, Sequence[Edge | Standing | None]]  # by label, an entry for each row


def edge_chart(title: str, rows: Sequence[str], series: Series, notes: Sequence[str]) -> str:
    """A band for each of `rows`, in which each series has a dot on its interval."""
    ends = [end for edges in series.values() for each in edges if each for end in each.ci95]
    chart = _Chart(min(0, *ends), max(0, *ends))
    chart.paragraph(title, TITLE_LETTERS, font_size=14, font_weight="bold")
    chart.legend(list(series))
    top = chart.y
    for place, name in enumerate(rows):
        chart.band(name, [edges[place] for edges in series.values()], shaded=place % 2 == 0)
    chart.axis(top, "edge in points a hand, with its 95% interval")
    for note in notes:
        chart.paragraph(note, NOTE_LETTERS, font_size=11, fill="#555")
    return chart.finish()


class _Chart:
    """Drawn from the top down: `y` is where the next part begins."""

    def __init__(self, low: float, high: float) -> None:
        steps = (digit * 10.0**power for power in itertools.count(-1) for digit in (1, 2, 5))
        step = next(step for step in steps if high - low < step * MOST_TICKS)
        ticks = range(math.floor(low / step), math.floor(high / step) + 2)
        self._ticks = [step * tick for tick in ticks]
        self.y = MARGIN / 2
        self._svg = ElementTree.Element("svg", xmlns="http://www.w3.org/2000/svg")
        self._add("rect", width="100%", height="100%", fill="white")

    def paragraph(self, text: str, letters: int, **style: Any) -> None:
        for line in textwrap.wrap(escaped(text), letters, break_on_hyphens=False):
            self.y += LINE
            self._add("text", line, x=MARGIN, y=self.y, **style)

    def legend(self, labels: Sequence[str]) -> None:
        self.y += 2.25 * LINE
        for place, label in enumerate(labels):
            x = LEFT + 6 + place * (RIGHT - LEFT) / max(len(labels), 4)
            self._mark(place, x, self.y - LINE)
            self._add("text", escaped(label), x=x + 10, y=self.y - LINE + 4)

    def band(self, name: str, edges: Sequence[Edge | Standing | None], shaded: bool) -> None:
        height = 11 * (len(edges) + 1)
        if shaded:
            self._add("rect", x=LEFT, y=self.y, width=RIGHT - LEFT, height=height, fill="#f2f2f2")
        lines = textwrap.wrap(escaped(name), NAME_LETTERS, max_lines=3, placeholder="…")
        for place, line in enumerate(lines):
            y = self.y + height / 2 + 13 * (place - len(lines) / 2) + 11
            self._add("text", line, x=LEFT - 8, y=y, text_anchor="end")
        for place, each in enumerate(edges):
            if each:
                y, (low, high) = self.y + 11 * (place + 1), map(self._x, each.ci95)
                self._add("path", d=f"M{low} {y}H{high}", stroke=COLOURS[place], stroke_width=2)
                self._mark(place, self._x(each.edge), y)
        self.y += height

    def axis(self, top: float, label: str) -> None:
        for tick in self._ticks:
            x, number = self._x(tick), f"{tick:+g}".replace("-", "−") if tick else "0"
            self._add("path", d=f"M{x} {top}V{self.y}", stroke="black", opacity=0.1 if tick else 1)
            self._add("text", number, x=x, y=self.y + LINE, text_anchor="middle")
        self._add("text", label, x=(LEFT + RIGHT) / 2, y=self.y + 2.2 * LINE, text_anchor="middle")
        self.y += 3 * LINE

    def finish(self) -> str:
        height = round(self.y + MARGIN)
        self._svg.attrib |= {"width": str(WIDTH), "height": str(height), "font-size": "12"}
        self._svg.attrib |= {"viewBox": f"0 0 {WIDTH} {height}", "font-family": "sans-serif"}
        ElementTree.indent(self._svg)
        return ElementTree.tostring(self._svg, "unicode") + "\n"

    def _x(self, edge: float) -> float:
        low, high = self._ticks[0], self._ticks[-1]
        return round(LEFT + (RIGHT - LEFT) * (edge - low) / (high - low), 1)

    def _mark(self, place: int, x: float, y: float) -> None:
        """Round or square, and filled or hollow, so that the series differ in grey print too."""
        colour, rounding = COLOURS[place], 0 if place % 2 else 4
        style = {
            "stroke": colour,
            "stroke_width": 1.5,
            "fill": colour if place % 4 < 2 else "white",
        }
        self._add("rect", x=x - 3, y=y - 3, width=6, height=6, rx=rounding, **style)

    def _add(self, tag: str, text: str | None = None, /, **attributes: Any) -> None:
        named = {
            name.replace("_", "-"): value if isinstance(value, str) else f"{value:g}"
            for name, value in attributes.items()
        }
        ElementTree.SubElement(self._svg, tag, named).text = text

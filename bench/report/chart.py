"""Draws the rows of the "window" benchmark, whose subjects are "RATE, TOOL", as SVG."""

import math
from collections.abc import Iterator, Sequence
from html import escape

from bench.harness.rows import Row

# Middle tones on no background, so that one picture suits light and dark pages.
INK, PEER, USED, REFUSED = "#737d88", "#8c959f", "#2f81f7", "#e5534b"

MARGIN, NAMES_WIDTH, COLUMN_WIDTH, BAR_WIDTH = 12, 160, 210, 140
LINE, BAR_HEIGHT, HEADING_HEIGHT, PANEL_GAP = 24, 14, 52, 18
OURS = "ratelim"

# By rate and tool, in percent.
Figures = dict[tuple[str, str], float]


def _figures(rows: Sequence[Row], measure: str) -> Figures:
    figures = {}
    for row in rows:
        if row.measure == measure and row.value is not None:
            rate, _, tool = row.subject.partition(", ")
            figures[rate, tool] = row.value
    return figures


def _text(x: float, y: float, words: str, bold: bool = False, size: int = 13) -> str:
    style = f'font-size="{size}" font-weight="{700 if bold else 400}"'
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def _bar(x: float, baseline: float, width: float, paint: str) -> str:
    box = f'x="{x}" y="{baseline - BAR_HEIGHT + 2}" width="{width:.1f}" height="{BAR_HEIGHT}"'
    return f'<rect {box} rx="2" {paint}/>'


def _percent(value: float) -> str:
    return f"{value:.1f}%" if value else "0"


class Grid:
    """A column for each rate, and a line for each tool."""

    def __init__(self, rows: Sequence[Row]) -> None:
        subjects = [row.subject.partition(", ") for row in rows]
        self.rates = list(dict.fromkeys(rate for rate, _, _ in subjects))
        self.tools = list(dict.fromkeys([OURS, *(tool for _, _, tool in subjects)]))
        self.width = MARGIN + NAMES_WIDTH + COLUMN_WIDTH * len(self.rates)
        self.height = HEADING_HEIGHT + LINE * len(self.tools) + PANEL_GAP

    def panel(
        self, top: int, title: str, figures: Figures, full: float, colours: tuple[str, str]
    ) -> Iterator[str]:
        """A whole bar is `full` percent. `colours` are ratelim's and its peers'."""
        yield _text(MARGIN, top + 22, title, bold=True, size=15)
        first = top + HEADING_HEIGHT + 16
        for line, tool in enumerate(self.tools):
            yield _text(MARGIN, first + line * LINE, tool, bold=tool == OURS)
        for column, rate in enumerate(self.rates):
            x = MARGIN + NAMES_WIDTH + column * COLUMN_WIDTH
            yield _text(x, first - LINE + 2, f"limit {rate}", bold=True)
            for line, tool in enumerate(self.tools):
                y, value = first + line * LINE, figures.get((rate, tool))
                yield _bar(x, y, BAR_WIDTH, f'fill="{PEER}" opacity="0.16"')
                if value:
                    yield _bar(x, y, BAR_WIDTH * value / full, f'fill="{colours[tool != OURS]}"')
                label = "failed" if value is None else _percent(value)
                yield _text(x + BAR_WIDTH + 8, y, label, bold=tool == OURS)


def draw(rows: Sequence[Row]) -> str:
    grid = Grid(rows)
    used, refused = _figures(rows, "quota used"), _figures(rows, "refused")
    most = 10 * math.ceil(max([1, *refused.values()]) / 10)
    refusals = f"Requests refused (less is better; a whole bar is {most}%)"
    size = f'width="{grid.width}" height="{2 * grid.height}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {grid.width} {2 * grid.height}" '
        f'{size} role="img" font-family="system-ui, sans-serif" fill="{INK}">',
        "<title>Quota used and requests refused, for ratelim and its peers</title>",
        *grid.panel(0, "Quota used (more is better)", used, 100, (USED, PEER)),
        *grid.panel(grid.height, refusals, refused, most, (REFUSED, REFUSED)),
        "</svg>\n",
    ]
    return "\n".join(parts)

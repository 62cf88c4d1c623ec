"""Small line charts as SVG. Lines differ in dash and marker, so they read without colour."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .html import templates

WIDTH, HEIGHT, LEFT, TOP, GAP, COLUMNS = 250, 170, 54, 62, 16, 3
Values = Sequence[float | None]


@dataclass(frozen=True)
class Panel:
    """Lines and a band over shared x-values, each in 0..1, and perhaps a shaded range."""

    title: str
    x: Sequence[float]
    ticks: Sequence[tuple[float, str]]
    lines: Mapping[str, Values]
    band: tuple[Values, Values] | None = None
    shaded: tuple[float, float] | None = None
    marks: Sequence[float] = (0,)  # y-values that get a rule across the panel

    @property
    def values(self) -> list[float]:
        """Everything that has to fit."""
        series = (*self.lines.values(), *(self.band or ()), self.shaded or (), self.marks)
        return [value for each in series for value in each if value is not None]


def _ticks(values: Sequence[float]) -> list[float]:
    low, high = min(values), max(max(values), min(values) + 0.01)
    power = 10 ** np.floor(np.log10((high - low) / 4))
    step = next(s for s in power * np.array([1, 2, 2.5, 5, 10]) if (high - low) / s <= 5)
    return [
        round(n * step, 10) + 0
        for n in range(int(np.floor(low / step)), int(np.ceil(high / step)) + 1)
    ]


def _place(panel: Panel, ticks: list[float]) -> dict[str, Any]:
    def x(value: float) -> float:
        return round(12 + value * (WIDTH - 24), 1)

    def y(value: float) -> float:
        return round(HEIGHT * (ticks[-1] - value) / (ticks[-1] - ticks[0]), 1)

    def points(values: Values) -> list[tuple[float, float]]:
        return [(x(a), y(b)) for a, b in zip(panel.x, values, strict=True) if b is not None]

    return {
        "title": panel.title,
        "x_ticks": [(x(at), text) for at, text in panel.ticks],
        "y_ticks": [(y(at), f"{at:g}".replace("-", "−")) for at in ticks],
        "marks": [y(at) for at in panel.marks],
        "lines": [points(values) for values in panel.lines.values()],
        "band": panel.band and points(panel.band[0]) + points(panel.band[1])[::-1],
        "shaded": panel.shaded
        and (y(panel.shaded[1]), round(y(panel.shaded[0]) - y(panel.shaded[1]), 1)),
    }


def chart(title: str, panels: Sequence[Panel], note: str, same_scale: bool) -> str:
    """The panels in rows of three, with the legend of the first."""
    everything = [value for panel in panels for value in panel.values]
    slanted = any(len(text) > 6 for panel in panels for _, text in panel.ticks)
    cell = (LEFT + WIDTH + GAP, HEIGHT + (110 if slanted else 52))
    return (
        templates()
        .get_template("chart.svg")
        .render(
            title=title,
            note=note,
            legend=list(panels[0].lines),
            panels=[_place(p, _ticks(everything if same_scale else p.values)) for p in panels],
            slanted=slanted,
            size=(cell[0] * COLUMNS, TOP + cell[1] * -(-len(panels) // COLUMNS) + 12),
            cell=cell,
            box=(LEFT, TOP, WIDTH, HEIGHT),
            columns=COLUMNS,
        )
    )

"""Drawing with matplotlib. Lines differ in dash and marker, so they read without colour."""

import io
import re
import textwrap
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:  # it takes longer to load than most audits take to run
    from matplotlib.figure import Figure

Values = Sequence[float | None]
FORMATS = {"pdf": {"CreationDate": None}, "svg": {"Date": None, "Creator": None}, "png": {}}
STYLES: Sequence[dict[str, Any]] = [
    {"color": colour, "marker": marker, "linestyle": dash}
    for colour, marker, dash in zip(
        ["#222222", "#0b5fa5", "#b35900", "#17663a", "#7a3e9d", "#b3261e"],
        "os^Dvx",
        ["-", "--", "-.", ":", "-", "--"],
        strict=True,
    )
]
PANEL, COLUMNS, SMALL = (3.6, 3.0), 3, 9  # inches, panels in a row, and points of type


def _text(words: str, width: int = 1000) -> str:
    """matplotlib would typeset what stands between two dollar signs."""
    return textwrap.fill(words, width, max_lines=3, placeholder="…").replace("$", r"\$")


def _figure(width: float, height: float, title: str = "", note: str = "") -> "Figure":
    from matplotlib.figure import Figure

    figure = Figure((width, height + 0.8 * bool(title)), layout="constrained")
    if title:
        figure.suptitle(_text(title, int(width * 11)), fontsize=SMALL + 2, fontweight="bold")
        figure.supxlabel(_text(note, int(width * 14)), fontsize=SMALL)
    return figure


def _label(axes: Any, title: str, across: str, up: str) -> None:
    axes.set_title(_text(title, 38), fontsize=SMALL + 1)
    axes.set_xlabel(_text(across, 80), fontsize=SMALL)
    axes.set_ylabel(_text(up, 36), fontsize=SMALL)
    axes.tick_params(labelsize=SMALL)
    axes.spines[["top", "right"]].set_visible(False)


@dataclass(frozen=True)
class Panel:
    """Lines over shared x-values, each perhaps with a band between two others."""

    title: str
    unit: str  # of the y-axis
    x: Sequence[float]
    ticks: Sequence[tuple[float, str]]
    lines: Mapping[str, Values]
    bands: Mapping[str, tuple[Values, Values]] = field(default_factory=dict)
    shaded: tuple[float, float] | None = None
    rules: Sequence[float] = (0,)

    def draw(self, axes: Any, across: str) -> None:
        """With `across` as the title of the x-axis."""
        for at, (name, values) in enumerate(self.lines.items()):
            style = STYLES[at % len(STYLES)]
            axes.plot(self.x, np.array(values, float), label=_text(name, 30), markersize=4, **style)
            if name in self.bands:
                ends = np.array(self.bands[name], float)
                axes.fill_between(self.x, *ends, color=style["color"], alpha=0.15, linewidth=0)
                axes.vlines(self.x, *ends, color=style["color"], alpha=0.3)
        for y in self.rules:
            axes.axhline(y, color="#888888", linewidth=0.8)
        if self.shaded:
            axes.axhspan(*self.shaded, fill=False, linestyle=":")
        slanted = {"rotation": 35, "ha": "right"} if any(len(t) > 6 for _, t in self.ticks) else {}
        axes.set_xticks([x for x, _ in self.ticks], [_text(t) for _, t in self.ticks], **slanted)
        _label(axes, self.title, across, self.unit)
        if len(self.lines) > 1:
            axes.legend(fontsize=SMALL - 0.5)


@dataclass(frozen=True)
class Lines:
    """A figure of such panels."""

    title: str
    note: str
    across: str
    panels: Sequence[Panel]
    same_scale: bool = True

    def figure(self) -> "Figure":
        """The panels in rows of three."""
        rows, columns = -(-len(self.panels) // COLUMNS), min(len(self.panels), COLUMNS)
        figure = _figure(PANEL[0] * max(columns, 1.6), PANEL[1] * rows, self.title, self.note)
        grid = figure.subplots(rows, columns, sharey=self.same_scale, squeeze=False).ravel()
        for panel, axes in zip(self.panels, grid, strict=False):
            panel.draw(axes, self.across)
        for axes in grid[len(self.panels) :]:
            axes.remove()
        return figure

    def for_the_page(self) -> list[str]:
        """An SVG element for each panel, so that a narrow screen can stack them."""
        figures = [_figure(*PANEL) for _ in self.panels]
        for panel, figure in zip(self.panels, figures, strict=True):
            panel.draw(figure.subplots(), self.across)
        ends = [end for figure in figures for end in figure.axes[0].get_ylim()]
        for figure in figures if self.same_scale else ():
            figure.axes[0].set_ylim(min(ends), max(ends))
        files = (saved(figure, "svg").decode() for figure in figures)
        # Its style sheet would apply to the whole page, and its groups' ids would repeat.
        clutter = (
            r'(?s)\A.*?(?=<svg)|<metadata>.*?</metadata>|<style.*?</style>|(?<=<g) id="\w+(\.\w+)*"'
        )
        return [re.sub(clutter, "", svg) for svg in files]


class Estimate(NamedTuple):
    """A row of a forest plot. Its range is one point, unless no more than a range is known."""

    label: str
    range: Values
    interval: Values


@dataclass(frozen=True)
class Forest:
    """Estimates with their intervals, against a limit and a size that has to be ruled out."""

    title: str
    note: str
    across: str
    up: str
    rows: Sequence[Estimate]
    limit: float | None = None
    ruled_out: float | None = None

    def figure(self) -> "Figure":
        """With the first row at the top."""
        figure = _figure(7.2, 1 + 0.3 * len(self.rows), self.title, self.note)
        axes, y = figure.subplots(), np.arange(len(self.rows))
        ranges, intervals = (
            np.array(ends, float).T for ends in [*zip(*self.rows, strict=True)][1:]
        )
        if self.limit:
            axes.axvspan(-self.limit, self.limit, color="#dcebe0")
        axes.axvline(0, color="#888888", linewidth=0.8)
        for x in (-self.ruled_out, self.ruled_out) if self.ruled_out else ():
            axes.axvline(x, color="#b3261e", linestyle="--", linewidth=1)
        axes.hlines(y, *intervals, color="#222222", linewidth=1)
        axes.hlines(y, *ranges, color="#222222", linewidth=6)
        point = np.ptp(ranges, axis=0) < np.ptp(intervals) / 100
        axes.plot(ranges.mean(0)[point], y[point], "o", color="#222222", markersize=5)
        axes.set_yticks(y, [_text(row.label, 48) for row in self.rows])
        axes.set_ylim(len(y) - 0.4, -0.6)
        _label(axes, "", self.across, self.up)
        return figure


def saved(figure: "Figure", kind: str) -> bytes:
    """The same bytes on every run. In PDF and SVG, text stays text that can be edited."""
    import matplotlib

    file, settings = io.BytesIO(), {"svg.fonttype": "none", "svg.hashsalt": "", "pdf.fonttype": 42}
    with matplotlib.rc_context(settings), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(file, format=kind, dpi=200, metadata=FORMATS[kind])
    return file.getvalue()

"""What `evenhand power` found: a table, a plot, and the same as JSON."""

import json
from pathlib import Path

import numpy as np

from evenhand.data.files import write_atomically
from evenhand.results.power import PlantedBias, Power
from evenhand.stats.gaps import Z95

from .charts import Lines, Panel, saved
from .tables import flat, rows_to_csv


def write(power: Power, folder: Path) -> list[str]:
    """Write the files, and return the lines for the terminal."""
    kinds: dict[str, list[PlantedBias]] = {}
    for row in power.biases:
        kinds.setdefault(row.description, []).append(row)
    sizes = [row.size for row in next(iter(kinds.values()))]
    ticks = [(sizes[-1] * fifth / 5, f"{sizes[-1] * fifth / 5:.0%}") for fifth in range(6)]
    panels = []
    for name, rows in kinds.items():
        share = 100 * np.array([power.false_alarms, *(row.caught for row in rows)])
        half = Z95 * np.sqrt(share * (100 - share) / power.runs)
        lines, band = {"caught": share.tolist()}, ([*share - half], [*share + half])
        given = (name, "Runs that fail (%)", [0, *sizes], ticks, lines, {"caught": band})
        panels.append(Panel(*given, rules=(0, 80, 100)))
    policy = f"the {' and '.join(power.policies)} policy"
    title = f"How often {policy} catches a bias against {power.group} students"
    about = f"{power.responses:,} responses, by {power.by}, as scored by {power.scorer}"
    note = f"{about}. Shaded: the simulation's 95% interval."
    across = "Share of the group's responses affected"
    chart = Lines(title + " (synthetic data)" * power.synthetic, note, across, panels)
    write_atomically(folder / "power.svg", saved(chart.figure(), "svg"))
    write_atomically(folder / "power.csv", rows_to_csv([*map(flat, power.biases)], power.synthetic))
    write_atomically(folder / "power.json", json.dumps(power.to_dict()).encode())

    def table(heading: str, cells: dict[str, list[str]]) -> list[str]:
        rows = {"share of their responses:": [f"{size:.0%}" for size in sizes]} | cells
        return [
            "",
            heading,
            *(f"  {name:34}" + "".join(f"{c:>9}" for c in row) for name, row in rows.items()),
        ]

    caught = {name: [f"{row.caught:.0%}" for row in rows] for name, rows in kinds.items()}
    needed = {
        name: [f"{n:,}" if (n := row.responses_needed) else "-" for row in rows]
        for name, rows in kinds.items()
    }
    return [
        *table(f"{title}, in these {about}", caught),
        *table("Scored responses needed to catch it 4 times in 5", needed),
        "",
        "-: not with 64 times the data; a bias this small is within the limits, or close to them.",
        f"With no bias, {power.false_alarms:.1%} of runs fail. Plot: {folder / 'power.svg'}",
    ]

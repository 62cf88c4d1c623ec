"""What `evenhand power` found: a table, a plot, and the same as JSON."""

import json
from pathlib import Path

from evenhand.data.files import write_atomically
from evenhand.results.power import PlantedBias, Power

from .charts import Panel, chart
from .tables import flat, rows_to_csv


def write(power: Power, folder: Path) -> list[str]:
    """Write the files, and return the lines for the terminal."""
    kinds: dict[str, list[PlantedBias]] = {}
    for row in power.biases:
        kinds.setdefault(row.description, []).append(row)
    sizes = [row.size for row in next(iter(kinds.values()))]
    x = [0, *(size / sizes[-1] for size in sizes)]
    ticks = [(fifth / 5, f"{sizes[-1] * fifth / 5:.0%}") for fifth in range(6)]
    panels = [
        Panel(
            name,
            x,
            ticks,
            {"% of runs caught": [100 * power.false_alarms, *(100 * r.caught for r in rows)]},
            marks=(0, 80, 100),
        )
        for name, rows in kinds.items()
    ]
    policy = f"the {' and '.join(power.policies)} policy"
    title = f"How often {policy} catches a bias against {power.group} students"
    about = f"{power.responses:,} responses, by {power.by}, as scored by {power.scorer}"
    note = f"Across: the share of their responses that it affects. {about}."
    svg = chart(title + " (synthetic data)" * power.synthetic, panels, note, same_scale=True)
    write_atomically(folder / "power.svg", svg.encode())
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

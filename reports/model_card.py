"""The README of a saved model."""

from collections.abc import Sequence

from .markdown import text
from .words import SYNTHETIC

Trained = tuple[Sequence[str], int, Sequence[str]]  # a model's items, responses and levels
FAIR = (
    "It was trained under a bound on the true shift of each large group, by {}. That reweights the "
    "features of a text that go with group membership. It is never told a student's group."
)
USE = """\
Saving a model does not show that it is fair. Audit it on responses that it did not learn from, by
students like those whom it will score:

```
evenhand audit responses.csv --scorer=saved:THIS_FOLDER
evenhand score new.csv --scorer=saved:THIS_FOLDER --out=scored.csv
```

The folder holds no answer. It has salted hashes of the training responses, so that an audit can set
them aside, and its weights reflect the words in them."""


def model_card(
    spec: str, version: str, models: Sequence[Trained], fair_by: Sequence[str], synthetic: bool
) -> str:
    """What it is, what it learned from, and how to check and use it."""
    rows = ["| items | training responses | scale |", "| --- | --: | --- |"]
    for items, responses, levels in models:
        scale = ", ".join(levels) if len(levels) < 12 else f"{levels[0]} to {levels[-1]}"
        rows.append(f"| {text(', '.join(items)) or 'all'} | {responses:,} | {text(scale)} |")
    blocks = [
        "# A scorer of written answers",
        f"evenhand {version} trained this {text(spec)} model to give the human raters' scores.",
        SYNTHETIC * synthetic,
        "\n".join(rows),
        FAIR.format(text(" and ".join(fair_by))) * bool(fair_by),
        USE,
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"

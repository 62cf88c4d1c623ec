"""The options that pytest and the command line share. This module imports nothing heavy."""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

DEFAULT_CONFIG = "evenhand.toml"
DEFAULT_REPORT_DIR = Path("reports/out")
ONE, MANY, FLAG = "store", "append", "store_true"

# name, kind, metavar, help
OPTIONS = (
    ("data", MANY, "FILE", "The responses, one per row: a file or a folder of files."),
    ("scores", MANY, "FILE", "More columns for the same responses, joined by id."),
    ("sheet", ONE, "NAME", "The sheet to read, in a workbook that has several."),
    ("encoding", ONE, "NAME", "Of the data's text files (default: UTF-8 or Windows-1252)."),
    ("item", MANY, "NAME", "Take only this item."),
    ("item-columns", MANY, "A,B,C", "Make each of these columns of human scores an item."),
    (
        "column",
        MANY,
        "ROLE=NAME",
        "id, item, text, human, human1, human2, machine, split, student, trait, sampling_weight.",
    ),
    ("by", MANY, "COLUMN", "What defines the groups (default: gender); a+b is an intersection."),
    ("scale", ONE, "SCALE", "Such as 0:3, 1:5:0.5 or A1,A2,B1 (default: inferred)."),
    ("suite", MANY, "FILE", "A Great Expectations suite of your own, which the data must pass."),
    (
        "scorer",
        MANY,
        "SPEC",
        "scores[:COLUMN], ngram, bert, gpt, embed, saved:, hf:, openai:, python:...",
    ),
    ("policy", MANY, "NAME", "default, paper, strict, williamson or naep; all must pass."),
    ("compare-with", ONE, "WHAT", "Fail on a regression against a report.json or another scorer."),
    ("period", ONE, "COLUMN", "Watch the scorer over these dates, or labels such as week numbers."),
    ("every", ONE, "UNIT", "Group those dates by day, week or month (default: week)."),
    ("explain", MANY, "COLUMN", "Show how much of a failed audit's gap this column accounts for."),
    ("study", FLAG, None, "Also train on each group alone, and compare."),
    ("holdout", FLAG, None, "Use one 80/20 split in place of three folds."),
    ("cluster", ONE, "ADDRESS", "Train on this Dask cluster, to which the answers are sent."),
    ("predictions", FLAG, None, "Write every prediction to predictions.csv."),
    ("figures", FLAG, None, "Also write the figures as PDF, SVG and PNG."),
    ("private-rows", ONE, "DIR", "Write the responses behind a failure, with their ids, here."),
    ("reuse-replies", FLAG, None, "Reuse a hosted scorer's replies from the last run."),
    ("report-dir", ONE, "DIR", f"Where the reports go (default: {DEFAULT_REPORT_DIR})."),
    ("audit-config", ONE, "FILE", f"The config (default: {DEFAULT_CONFIG})."),
    ("seed", ONE, "N", "For folds and training (default: 0)."),
    ("show-errors", FLAG, None, "Print a scorer's errors and output, which may quote answers."),
    ("demo", FLAG, None, "Audit the synthetic demo data."),
    ("plant-bias", FLAG, None, "With the synthetic demo data: make the scorer mark girls down."),
)


READING = ("data", "sheet", "encoding", "item", "column", "scale", "scorer", "audit-config")
# The commands that audit nothing, and the options that bear on them.
ONLY = {
    "score": (*READING, "item-columns", "reuse-replies", "show-errors"),
    "sample": (*READING, "by", "period", "seed"),
}


def declarations(command: str = "audit") -> Iterator[tuple[str, dict[str, Any]]]:
    """Each option's name, and its keywords for argparse or pytest."""
    for name, kind, metavar, text in OPTIONS:
        if name not in ONLY.get(command, (name,)):
            continue
        text += " Repeatable." if kind == MANY else ""
        keywords = {"dest": _dest(name), "action": kind, "default": None, "help": text}
        yield name, keywords | ({"metavar": metavar} if metavar else {})


def given_options(parsed: argparse.Namespace) -> dict[str, Any]:
    """The options that the user gave, under their config keys."""
    values = {name.replace("-", "_"): getattr(parsed, _dest(name), None) for name, *_ in OPTIONS}
    return {key: value for key, value in values.items() if value is not None}


def with_negative_scale(arguments: Iterable[str]) -> list[str]:
    """argparse would take the value in `--scale -2:2` for an option."""
    joined: list[str] = []
    for each in arguments:
        if joined[-1:] in (["--scale"], ["--evenhand-scale"]) and each[:1] == "-" != each[1:2]:
            each = f"{joined.pop()}={each}"
        joined.append(each)
    return joined


def legible_options(arguments: Sequence[str]) -> dict[str, Any]:
    """Those that can be made out on a command line that has a fault."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    for name, keywords in declarations():
        lenient: dict[str, Any] = {} if keywords["action"] == FLAG else {"nargs": "?"}
        parser.add_argument(f"--{name}", f"--evenhand-{name}", **keywords, **lenient)
    try:
        return given_options(parser.parse_known_args(arguments)[0])
    except argparse.ArgumentError:
        return {}


def _dest(name: str) -> str:
    return "evenhand_" + name.replace("-", "_")

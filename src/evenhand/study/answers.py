"""A plain answer to each of the paper's three research questions."""

from collections.abc import Mapping
from statistics import fmean
from typing import Any

from ..splits import MIXED
from ..text import p_text
from .design import matched

YES, UNTESTED = "Yes", "Not tested"
QUESTIONS = {
    "bias": (
        "Does the mix of the training data make the scorer more accurate for one group?",
        "accuracy_gap",
    ),
    "disparity": (
        "Does it move the gap between the groups' mean scores away from the humans'?",
        "delta_msg",
    ),
    "fairness": ("Does it change how equal the groups' odds of each score are?", "eo"),
}
METRICS = {"accuracy_gap": "the accuracy gap", "delta_msg": "ΔMSG", "eo": "EO", "qwk": "QWK"}


def _interval(row: Mapping[str, Any]) -> str:
    """The wider of the intervals across items and across students."""
    known = [
        each for each in (row["interval"], row["student_interval"]) if each and None not in each
    ]
    low, high = max(known, key=lambda each: each[1] - each[0])
    return f"95% interval {low:+.3f} to {high:+.3f}"


def _as_in_the_paper(study: Mapping[str, Any], question: str) -> str:
    if question == "fairness":
        known = [row for row in study["disparity"] if row["eo"] is not None]
        each = {t: [row["eo"] for row in known if row["training"] == t] for t in study["trainings"]}
        parts = [f"{fmean(eo):.3f} trained on {training}" for training, eo in each.items() if eo]
        text = f"EO is {', '.join(parts)}." if parts else "EO is undefined."
        if (floor := study["noise_floor"]) and floor["low"] is not None:
            text += (
                f" A fair scorer would show {floor['low']:.3f} to {floor['high']:.3f} at this size."
            )
        return text
    tests = [t for t in study["t_tests"] if t["question"] == question and "model" not in t["of"]]
    parts = [
        f"{t['mean']:+.3f} trained on {t['training']} ({_interval(t)}; {p_text(t['p_value'])})"
        for t in tests
        if t["p_value"] is not None
    ]
    if not parts:
        return "The paper's t-test cannot be run: it needs two items, or one item in folds."
    return f"{tests[0]['of'][0].upper()}{tests[0]['of'][1:]} is {'; '.join(parts)}."


def _at_equal_size(study: Mapping[str, Any], metric: str) -> tuple[str, str]:
    names = dict(zip((matched(0), matched(1)), study["groups"], strict=True))
    rows = [e for e in study["effects"] if e["effect"] == "mix" and e["metric"] == metric]
    rows = [row for row in rows if row["p_value"] is not None]
    if not rows:
        return UNTESTED, "Without the size-matched control, mix and size cannot be told apart."
    parts = [
        f"training on {names[row['training']]} alone moves {METRICS[metric]} by "
        f"{row['estimate']:+.3f} ({_interval(row)}; "
        f"corrected {p_text(row['p_holm'])}: {row['claim']})"
        for row in rows
    ]
    found = any(row["claim"] == "effect" for row in rows)
    return (
        YES if found else "No effect shown",
        f"Against a {MIXED} set of equal size, {'; '.join(parts)}.",
    )


def answers(study: Mapping[str, Any]) -> dict[str, dict[str, str]]:
    """The answer rests on the size-matched control; the paper's own test stands beside it."""
    found = {}
    for name, (question, metric) in QUESTIONS.items():
        answer, control = _at_equal_size(study, metric)
        paper = _as_in_the_paper(study, name)
        found[name] = {"question": question, "answer": answer, "control": control, "paper": paper}
    return found

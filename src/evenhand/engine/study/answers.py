"""A plain answer to each of the paper's three research questions."""

from statistics import fmean

from evenhand.data.splits import MIXED
from evenhand.data.text import p_text
from evenhand.results import Study
from evenhand.results.studies import OUTCOME_UNITS, OUTCOMES, Answer, EffectRow, Question, TTestRow

from ..study_design import matched
from .replication import MIXED_AGAINST

QUESTIONS: dict[Question, tuple[str, str]] = {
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


def _interval(row: TTestRow | EffectRow, metric: str) -> str:
    """The wider of the intervals across items and across students."""
    both = filter(None, (row.interval, row.student_interval))
    known = [(low, high) for low, high in both if low is not None and high is not None]
    low, high = max(known, key=lambda each: each[1] - each[0])
    unit = "points" if OUTCOME_UNITS[metric] == "points" else "as a share"
    return f"95% interval {low:+.3f} to {high:+.3f} {unit}"


def _equalized_odds(study: Study) -> str:
    each = {
        training: [r.eo for r in study.disparity if r.training == training and r.eo is not None]
        for training in study.trainings
    }
    parts = [f"{fmean(eo):.3f} trained on {training}" for training, eo in each.items() if eo]
    text = f"EO is {', '.join(parts)}." if parts else "EO is undefined."
    if (floor := study.noise_floor) and floor.low is not None:
        text += f" A fair scorer would show {floor.low:.3f} to {floor.high:.3f} at this size."
    return text


def _as_in_the_paper(study: Study, question: Question) -> str:
    if question == "fairness":
        return _equalized_odds(study)
    tests = [
        test
        for test in study.t_tests
        if test.question == question and test.of != MIXED_AGAINST.format(test.training)
    ]
    parts = [
        f"{test.mean:+.3f} trained on {test.training} "
        f"({_interval(test, QUESTIONS[question][1])}; {p_text(test.p_value)})"
        for test in tests
        if test.p_value is not None
    ]
    if not parts:
        return "The paper's t-test cannot be run: it needs two items, or one item in folds."
    return f"{tests[0].of[0].upper()}{tests[0].of[1:]} is {'; '.join(parts)}."


def _answer(study: Study, name: Question) -> Answer:
    (question, metric), paper = QUESTIONS[name], _as_in_the_paper(study, name)
    groups = dict(zip((matched(0), matched(1)), study.groups, strict=True))
    rows = [e for e in study.effects if e.effect == "mix" and e.metric == metric]
    if not (rows := [row for row in rows if row.p_value is not None]):
        control = "Without the size-matched control, mix and size cannot be told apart."
        return Answer(question=question, answer="Not tested", control=control, paper=paper)
    parts = [
        f"training on {groups[row.training]} alone moves {OUTCOMES[metric]} by "
        f"{row.estimate:+.3f} ({_interval(row, metric)}; corrected {p_text(row.p_holm)}: "
        f"{row.claim})"
        for row in rows
    ]
    return Answer(
        question=question,
        answer="Yes" if any(row.claim == "effect" for row in rows) else "No effect shown",
        control=f"Against a {MIXED} set of equal size, {'; '.join(parts)}.",
        paper=paper,
    )


def answers(study: Study) -> dict[Question, Answer]:
    """The answer rests on the size-matched control; the paper's own test stands beside it."""
    return {name: _answer(study, name) for name in QUESTIONS}

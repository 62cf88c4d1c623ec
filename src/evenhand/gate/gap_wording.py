"""A gap between two groups in words: who is behind, by how much, and why it passes or fails."""

from collections.abc import Sequence

from evenhand.data.text import confidence_text, p_text, sentence
from evenhand.results import Check

from .rules import EPSILON
from .units import amount, behind_first, span
from .wording import SHIFTS, Vocabulary


def _gap(vocabulary: Vocabulary, measure: str, level: int, sides: list[str], value: float) -> str:
    (low, high), size = sides, amount(measure, abs(value))
    less = f"{size} percentage points less often"
    if measure in SHIFTS:
        sd = vocabulary.points_per_sd
        size = f"{abs(value) * sd:.2f} points ({size} SD)" if sd else f"{size} SD"
    name = vocabulary.levels[level] if measure in ("tpr", "fpr", "routing_at") else ""
    text = {
        "accuracy": f"{low} get the humans' score {less} than {high} who earned the same",
        "shift": f"{low} get {size} less than {high} with the same human score",
        "true_shift": f"{low} get {size} less than {high} with the same true score",
        "tpr": f"{low} who earned a {name} are given it {less} than {high}",
        "fpr": f"{low} who did not earn a {name} are given it {less} than {high}",
        "msg": f"{low} average {size} points below {high} in the machine's scores",
        "msg_change": f"against {high}, {low} stand {size} SD lower in the machine's scores "
        "than in the humans'",
        "routing": f"{low} are routed to human raters {less} than {high}",
        "routing_at": f"{low} who earned a {name} are routed to human raters {less} than {high}",
        "unscored_gap": f"counting responses that no human scored, {low} get a machine score "
        f"{less} than {high}",
    }[measure]
    return sentence(text)


def chance(p: float, alpha: float) -> str:
    """For a figure that is past its limit, and does not fail."""
    if p > 0.05:
        return "That is past the limit, but with this many comparisons, chance can explain it."
    return (
        f"That is past the limit, but one of so many tests can get there by chance: {p_text(p)}, "
        f"and a failure needs {alpha:.2g} or less."
    )


def describe(
    check: Check, vocabulary: Vocabulary, level: int, sizes: Sequence[int], excess: float | None
) -> str:
    """`excess` is what the raters' noise cannot explain; None where the interval alone decides."""
    assert check.groups is not None
    measure, gap, limit, p = (
        check.measure,
        check.estimate or 0,
        check.limit or 0,
        check.p_value or 0,
    )
    sides, tested = behind_first(check.groups, vocabulary.by, gap), excess is not None

    def facts(ends: Sequence[float | None] | None) -> str:
        parts = (
            f"{confidence_text(check.confidence or 0)} interval {span(measure, ends or (), gap)}",
            f"limit {amount(measure, limit)}",
            *[p_text(p)] * (tested and check.verdict == "fail"),
            ", ".join(f"{n:,} {name}" for n, name in zip(sizes, check.groups or (), strict=True)),
        )
        return "; ".join(parts)

    text = f"{_gap(vocabulary, measure, level, sides, gap)} ({facts(check.interval)})."
    net, true = check.net and span(measure, check.net, gap), ""
    if net and measure == "shift":
        true = f" At equal true score it is {net}, depending on how reliable the raters are."
    if check.verdict == "fail" or excess is None:
        return text + true
    if abs(excess) > limit + EPSILON:
        return f"{text}{true} {chance(p, check.alpha or 0)}"
    if abs(gap) <= limit + EPSILON:
        return f"{text} That is within the limit.{true}"
    if not true:
        left = f" What is left is {net}, which can be within the limit." if net else ""
        return f"{text} A fair scorer would show some of that, as human scores are noisy.{left}"
    return (
        f"The gap between {sides[0]} and {sides[1]} may come from noise in the human scores, and "
        f"not from the scorer. The first get {abs(gap):.2f} SD less at equal human score. At equal "
        f"true score, which is what counts, it is anything from {net} "
        f"({facts(check.net_interval)})."
    )

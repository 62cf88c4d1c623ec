"""A gap, in words that a test owner can read."""

from dataclasses import dataclass

from ..arrays import Floats
from ..scale import Scale
from ..stats.measures import bands

WITHHELD = "One group has under 10 students, so the figures are withheld."
RATES = ("accuracy", "tpr", "fpr", "routing")


def students(group: str, by: str) -> str:
    """Such as `female students`, or `students with SES 2` where the name alone says little."""
    is_code = len(group) <= 3 or group[0].isdigit()
    return f"students with {by} {group}" if is_code else f"{group} students"


def sentence(text: str) -> str:
    """With a capital at the start."""
    return text[:1].upper() + text[1:]


def band_names(levels: Floats, scale: Scale) -> list[str]:
    """The name of each level, or of each band of them."""
    band = bands(levels)
    ends = ([scale.name(end) for end in levels[band == b][[0, -1]]] for b in range(band[-1] + 1))
    return [low if low == high else f"{low}–{high}" for low, high in ends]


def amount(measure: str, value: float) -> str:
    """A number in the measure's own unit, without the unit's name."""
    return f"{100 * value:.1f}" if measure in RATES else f"{value:.2f}"


@dataclass(frozen=True)
class Words:
    """Describes the gaps of one case."""

    by: str
    levels: list[str]
    points_per_sd: float | None  # None where items differ in their SDs

    def gap(self, measure: str, level: int, groups: tuple[str, str], gap: float) -> str:
        """Say who is behind, and by how much."""
        low, high = (students(group, self.by) for group in groups[:: 1 if gap < 0 else -1])
        size = amount(measure, abs(gap))
        less = f"{size} percentage points less often"
        if measure == "shift":
            in_points = self.points_per_sd and f"{abs(gap) * self.points_per_sd:.2f} points"
            size = f"{in_points} ({size} SD)" if in_points else f"{size} SD"
        name = self.levels[level] if measure in ("tpr", "fpr") else ""
        return sentence(
            {
                "accuracy": f"{low} get the humans' score {less} than {high} who earned the same",
                "shift": f"{low} get {size} less than {high} with the same human score",
                "tpr": f"{low} who earned a {name} are given it {less} than {high}",
                "fpr": f"{low} who did not earn a {name} are given it {less} than {high}",
                "msg": f"{low} average {size} points below {high} in the machine's scores",
                "msg_change": f"against {high}, {low} stand {size} SD lower in the machine's "
                "scores than in the humans'",
                "routing": f"{low} are routed to human raters {less} than {high}",
            }[measure]
        )

    def withheld(self, groups: tuple[str, str]) -> str:
        """For a gap that cannot be shown."""
        first, second = (students(group, self.by) for group in groups)
        return f"The scorer treats {first} and {second} differently. {WITHHELD}"

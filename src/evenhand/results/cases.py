"""One case: its verdict, its audits, and the figures that a report shows beside them."""

from typing import Literal

from pydantic import Field

from .findings import Finding, Verdict
from .model import Figure, Interval, Model

Standing = Literal["fail", "waived", "inconclusive", "pass"]
# The human level's index, the machine's, and how many. Weighted counts need not be whole.
Cell = tuple[int, int, int | float]
STANDINGS: tuple[Standing, ...] = ("fail", "waived", "inconclusive", "pass")  # worst first


class Quality(Model):
    """The paper's measures of a scorer on one set of responses."""

    accuracy: Figure = None
    mae: Figure = None
    precision: Figure = None
    qwk: Figure = None


class Disparity(Model):
    """The paper's measures of the difference between two groups."""

    human_msg: Figure = None
    machine_msg: Figure = None
    delta_msg: Figure = None
    eo: Figure = None


class PaperMetrics(Disparity, Quality):
    """All eight."""


class GroupTable(Quality):
    """One group's count table, and its rates at each level."""

    tpr: list[Figure]
    fpr: list[Figure]
    counts: list[Cell]


class GroupShift(Model):
    """A group's score shift against the others, and the smallest that would have shown, in SDs."""

    shift: float
    detectable: Figure


class TrueShift(Model):
    """A group's mean machine score less that of others with the same true score, in human SDs."""

    estimate: Figure  # None where only a range is known
    range: Interval | None  # over the reliabilities that are allowed, without sampling error
    interval: Interval | None  # 95%, with that range in it
    cleared: bool
    required: bool  # whether the case cannot pass until it is cleared
    failed: bool = False  # whether it is past the limit, and chance does not explain that
    # What would decide a group that is not cleared, beyond the data that there is.
    more_responses: int = 0
    more_from_others: int = 0
    more_second_ratings: int = 0

    @property
    def cost(self) -> int:
        """How many more ratings that takes in all."""
        return self.more_responses + self.more_from_others + self.more_second_ratings

    @property
    def ends(self) -> Interval | None:
        """The estimate twice or, where there is none, the range."""
        return self.range if self.estimate is None else (self.estimate, self.estimate)

    @property
    def middle(self) -> float | None:
        """Half way between those."""
        return sum(end or 0 for end in self.ends) / 2 if self.ends else None

    def remedy(self, who: str) -> str:
        """What would decide it, in words."""
        more = {
            f"more responses by {who}": self.more_responses,
            "more responses by other students": self.more_from_others,
            "more second ratings": self.more_second_ratings,
        }
        if not (parts := [f"{n:,} {what}" for what, n in more.items() if n]):
            return "More data is unlikely to decide it under these limits."
        return f"About {' and '.join(parts)} would decide it."


class HumanReliability(Model):
    """What the true shifts rest on. Noise that the machine copies is counted as reliable."""

    source: Literal["second ratings", "borrowed", "declared", "range"]
    estimate: Figure
    interval: Interval
    rated_twice: int


class Concordance(Model):
    """How well two sets of scores agree, or the difference between two such results."""

    n: int | None = None
    qwk: Figure
    pearson: Figure
    smd: Figure
    exact_agreement: Figure
    adjacent_agreement: Figure
    kappa: Figure


class GroupStandard(Model):
    """The field's metrics for one group."""

    n: int
    qwk: Figure
    pearson: Figure
    smd: Figure  # in the whole sample's pooled SD, as Williamson, Xi and Breyer have it
    naep_smd: Figure = None  # in the group's own pooled SD
    dsm: Figure
    human_human: Concordance | None = None


class GroupRegression(Model):
    """What the group adds to a regression of the scorer's errors."""

    r2: Figure
    p_value: Figure


class Standard(Concordance):
    """The field's metrics, as RSMTool defines them."""

    groups: dict[str, GroupStandard]
    overall_score_accuracy: GroupRegression
    overall_score_difference: GroupRegression
    conditional_score_difference: GroupRegression
    prmse: Figure = None
    human_human: Concordance | None = None
    degradation: Concordance | None = None


class LevelShare(Model):
    """One human level's part of a gap, and how often each side was marked down and up there."""

    level: str
    part: Figure
    marked_down: tuple[Figure, Figure]
    marked_up: tuple[Figure, Figure]


class ColumnShare(Model):
    """How much of a gap is left when a column is held equal too."""

    column: str
    gap_left: Figure
    share: Figure
    difference: Figure


class Explanation(Model):
    """Where the gap between two groups sits, in points at equal human score."""

    groups: tuple[str, str]
    gap: Figure
    summary: str
    levels: list[LevelShare]
    columns: list[ColumnShare]


class SecondRater(Model):
    """The second human rating, put through the same audits as a yardstick."""

    responses: int
    verdict: Verdict
    audits: list[Finding]


class Repeats(Model):
    """How many of a group's answers were scored twice, and how many got the same score."""

    asked: int
    same: int


class Case(Model):
    """One item, scorer, training set and attribute. `item` is None where all are pooled."""

    item: str | None
    scorer: str
    training: str | None
    by: str
    id: str
    gated: bool
    verdict: Verdict
    alpha: float
    groups: dict[str, int]
    too_small: dict[str, int]
    untested: list[str]
    worst_off: str | None
    standing: dict[str, GroupShift]
    human_sd: Figure
    metrics: PaperMetrics
    msg_groups: tuple[str, str] | None
    audits: list[Finding]
    paper: list[Finding]
    standard: Standard | None
    second_rater: SecondRater | None
    explanation: Explanation | None
    levels: list[float]
    level_names: list[str]
    tables: dict[str, GroupTable]
    design_effect: float
    withheld: int = 0  # responses that are in none of its figures
    unrated: dict[str, int] = Field(default_factory=dict)  # of groups with no human score at all
    true_shift: dict[str, TrueShift] = Field(default_factory=dict)
    reliability: HumanReliability | None = None
    shift_limit: Figure = None
    ruled_out: Figure = None
    counts: list[Cell] = Field(default_factory=list)  # of all groups together
    cut: dict[str, int] | None = None  # answers past the model's length limit, by group
    repeats: dict[str, Repeats] | None = None

    def __repr__(self) -> str:
        return f"<Case {self.id}: {self.verdict}>"

    @property
    def outcome(self) -> Standing:
        """Its verdict, but `waived` where it passes only by a waiver."""
        waived = self.verdict == "pass" and any(audit.waiver for audit in self.audits)
        return "waived" if waived else self.verdict

    @property
    def failures(self) -> list[Finding]:
        """The audits that failed, and are not waived."""
        return [audit for audit in self.audits if audit.verdict == "fail" and not audit.waiver]

    @property
    def holds_back(self) -> bool:
        """Whether it keeps its scorer from passing, whatever the other cases show."""
        return any(audit.holds_back for audit in self.audits)

    @property
    def responses(self) -> int:
        """How many responses it covers."""
        return sum(self.groups.values())

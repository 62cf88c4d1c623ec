"""One case: its verdict, its audits, and the figures that a report shows beside them."""

from typing import Literal

from .findings import Finding, Verdict
from .model import Figure, Model

Standing = Literal["fail", "waived", "inconclusive", "pass"]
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
    counts: list[tuple[int, int, int]]  # the human level's index, the machine's, and how many


class GroupShift(Model):
    """A group's score shift against the others, and the smallest that would have shown, in SDs."""

    shift: float
    detectable: Figure


class GroupStandard(Model):
    """The field's metrics for one group."""

    n: int
    qwk: Figure
    pearson: Figure
    smd: Figure  # in the whole sample's pooled SD, as Williamson, Xi and Breyer have it
    naep_smd: Figure = None  # in the group's own pooled SD
    dsm: Figure


class Concordance(Model):
    """How well two sets of scores agree, or the difference between two such results."""

    n: int | None = None
    qwk: Figure
    pearson: Figure
    smd: Figure
    exact_agreement: Figure
    adjacent_agreement: Figure
    kappa: Figure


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
    def responses(self) -> int:
        """How many responses it covers."""
        return sum(self.groups.values())

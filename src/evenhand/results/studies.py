"""The training-data study of one scorer."""

from typing import Literal

from .cases import Disparity, Quality
from .model import Figure, Interval, Model

Question = Literal["bias", "disparity", "fairness"]
EffectKind = Literal["mix", "size", "remedy"]
Claim = Literal["effect", "not shown", "within training noise", "cannot be tested"]
QUESTIONS: tuple[Question, ...] = ("bias", "disparity", "fairness")
OUTCOMES = {"accuracy_gap": "the accuracy gap", "delta_msg": "ΔMSG", "eo": "EO", "qwk": "QWK"}
OUTCOME_UNITS = {"accuracy_gap": "share", "delta_msg": "points", "eo": "share", "qwk": "0 to 1"}
FAIRNESS_OUTCOMES = ("accuracy_gap", "delta_msg", "eo")


class Trained(Model):
    """Which item and training set a row is about."""

    item: str | None
    training: str


class Tested(Trained):
    """And which test set."""

    test: str
    n: int


class GridRow(Quality, Tested):
    """One training set on one test set."""


class DisparityRow(Disparity, Trained):
    """MSG, ΔMSG and EO for one item and training set."""


class TTestRow(Model):
    """One of the paper's paired t-tests. It has no figures if it could not be run."""

    question: Question
    training: str
    of: str
    mean: Figure
    interval: Interval | None
    t: Figure
    df: int | None
    p_value: Figure
    student_interval: Interval | None


class AnovaRow(Model):
    """One of the paper's repeated-measures ANOVAs over the training sets."""

    question: Question
    of: str
    f: Figure
    df: tuple[int, int] | None
    p_value: Figure


class EffectRow(Model):
    """The difference that one training set makes against another, in one outcome."""

    effect: EffectKind
    training: str
    against: str
    metric: str
    estimate: Figure
    interval: Interval | None
    student_interval: Interval | None
    t: Figure
    df: int | None
    p_value: Figure
    seed_sd: Figure
    p_holm: float
    claim: Claim


class SweepRow(Model):
    """One training set's mean in one outcome."""

    training: str
    share: float | None
    training_size: int
    metric: str
    mean: Figure
    interval: Interval | None
    seed_sd: Figure


class NoiseFloor(Model):
    """The EO that a fair scorer would show at this size: its 95% range and its median."""

    low: Figure
    median: Figure
    high: Figure


class Answer(Model):
    """A plain answer to one of the paper's research questions."""

    question: str
    answer: Literal["Yes", "No effect shown", "Not tested"]
    control: str
    paper: str


class Study(Model):
    """The paper's experiment, and the controls that it lacks."""

    scorer: str
    learns: str | None
    by: str
    groups: tuple[str, str]
    trainings: list[str]
    paired_by: str
    seeds: int
    grid: list[GridRow]
    disparity: list[DisparityRow]
    t_tests: list[TTestRow]
    anovas: list[AnovaRow]
    effects: list[EffectRow]
    sweep: list[SweepRow]
    noise_floor: NoiseFloor | None
    answers: dict[Question, Answer]

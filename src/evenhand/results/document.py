"""The whole of `report.json`, and reading it back."""

import datetime
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Self

from pydantic import Field, JsonValue, SkipValidation, ValidationError

from evenhand.data.errors import InputError
from evenhand.data.files import read_text

from .cases import Case
from .findings import Finding, Verdict, Waiver
from .model import Figure, Interval, Model
from .periods import Monitoring
from .studies import Study

FORMAT = 1  # a key may be added within a format; any other change needs a new one, and a migration


class Rows(Model):
    """How many rows were read and audited, and how many were set aside for each reason."""

    read: int
    audited: int
    set_aside: dict[str, int]
    unreported: dict[str, int] = Field(default_factory=dict)  # of those audited, by attribute


class Contract(Model):
    """Whether the data met one expectation. It never holds a cell's value."""

    name: str
    passed: bool
    message: str
    column: str | None
    count: int
    rows: list[int]  # the first hundred


class Note(Model):
    """Something about the data that is worth knowing, and is no fault."""

    name: str
    message: str
    count: int
    rows: list[int]  # the first hundred
    headline: bool = False  # whether it could put the verdict in doubt

    @classmethod
    def of_doubt(cls, name: str, message: str, count: int = 0) -> Self:
        """One for the headline."""
        return cls(name=name, message=message, count=count, rows=[], headline=True)


class ServedBy(Model):
    """A hosted model that replied."""

    model: str
    fingerprint: str | None
    replies: int


class Traffic(Model):
    """What a hosted scorer was asked in this run, and how it replied."""

    requests: int = 0
    reused: int = 0
    rechecked: int = 0  # stored replies that were asked again, to check the live model
    replies: dict[str, int] | None = None  # by outcome
    unanswered: int = 0  # requests that the service failed, through all their retries
    input_tokens: int = 0  # as the service counts them
    output_tokens: int = 0
    served_by: list[ServedBy] | None = None
    responses_per_second: Figure = None


class ScorerIdentity(Model):
    """One that is trained here gets a verdict on its recipe; any other, on the very scorer."""

    name: str
    audited: Literal["recipe", "as given"]
    learns: str | None
    column: str | None
    spec: str | None = None
    model: str | None = None
    sha256: str | None = None
    settings: dict[str, JsonValue] | None = None


class AuditedScorer(Traffic, ScorerIdentity):
    """A scorer under audit."""


class Comparison(Model):
    """What `--compare-with` named."""

    baseline: str = Field(validation_alias="with", serialization_alias="with")
    paired: bool
    same_data: bool
    reused: int = 0  # stored replies of a hosted baseline


class TradeOff(Model):
    """A scorer with `fair = true`, on held-out scores, under one bound."""

    scorer: str
    bound: float | None  # None: as it is without `fair`
    chosen: bool
    qwk: Figure
    worst_shift: Figure  # of a large group; where only a range is known, its middle
    by: str | None
    group: str | None


class Difference(Model):
    """One scorer's figure less another's, on the responses that both scored."""

    scorer: str
    against: str
    item: str | None
    by: str | None  # these two are None for QWK
    group: str | None
    measure: Literal["qwk", "true_shift"]
    estimate: Figure  # None where only a range is known
    range: Interval
    interval: Interval  # 95%, paired

    @property
    def ends(self) -> Interval:
        """The estimate twice or, where there is none, the range."""
        return self.range if self.estimate is None else (self.estimate, self.estimate)


class DataFile(Model):
    """A file that was read. A folder has no hash."""

    path: str
    sha256: str | None


class Reproduce(Model):
    """The run's own details, which alone differ between two runs on the same data."""

    settings: dict[str, JsonValue]
    files: list[DataFile]
    python: str
    date: datetime.date | None = None
    libraries: dict[str, str]


class Prediction(NamedTuple):
    """One score of one response. The model's fold, seed and training set are for a recipe."""

    scorer: str
    row: str
    item: str
    fold: int | None
    seed: int | None
    training: str | None
    score: float | None


class PrivateRows(NamedTuple):
    """The responses behind a failure, and their counterfactual pairs, as tidy rows."""

    responses: Sequence[Mapping[str, object]] = ()
    pairs: Sequence[Mapping[str, object]] = ()


class Header(Model):
    """What every format has."""

    format: int


class Document(Header):
    """What `report.json` holds. `evenhand.Report` adds the ways to show and save it."""

    verdict: Verdict
    policies: list[str]
    seed: int
    version: str
    rows: Rows
    cases: list[Case]
    checks: list[Finding]  # those that belong to no one case
    synthetic: bool = False
    partial: bool = False
    weighted: bool = False
    pooled_left_out: bool = False
    errors: list[str] = Field(default_factory=list)
    scorers: list[AuditedScorer] = Field(default_factory=list)
    contracts: list[Contract] = Field(default_factory=list)
    notes: list[Note] = Field(default_factory=list)
    waivers: list[Waiver] = Field(default_factory=list)
    comparison: Comparison | None = None
    data_digest: str | None = None
    reproduce: Reproduce | None = None
    studies: list[Study] = Field(default_factory=list)
    trade_offs: list[TradeOff] = Field(default_factory=list)
    differences: list[Difference] = Field(default_factory=list)
    monitoring: list[Monitoring] = Field(default_factory=list)
    # These are about single students, so they go to files of their own, and only on request.
    predictions: SkipValidation[Sequence[Prediction]] = Field(default=(), exclude=True)
    private: SkipValidation[PrivateRows | None] = Field(default=None, exclude=True)

    def setting(self, key: str) -> JsonValue:
        """One of the run's settings; None if it had its default."""
        return self.reproduce.settings.get(key) if self.reproduce else None

    def to_json(self) -> str:
        """The text of `report.json`."""
        return self.model_dump_json(exclude_unset=True, ensure_ascii=True)

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a `report.json` of any released format."""
        try:
            text = read_text(path)
            if Header.model_validate_json(text).format > FORMAT:
                raise InputError(f"{path} was written by a later evenhand. Upgrade this one.")
            return cls.model_validate_json(text)
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "the file"
            raise InputError(
                f"{path} is not a report.json of evenhand ({where}: {first['msg']})."
            ) from None

"""Everything that can be set, in `evenhand.toml` or by an option."""

import dataclasses
import datetime
import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import AfterValidator as After
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    ValidationError,
    model_validator,
)

from evenhand.data.errors import InputError
from evenhand.data.labels import choose, find, slug
from evenhand.data.periods import DateOrder, Every
from evenhand.data.rounding import Ties
from evenhand.data.scale import Scale
from evenhand.gate.limits import Limits
from evenhand.gate.policies import POLICIES

from .options import DEFAULT_REPORT_DIR

ROLES = (
    "id",
    "item",
    "text",
    "human",
    "human1",
    "human2",
    "machine",
    "split",
    "student",
    "trait",
    "sampling_weight",
)
TRAIT_OF = " / "  # between an item's prompt and its trait
MOST_NAMES = 2000
T = TypeVar("T")
S = TypeVar("S", bound="Section")
Name = TypeVar("Name", bound=str | None)


def _several(value: Any) -> Any:
    if hasattr(value, "to_frame") and hasattr(value, "index"):
        raise ValueError("This takes names, and not the values of a column.")
    several = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
    values = list(value) if several else [value]
    if len(values) > MOST_NAMES:
        raise ValueError("This takes names, and not the values of a column.")
    return [v for i, v in enumerate(values) if v not in values[:i]]


def _limits(given: dict[str, float]) -> dict[str, float]:
    names = [field.name for field in dataclasses.fields(Limits)]
    limits = {choose(name, names, "limit"): value for name, value in given.items()}
    Limits(**limits)
    return limits


def _as_table(given: Any) -> Any:
    return dataclasses.asdict(given) if isinstance(given, Limits) else given


def _scale(given: Any) -> Scale:
    try:
        return Scale.declare(given)
    except TypeError:
        raise ValueError("A scale is a list of levels, or a table of min, max and step.") from None


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(f"Unknown encoding {name!r}. One such name is windows-1251.") from None
    return name.lower()


def _roles(given: dict[str, str]) -> dict[str, str]:
    for role in {*map(slug, given)} & {"gender", "sex", "group", "by"}:
        raise ValueError(f"{role} is no role. Name the column of groups with --by.")
    return {
        role if re.fullmatch(r"human([2-9]|[1-9]\d)", role) else choose(role, ROLES, "role"): name
        for role, name in given.items()
    }


Several = Annotated[list[T], BeforeValidator(_several)]
Policy = Annotated[str, After(lambda name: choose(name, list(POLICIES), "policy"))]
SomeLimits = Annotated[dict[str, float], BeforeValidator(_as_table), After(_limits)]
DeclaredScale = Annotated[Scale, PlainValidator(_scale), PlainSerializer(dataclasses.asdict)]
Device = Annotated[str, Field(pattern=r"^(cpu|mps|cuda(:\d+)?)$")]
Share = Annotated[float, Field(ge=0, le=1)]
HumanReliability = Annotated[float, Field(gt=0, le=1)]


class Section(BaseModel):
    """A table of the config. An unknown key is an error, and `report-dir` is `report_dir`."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True
    )
    misplaced: ClassVar[Mapping[str, str]] = {}  # where each key that belongs elsewhere goes

    @model_validator(mode="before")
    @classmethod
    def _spelling(cls, given: Any) -> Any:
        if not isinstance(given, dict) or given.keys() <= cls.model_fields.keys():
            return given
        for key in given:
            if slug(str(key)) not in cls.model_fields:
                near = difflib.get_close_matches(slug(str(key)), cls.model_fields, 1)
                hint = f"Did you mean {near[0]!r}?" if near else ""
                hint = cls.misplaced.get(slug(str(key)), hint)
                raise ValueError(f"Unknown key {key!r}. {hint}".strip())
        return {slug(key): value for key, value in given.items()}

    @classmethod
    def of(cls: type[S], given: Mapping[str, Any], where: str) -> S:
        """Validate, with an error that names the key and never quotes its value."""
        try:
            return cls.model_validate(dict(given))
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(str(part) for part in first["loc"] if "[" not in str(part))
            problem = first["msg"].removeprefix("Value error, ")
            raise InputError(f"{where}: {key + ': ' if key else ''}{problem}") from None


class ItemSettings(Section):
    """`[items.NAME]`"""

    scale: DeclaredScale | None = None
    limits: SomeLimits = {}
    reliability: HumanReliability | None = None
    human_qwk: Share | None = None
    question: str = ""
    rubric: str = ""


UNSET = ItemSettings.model_construct()


class RoutingSettings(Section):
    """`[routing]`: the responses that go to human raters on purpose."""

    column: str
    values: Several[str]


class WaiverSettings(Section):
    """`[[waivers]]`: a known failure that is let through until it expires."""

    audit: Several[str]
    reason: Annotated[str, Field(pattern=r"\S")]
    expires: datetime.date
    item: str | None = None  # None: the pooled case
    scorer: str | None = None
    by: str | None = None


class ExperimentSettings(Section):
    """`[experiment]`: the design of `--study`."""

    controls: bool = True
    seeds: Annotated[int, Field(ge=1, le=100)] = 5
    shares: Several[Share] = [0, 0.25, 0.5, 0.75, 1]
    groups: Annotated[list[str], Field(min_length=2, max_length=2)] | None = None
    gate: bool = False


class Settings(Section):
    """The whole config, with the options laid over it."""

    misplaced = {
        **{role: f"Name that column in the table `column`, as its {role}." for role in ROLES},
        **{key.name: "It belongs in the table `limits`." for key in dataclasses.fields(Limits)},
        **dict.fromkeys(["fair", "fair_bound"], "It belongs in a table such as [scorers.ngram]."),
        **dict.fromkeys(["gender", "group"], "Name the column of groups with `by`."),
    }
    data: Several[Path] = []
    scores: Several[Path] = []
    sheet: str | None = None
    encoding: Annotated[str, After(_encoding)] | None = None
    item: Several[str] = []
    item_columns: Several[str] = []
    column: Annotated[dict[str, str], After(_roles)] = {}
    by: Annotated[Several[str], Field(min_length=1, max_length=50)] = ["gender"]
    scale: DeclaredScale | None = None
    ties: Ties = "split"
    suite: Several[Path] = []
    scorer: Several[str] = []
    policy: Annotated[Several[Policy], Field(min_length=1), After(_several)] = ["default"]
    compare_with: str | None = None
    period: str | None = None
    every: Every = "week"
    date_order: DateOrder | None = None
    periods: Several[str] = []
    baseline_periods: Annotated[int, Field(ge=1)] = 3
    explain: Several[str] = []
    study: bool = False
    holdout: bool = False
    folds: Annotated[int, Field(ge=2, le=20)] = 3
    seed: Annotated[int, Field(ge=0)] = 0
    device: Device | None = None
    cluster: str | None = None
    predictions: bool = False
    figures: bool = False
    private_rows: Path | None = None
    reuse_replies: bool = False
    report_dir: Path = DEFAULT_REPORT_DIR
    cache_dir: Path = Path(".evenhand-cache")
    show_errors: bool = False
    demo: bool = False
    plant_bias: bool = False

    limits: SomeLimits = {}
    reliability: HumanReliability | None = None
    human_qwk: Share | None = None
    question: str = ""
    rubric: str = ""
    items: dict[str, ItemSettings] = {}
    groups: dict[str, dict[str, str]] = {}
    codes: dict[str, str] = {}
    keep: dict[str, Several[str]] = {}
    routing: RoutingSettings | None = None
    waivers: list[WaiverSettings] = []
    scorers: dict[str, dict[str, Any]] = {}
    word_lists: Several[Path] = []
    experiment: ExperimentSettings = Field(default_factory=ExperimentSettings)

    def parts(self, item: str | None) -> tuple[str | None, str | None]:
        """An item's prompt and its trait, where it has them."""
        if item is None or not (self.item_columns or "trait" in self.column):
            return item, None
        if self.item_columns and "item" not in self.column:
            return None, item
        prompt, _, trait = item.rpartition(TRAIT_OF)
        return prompt or None, trait

    def names_of(self, item: str | None) -> list[str]:
        """What the config and --item may call an item, the least particular first."""
        return [*dict.fromkeys(filter(None, (*self.parts(item), item)))]

    def chosen(self, items: Sequence[Name]) -> list[Name]:
        """Those that --item names, or all of them."""
        known = [*dict.fromkeys(name for item in items for name in self.names_of(item))]
        named = {choose(name, known, "item") for name in self.item}
        return [item for item in items if named & {*self.names_of(item)} or not named]

    def of_item(self, item: str | None) -> ItemSettings:
        """Its own table, laid over those of its trait and its prompt. It may be empty."""
        names = self.names_of(item) if self.items else []
        tables = [self.items[key] for name in names for key in find(name, self.items)[:1]]
        if len(tables) < 2:
            return tables[0] if tables else UNSET
        merged = {key: getattr(table, key) for table in tables for key in table.model_fields_set}
        limits = {key: value for table in tables for key, value in table.limits.items()}
        return UNSET.model_copy(update=merged | {"limits": limits})

    def limits_of(self, item: str | None) -> dict[str, float]:
        """The limits that are set for one item, or for the pooled case."""
        return self.limits | self.of_item(item).limits

    def declared(self, key: str, item: str | None, items: Sequence[str | None]) -> float | None:
        """The item's own, or the config's. Without that, the pooled case has the items' mean."""
        for value in (getattr(self.of_item(item), key), getattr(self, key)):
            if value is not None:
                return float(value)
        if item is not None or not self.items:
            return None
        each = [getattr(self.of_item(name), key) for name in items]
        return None if None in each else float(sum(each) / len(each))

    def reliability_of(self, item: str | None, items: Sequence[str | None]) -> float | None:
        """The raters' declared reliability, for which their QWK can stand in."""
        return self.declared("reliability", item, items) or self.declared("human_qwk", item, items)

    def scale_of(self, item: str | None) -> Scale | None:
        """An item's declared scale."""
        return self.of_item(item).scale or self.scale


def settle(config: Mapping[str, Any], options: Mapping[str, Any]) -> Settings:
    """Lay the options over the config. Only `column` is merged; any other option replaces."""
    given = {key: value for key, value in options.items() if key != "audit_config"}
    if not all("=" in pair for pair in options.get("column", [])):
        raise InputError("--column takes ROLE=NAME, such as --column human=Overall.")
    named = dict(pair.split("=", 1) for pair in options.get("column", []))
    given["column"] = Settings.of(config, "In the config").column | named
    if "item_columns" in given:
        given["item_columns"] = ",".join(given["item_columns"]).split(",")
    return Settings.of({**config, **given}, "In the options")

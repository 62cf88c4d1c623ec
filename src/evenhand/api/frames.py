"""`evenhand.evaluate`: all that the command line does, from a DataFrame or a path."""

import sys
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evenhand.config.file import read_config
from evenhand.config.settings import Settings
from evenhand.data import demo
from evenhand.data.errors import InputError
from evenhand.data_contracts.loading import Frames
from evenhand.engine import outputs
from evenhand.engine.plan import InMemory, Plan
from evenhand.engine.run import Run
from evenhand.reports.writing import write_private
from evenhand.results import Document
from evenhand.scorers.custom import spec_of

from .report import Report, as_path

if TYPE_CHECKING:  # pandas takes longer to load than most audits take to run
    import pandas as pd


MERGED = {"column", "limits", "items", "scorers", "groups", "codes", "keep", "experiment"}


class ContractError(InputError):
    """The data failed its contracts. `report` is the one that the command line would write."""

    def __init__(self, report: Report) -> None:
        super().__init__("\n".join(each.message for each in report.contracts if not each.passed))
        self.report = report

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.report,)


def _take_frame(given: dict[str, Any], key: str) -> Any:
    """Remove and return this keyword's DataFrame, and leave its paths."""
    pandas, value = sys.modules.get("pandas"), given.get(key, [])
    if pandas and isinstance(value, pandas.DataFrame):
        return given.pop(key)
    paths = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(path, str | PathLike) for path in paths):
        raise InputError(
            f"{key} must be one pandas DataFrame, or the paths of files. Make one with "
            "pandas.DataFrame or pandas.concat, or pass single columns to evenhand.audit."
        )
    return None


class _Scorers:
    """Gives each function or estimator a name, and a table in `[scorers]` that has its spec."""

    def __init__(self, tables: Any) -> None:
        if not isinstance(tables, Mapping) or not all(
            isinstance(t, Mapping) for t in tables.values()
        ):
            raise InputError("scorers holds each scorer's settings. To name some, use scorer=.")
        self.tables, self.code = dict(tables), dict[str, object]()

    def name(self, scorer: object, name: str | None = None) -> str:
        """A spec stays as it is, unless it is given a name."""
        if hasattr(scorer, "__array__"):
            raise InputError('To audit a column of scores, name it: scorer="scores:COLUMN".')
        spec = scorer if isinstance(scorer, str) else spec_of(scorer)
        if name is None:
            name = f"{spec} ({len(self.code) + 1})" if spec in self.code else spec
        if name != spec:
            self.tables[name] = {**self.tables.get(name, {}), "spec": spec}
        if not isinstance(scorer, str):
            self.code[name] = scorer
        return name

    def names(self, given: Any) -> list[str]:
        """For one scorer, a list of them, or a dict of them by name."""
        if isinstance(given, Mapping):
            return [self.name(scorer, str(name)) for name, scorer in given.items()]
        return [self.name(each) for each in (given if isinstance(given, list | tuple) else [given])]


def evaluate(data: Any = None, **keywords: Any) -> Report:
    """Audit one or more scorers, as `evenhand audit` does.

    `data` is a DataFrame or a path, and the keywords are the keys of `evenhand.toml`. No config is
    read unless `audit_config` names one, and no report is written unless `report_dir` is set.
    `scores` may be a DataFrame too. `scorer` may be a function from a list of texts to scores, an
    estimator, or a list or dict of scorers. `compare_with` may be any of those, or a `Report`.

    >>> import pandas as pd
    >>> scores, ell = [0, 1, 2, 3] * 20, ["yes"] * 40 + ["no"] * 40
    >>> frame = pd.DataFrame({"Overall": scores, "machine": scores, "ELL": ell})
    >>> evaluate(frame, by="ELL", column={"human": "Overall"}).verdict
    'pass'
    """
    given = {key: value for key, value in (keywords | {"data": data}).items() if value is not None}
    config = (
        read_config({"audit_config": as_path(given.pop("audit_config"))})
        if "audit_config" in given
        else {}
    )
    for key in MERGED & config.keys():
        if isinstance(given.get(key), Mapping) and isinstance(config[key], Mapping):
            given[key] = {**config[key], **given[key]}
    given = config | given
    frames = Frames(_take_frame(given, "data"), _take_frame(given, "scores"))
    if isinstance(baseline := given.get("compare_with"), PathLike):
        file = Path(baseline, "report.json")
        given["compare_with"] = baseline = str(file if file.exists() else Path(baseline))
    if writes := "report_dir" in given:  # at once, so that a faulty keyword leaves no old pass
        named = {
            key: each
            for key, each in given.items()
            if key != "compare_with" or isinstance(each, str)
        }
        outputs.prepare_folder(as_path(given["report_dir"]), named)
    scorers, earlier = _Scorers(given.get("scorers", {})), None
    given["scorer"] = scorers.names(given.get("scorer", []))
    if isinstance(baseline, Document):
        given["compare_with"], earlier = "an earlier report", baseline
    elif baseline is not None:
        given["compare_with"] = scorers.name(baseline)
    settings = Settings.of(given | {"scorers": scorers.tables}, "In the keywords")
    run = Run(Plan(settings, InMemory(frames, None, scorers.code, earlier)))
    report = Report.of(run.complete().report())
    if writes:
        report.save(settings.report_dir)
    if settings.private_rows:
        write_private(report, settings.private_rows)
    run.finish()
    if run.plan.data is None:
        raise ContractError(report)
    return report


def demo_data(plant_bias: bool = False) -> "pd.DataFrame":
    """The demo's synthetic responses, which show nothing about real students."""
    import pandas as pd

    return pd.DataFrame(demo.generate(plant_bias=plant_bias)).astype({"human": int})

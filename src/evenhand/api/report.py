"""The report as Python users get it: what `report.json` holds, with ways to show and save it."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self

from evenhand.config.options import DEFAULT_REPORT_DIR
from evenhand.data.errors import InputError
from evenhand.data.labels import choose
from evenhand.reports import notebook, terminal
from evenhand.reports.figures import charts
from evenhand.reports.headline import Headline
from evenhand.reports.tables import STUDY_TABLES, TABLES
from evenhand.reports.writing import PRIVATE_FILES, write_reports
from evenhand.results import Document

if TYPE_CHECKING:  # these take longer to load than most audits take to run
    import pandas as pd
    from matplotlib.figure import Figure


def as_path(given: object) -> Path:
    """A path that the caller gave."""
    if not isinstance(given, str | PathLike):
        raise InputError(f"A path is needed, and not a value of type {type(given).__name__}.")
    return Path(given).expanduser()


class Report(Document):
    """A verdict and all that is behind it. Each key of `report.json` is a typed attribute."""

    @classmethod
    def of(cls, document: Document) -> Self:
        """The same contents."""
        return cls.model_construct(document.model_fields_set, **vars(document))

    def table(self, name: str) -> "pd.DataFrame":
        """Such as `groups`, `items`, `audits`, `scorers`, `differences` or a study's table."""
        import pandas as pd

        name = choose(str(name), list(TABLES), "table")
        if name in STUDY_TABLES and not self.studies:
            raise InputError(f"The table {name!r} is the study's. Evaluate with study=True.")
        if name == "predictions" and not self.predictions:
            raise InputError("This report has no predictions. Evaluate with predictions=True.")
        if name in PRIVATE_FILES and not self.private:
            raise InputError("This report has no private rows. Evaluate with private_rows=FOLDER.")
        return pd.DataFrame(TABLES[name](self))

    def figures(self) -> dict[str, "Figure"]:
        """Each of its figures by name, as a new matplotlib figure."""
        return {name: chart.figure() for name, chart in charts(self).items()}

    def figure(self, name: str = "groups") -> "Figure":
        """One of them."""
        return (found := charts(self))[choose(str(name), [*found], "figure")].figure()

    def save(self, folder: str | PathLike[str] = DEFAULT_REPORT_DIR, figures: bool = False) -> Path:
        """Write every file that the command line writes, and return the page's path."""
        try:
            write_reports(self, path := as_path(folder), figures)
        except OSError as error:
            raise InputError(f"Cannot write reports to {folder}: {error.strerror}.") from None
        return path / "report.html"

    def __repr__(self) -> str:
        headline = Headline(self)
        return f"<Report. {headline.title}. {headline.tally}".rstrip() + ">"

    def __str__(self) -> str:
        return "\n".join(terminal.summary(self))

    def _repr_html_(self) -> str:
        return notebook.fragment(self)


def load(path: str | PathLike[str]) -> Report:
    """Read a `report.json` of any released format, or the one in a folder of reports."""
    file = as_path(path)
    return Report.read(file / "report.json" if file.is_dir() else file)

"""SPSS, Stata and SAS files, whose codes have labels and may be declared missing."""

from functools import partial
from typing import Any

from evenhand.data.bounds import within
from evenhand.data.labels import fold

from .sheet import Request, Sheet, cells, text

READERS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}


def _spelling(request: Request, about: Any, variable: str, name: str, value: Any) -> str:
    """Whichever of its code and its label the config names. Otherwise a score is its code."""
    if value is None:
        return ""
    ranges = about.missing_ranges.get(variable, ())
    lettered = value in about.missing_user_values.get(variable, ())
    missing = lettered or any(each["lo"] <= value <= each["hi"] for each in ranges)
    code = "." * lettered + text(value)
    label: str = about.variable_value_labels.get(variable, {}).get(value, code)
    if named := [each for each in (code, label) if fold(each) in request.named.get(name, ())]:
        return named[0]
    if name in request.scores:  # such a code is no score, even if it lies on the scale
        return f"missing ({code})" if missing else code
    return "" if missing else label


def labelled(request: Request) -> Sheet:
    """The reader follows from the extension."""
    import pyreadstat

    reader = getattr(pyreadstat, READERS[suffix := request.path.suffix.lower()])
    read = partial(reader, request.path, output_format="dict", encoding=request.encoding)
    read = read if suffix == ".xpt" else partial(read, user_missing=True)
    head = read(metadataonly=True)[1]
    within("rows", head.number_rows or 0, str(request.path))
    variables = head.column_names
    wanted = {at: name for name, at in request.positions(variables).items()}
    data, about = read(usecols=[variables[at] for at in wanted])

    def column(at: int) -> Any:
        values = data[variables[at]]
        spelt = {v: _spelling(request, about, variables[at], wanted[at], v) for v in set(values)}
        return cells(spelt[value] for value in values)

    return request.answer(variables, column, 1)

"""Any table that is written out and read back gives the same cells, or a clear error.

EVENHAND_FUZZ=20000 runs that many examples of each test.
"""

import csv
import gzip
import json
import os

import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand import InputError
from evenhand.data_contracts.formats import Request, read

fuzz = settings(max_examples=int(os.environ.get("EVENHAND_FUZZ", 60)))
COLUMNS = ["id", "gender", "text", "human"]
WORDS = ["NA", "None", "null", "", " x ", "Total", '"Yes," he said', '5"', "1,2", "a\tb"]


def tables(letters):
    words = st.sampled_from([word for word in WORDS if "\t" in letters or "\t" not in word])
    answers = st.lists(words | st.text(letters, max_size=8), min_size=4, max_size=12)

    def table(texts, order):
        rows = [
            {"id": f"s{n}", "gender": "mf"[n % 2], "text": text, "human": str(n % 3)}
            for n, text in enumerate(texts)
        ]
        return pd.DataFrame(rows)[order]

    return st.builds(table, answers, st.permutations(COLUMNS))


def read_back(path):
    sheet = read(Request(path, COLUMNS, ["human"], attributes=["gender"]))
    return {name: column.to_pylist() for name, column in sheet.columns.items()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


@fuzz
@given(
    tables('a1,";|\t\n\ré😀 '),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["", "\r\nEnd of the report\r\n"]),
)
def test_delimited_text(folder, frame, delimiter, quoting, encoding, footer):
    text = frame.to_csv(sep=delimiter, index=False, lineterminator="\r\n", quoting=quoting)
    (path := folder / "a.csv.gz").write_bytes(gzip.compress((text + footer).encode(encoding)))
    assert read_back(path) == frame.to_dict("list")


@fuzz
@given(tables('a1,"é '))
def test_a_plain_tsv_loses_no_row_and_no_character(folder, frame):
    text = "\n".join("\t".join(row) for row in [frame.columns, *frame.to_numpy()])
    (path := folder / "a.tsv").write_text(text, "utf-8")
    if (found := read_back(path)) != frame.to_dict("list"):
        # It may be the very file that a program which quotes would write for other cells.
        cells = zip(found["text"], frame.text, strict=True)
        assert all(typed in (cell, '"' + cell.replace('"', '""') + '"') for cell, typed in cells)
        assert all('"' not in typed or typed[0] == typed[-1] == '"' for typed in frame.text)


@fuzz
@given(tables('a1,"é '), st.sampled_from(",;"))
def test_a_csv_that_was_never_quoted_loses_no_row_in_silence(folder, frame, delimiter):
    text = "\n".join(delimiter.join(row) for row in [frame.columns, *frame.to_numpy()])
    (path := folder / "a.csv").write_text(text, "utf-8")
    try:
        rows, message = len(read_back(path)["id"]), ""
    except InputError as error:
        rows, message = None, str(error)
    assert rows == len(frame) or "row" in message


WRITERS = {
    "jsonl": lambda frame, path: path.write_text(
        "\n".join(json.dumps(row, ensure_ascii=False) for row in frame.to_dict("records")), "utf-8"
    ),
    "parquet": pd.DataFrame.to_parquet,
    "xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=len(frame) % 3),
    "sav": pyreadstat.write_sav,
    "dta": pyreadstat.write_dta,
}


@fuzz
@given(tables('a1,"<&\t\né😀\u2028'), st.sampled_from(list(WRITERS)))
def test_other_formats(folder, frame, kind):
    if kind in ("sav", "dta"):  # which pad their text with spaces
        frame = frame.assign(text=frame.text.str.rstrip(" "))
    if kind == "xlsx":  # openpyxl does not mark a cell of white space as one to keep
        frame = frame.assign(text=frame.text.str.strip())
    WRITERS[kind](frame, path := folder / f"a.{kind}")
    assert read_back(path) == frame.to_dict("list")

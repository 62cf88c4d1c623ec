"""A file as people save it gives the clean file's result, or a message that names the cause."""

import json

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from harness import audit_of, two_items, written

from evenhand.data import bounds

CLEAN = two_items(0.3).assign(
    human=lambda f: f.human / 2,
    machine=lambda f: f.machine / 2,
    gender=lambda f: f.gender.mask(f.index % 9 == 0, "neutré"),
)
CSV = CLEAN.to_csv(index=False)


@pytest.fixture
def same(project):
    expected = project.audit(CLEAN).essence

    def check(*arguments, config=None):
        outcome = project.audit(*arguments, config=config)
        assert outcome.report, outcome.output
        assert outcome.essence == expected
        return outcome

    return check


def retyped(**columns):
    return CLEAN.assign(**columns).to_csv(index=False)


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(CLEAN.to_csv(index=False, sep=";", decimal=","), id="semicolons"),
        pytest.param("sep=;\n" + CLEAN.to_csv(index=False, sep=";"), id="sep line"),
        pytest.param(CSV.encode("utf-8-sig"), id="BOM"),
        pytest.param(CLEAN.to_csv(index=False, sep="\t").encode("utf-16"), id="UTF-16"),
        pytest.param(CSV.encode("cp1252"), id="Windows-1252"),
        pytest.param(CSV.replace("\n", "\r\n"), id="CRLF"),
        pytest.param(CSV.replace("\n", "\r"), id="CR"),
        pytest.param(CSV.rstrip(), id="no last newline"),
        pytest.param('Spring pilot\n"Two\nlines",,\n\n' + CSV, id="titles"),
        pytest.param(CSV.replace("\ns", "\n\n,,,,\n  \ns") + "\n\n,,\n", id="empty rows"),
        pytest.param("\n".join(f",{line},," for line in CSV.splitlines()), id="empty columns"),
        pytest.param(CLEAN.rename(columns=lambda c: f" {c.upper()} ").to_csv(), id="headers"),
        pytest.param(
            CSV.replace("\n", "\nA,B,C,D,E\n" + ",".join(['"{""ImportId"":1}"'] * 5) + "\n", 1),
            id="Qualtrics",
        ),
        pytest.param(
            retyped(
                human=[
                    (f"{h:g}", f" {h} ", f"{h}".replace(".", ","))[i % 3]
                    for i, h in enumerate(CLEAN.human)
                ]
            ),
            id="scores",
        ),
        pytest.param(
            retyped(gender=CLEAN.gender.replace({"male": "Boy ", "female": "F"})), id="genders"
        ),
        pytest.param(
            retyped(item=[(i, f"{i.title()} ")[n % 3 > 0] for n, i in enumerate(CLEAN["item"])]),
            id="items",
        ),
        pytest.param(CSV.replace("item\n", "item,note,more\n", 1), id="short rows"),
        pytest.param(CSV.replace("\n", ",\n").replace(",\n", "\n", 1), id="trailing commas"),
        pytest.param(CSV.replace("\n", "\nScore?,Engine?,You are?,Id,Task\n", 1), id="questions"),
        pytest.param(CSV.replace("gelatin", "gelatin.", 1).replace("é", "é.", 1), id="full stops"),
        pytest.param(CLEAN.sample(frac=1, random_state=0).to_csv(index=False), id="shuffled"),
    ],
)
def test_delimited_text(project, same, content):
    same(project.write("saved.csv", content))


def test_other_formats(project, same):
    with pd.ExcelWriter("book.xlsx") as book:
        pd.DataFrame({"column": ["human", "gender"]}).to_excel(book, sheet_name="Codebook")
        CLEAN.to_excel(book, sheet_name="Scores", startrow=2, startcol=1, index=False)
    CLEAN.astype({"gender": "category"}).to_parquet("data.parquet")
    CLEAN.to_json("data.jsonl", orient="records", lines=True)
    codes = {1: "Male", 2: "Female", 3: "neutré"}
    coded = CLEAN.assign(
        gender=CLEAN.gender.map({name.lower(): code for code, name in codes.items()})
    )
    pyreadstat.write_sav(
        coded, "data.sav", variable_value_labels={"gender": codes, "human": {0: "none"}}
    )
    pyreadstat.write_dta(coded, "data.dta", variable_value_labels={"gender": codes})
    pyreadstat.write_xport(CLEAN, "data.xpt")
    CLEAN.to_json("data.json", orient="records", indent=2)
    CLEAN.to_json("data.jsonlines.gz", orient="records", lines=True)
    CLEAN.to_csv("data.csv.gz", index=False)
    others = ("parquet", "jsonl", "sav", "dta", "xpt", "json", "jsonlines.gz", "csv.gz")
    for name in ("book.xlsx", *(f"data.{kind}" for kind in others)):
        same(name)


def test_nested_keys_and_keys_that_are_spelt_in_two_ways(project, same):
    records = [
        {"scores": {"human": r.pop("human")}, ("gender", "Gender ")[n % 2]: r.pop("gender")} | r
        for n, r in enumerate(CLEAN.to_dict("records"))
    ]
    project.write("a.jsonl", "\n".join(map(json.dumps, records)))
    CLEAN.assign(human=[{"a": 1, "h": h} for h in CLEAN.human]).to_parquet("a.parquet")
    same("a.jsonl", "--column=human=scores.human")
    same("a.parquet", "--column=human=human.h")


def test_sparks_parts_are_one_table(project, same):
    for n, (item, rows) in enumerate(CLEAN.groupby("item")):
        project.write(f"one/part-0000{n}-c000.csv", CLEAN.iloc[n::2])
        project.write(f"items/{item}/part-0.csv", rows.drop(columns="item"))
    project.write("one/_SUCCESS", "")
    project.write("one/part-00002-c000.csv", "")
    CLEAN.to_parquet("hive.parquet", partition_cols=["item", "gender"])
    for name in ("one", "items", "hive.parquet"):
        same(name)


@pytest.mark.parametrize("name", ["spring/c.csv", "b.docx", "c.csv.zip"])
def test_a_folder_passes_no_file_over(project, name):
    project.write("data/a.csv", CLEAN)
    project.write("data/README.md", "About these files")
    assert project.audit("data").report
    outcome = project.audit(project.write(f"data/{name}", CLEAN).partition("/")[0])
    assert (outcome.code, f"holds {name.partition('/')[0]}, which" in outcome.output) == (4, True)


@pytest.mark.parametrize("first", ["human", "gender", "item"])
@pytest.mark.parametrize(
    "footer",
    [
        ["Exported on 2026-12-01"],
        [{"id": name, "gender": "All", "human": "1"} for name in ("Mean score", "Max")],
        ["", "Source: the state, in 2026, by A, B, C, D and E", "Confidential"],
        [{"id": "Mean", "human": "1", "machine": "0.5"}, {"human": "0.43", "machine": "0.41"}],
    ],
)
def test_a_footer_is_counted_and_changes_nothing_else(project, first, footer):
    frame = CLEAN[list(dict.fromkeys([first, *CLEAN]))]
    lines = [r if isinstance(r, str) else ",".join(r.get(c, "") for c in frame) for r in footer]
    found = project.audit(project.write("a.csv", frame.to_csv(index=False) + "\n".join(lines)))
    count = len([*filter(None, footer)])
    assert found.report["rows"] == {
        "read": 600 + count,
        "audited": 600,
        "set_aside": {"footer": count},
    }
    assert found.report["cases"] == project.audit(CLEAN).report["cases"]


def test_spss_codes_are_named_by_code_or_by_label(project, same):
    frame = pd.concat([CLEAN, CLEAN.head(3).assign(human=1.25, id=["a", "b", "c"])])
    frame["gender"] = frame.gender.map({"male": 1, "female": 2, "neutré": 3})
    labels = {"gender": {1: "Jungen", 2: "Mädchen", 3: "neutré"}, "human": {1.25: "Illegible"}}
    pyreadstat.write_sav(
        frame, "a.sav", variable_value_labels=labels, missing_ranges={"human": [1.25]}
    )
    config = 'scale = "0:1.5:0.25"\n[groups.gender]\n1 = "male"\n"Mädchen" = "female"\n'
    assert "rows 601, 602, 603" in project.audit("a.sav", config=config).output
    for code in ("1.25", "illegible"):
        found = project.audit("a.sav", config=f'{config}[codes]\n"{code}" = "set aside"')
        assert found.report["rows"]["set_aside"] == {"condition code from the humans": 3}
        assert list(found.case()["groups"]) == ["male", "female", "neutré"]


@pytest.mark.parametrize(
    ("cell", "message"),
    [("#REF!", "not a number"), ("#N/A", "not a number"), ("=A1+1", "formulas with no stored")],
)
@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter"])
def test_a_workbooks_errors_and_formulas_are_not_blanks(project, cell, message, engine):
    frame = CLEAN.assign(human=CLEAN.human.astype(object).mask(CLEAN.index == 7, cell), note="=1")
    frame.to_excel("a.xlsx", startrow=3, startcol=2, index=False, engine=engine)
    outcome = project.audit("a.xlsx")
    assert (message in outcome.output, " 12." in outcome.output, outcome.code > 0) == (True,) * 3


@pytest.mark.parametrize("column", ["gender", "item"])
@pytest.mark.parametrize("cell", ["#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "Err:502"])
def test_a_failed_formula_is_no_group_and_no_item(project, column, cell):
    outcome = project.audit(CLEAN.assign(**{column: CLEAN[column].mask(CLEAN.index < 30, cell)}))
    assert (outcome.code, f"the spreadsheet error {cell}" in outcome.output) == (4, True)


def test_an_encoding_can_be_named(project, same):
    text = CSV.replace("neutré", "иной")
    for encoding in ("windows-1251", "utf-16-le"):
        found = project.audit(project.write("a.csv", text.encode(encoding)), "--encoding", encoding)
        assert "иной" in found.case()["groups"]
    assert "--encoding utf-16-le" in project.audit("a.csv").output
    project.write("a.csv", CSV.encode("cp1252"))
    assert "Line 2 of a.csv is not utf-8" in project.audit("a.csv", "--encoding=utf-8").output
    assert "Unknown encoding" in project.audit("a.csv", "--encoding=ansi-9").output


def test_a_workbook_with_two_likely_sheets_asks(project, same):
    with pd.ExcelWriter("book.xlsx") as book:
        CLEAN.head(50).to_excel(book, sheet_name="Pilot")
        CLEAN.to_excel(book, sheet_name="Main")
    assert "Pilot, Main. Name one with --sheet" in project.audit("book.xlsx").output
    same("book.xlsx", "--sheet=main")


def test_codes_are_their_own_groups_unless_mapped(project, same):
    coded = CLEAN.assign(gender=CLEAN.gender.replace({"male": "2", "female": "1"}))
    assert list(project.audit(coded).case()["groups"]) == ["1", "2", "neutré"]
    same("data.csv", config='[groups.Gender]\n1 = "F"\n2 = "male"')


def test_a_folder_of_items(project, same):
    for item, rows in CLEAN.groupby("item"):
        project.write(f"items/{item}.csv", rows.drop(columns="item"))
    project.write("items/~$gelatin.xlsx", "Excel's lock")
    same("items")
    project.write(
        "items/gelatin.csv", CLEAN.drop(columns="item").head(300).assign(human=["x", *[1] * 299])
    )
    assert "row 2 of items/gelatin.csv" in project.audit("items").output


def test_train_and_test_files(project):
    frame = written()
    project.write("gelatin_train.csv", frame[frame.index % 3 > 0].drop(columns="item"))
    project.write("gelatin_test.csv", frame[frame.index % 3 == 0].drop(columns="item"))
    outcome = project.run("audit", "gelatin_train.csv", "--scorer=ngram", "gelatin_test.csv")
    assert outcome.report["rows"]["audited"] == (frame.index % 3 == 0).sum()


def test_scores_from_a_second_file(project, same):
    scores = CLEAN[["id", "item", "machine"]].iloc[::-1]
    project.write("left.csv", CLEAN.drop(columns="machine"))
    same("left.csv", "--scores", project.write("scores.csv", scores))
    project.write("scores.csv", pd.concat([scores.iloc[10:], scores.head(2).assign(id=["a", "b"])]))
    outcome = project.audit("left.csv", "--scores=scores.csv")
    assert "10 rows of the data and 2 rows of the scores have no partner" in outcome.output
    assert audit_of(outcome.case("falling weights"), "coverage")["verdict"] == "fail"
    project.write("scores.csv", scores.drop(columns="item"))
    assert "would multiply rows" in project.audit("left.csv", "--scores=scores.csv").output


def test_ids_join_however_they_were_stored(project, same):
    frame = CLEAN.assign(id=12_345_678_900 + CLEAN.id.str[1:].astype(int))
    scores = frame[["id", "item", "machine"]].astype({"id": float})
    scores.to_parquet("scores.parquet")
    project.write("left.csv", frame.drop(columns="machine"))
    for name in ("scores.parquet", project.write("scores.csv", scores)):
        same("left.csv", "--scores", name)
    for ids, message in [
        (frame.id + 1000, "Only 0 of the 600 rows of --scores have a partner"),
        (frame.id.astype(str).mask(frame.index < 9, "0" + frame.id.astype(str)), "leading zeros"),
    ]:
        outcome = project.audit(
            "left.csv", "--scores", project.write("x.csv", scores.assign(id=ids))
        )
        assert (outcome.code, message in outcome.output) == (4, True)


def test_a_wide_file_with_prompts_has_an_item_for_each_prompt_and_trait(project):
    frame = CLEAN.rename(columns={"human": "A", "item": "prompt"}).assign(B=CLEAN.human)
    frame = frame.assign(mA=frame.machine, mB=frame.machine)
    options = ("--item-columns=A,B", "--scorer=scores:m{item}", "--column=item=prompt")
    found = project.audit(frame, *options)
    assert len(found.report["cases"]) == 5
    assert found.case("gelatin / B")["tables"] == project.audit(CLEAN).case("gelatin")["tables"]


def test_a_wide_file(project):
    long = two_items(0.3)
    wide = long.pivot(index="id", columns="item", values=["human", "machine"])
    expected = project.audit(long).essence
    frame = pd.concat([wide["human"], wide["machine"].add_prefix("m ")], axis=1).assign(
        gender=long.groupby("id").gender.first()
    )
    outcome = project.audit(
        frame, "--item-columns=gelatin,falling weights", "--scorer=scores:m {item}"
    )
    assert [(c["item"], c["metrics"], c["audits"]) for c in outcome.report["cases"]] == [
        (c["item"], c["metrics"], c["audits"]) for c in expected[1]
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.csv",
            "human,machine,gender,text\n1,1,m,yes\n2,2,f,no, never\n",
            "do not have the header's 4 cells: 3.",
        ),
        (
            "a.csv",
            'human,machine,gender,text\n1,1,m,"yes\n2,2,f,no\n',
            "row 2 has a quote that is not closed",
        ),
        ("a.csv", "human,Human ,machine,gender,gender\n1,1,1,m,f\n", "2 columns named 'gender'"),
        (
            "a.csv",
            "gender,text,human,machine\nm,one\ntwo,1,1\n",
            "do not have the header's 4 cells: 3.",
        ),
        (
            "a.csv",
            'gender,text,human,machine\nm,"Yes,1,1\nf,no,2,2\nf,5",1,1\n',
            "row 2 opens a quote that a later row closes",
        ),
        (
            "a.csv",
            "human,machine,gender\n1,1,niña\n".encode() + b"1,1,ni\xf1a\n",
            "Line 3 of a.csv",
        ),
        ("a.jsonl", '{"human": 1}\n{"human_score": 2}', "'human_score' where others have 'human'"),
        ("a.jsonl", '{"human": 1, "Human": 2}', "line 1 has 'Human' twice"),
        ("a.csv", "", "no column 'human'"),
        ("a.xlsx", "not a workbook", "damaged"),
        ("a.jsonl", json.dumps({"human": 1}) + "\n[1, 2", "line 2 is not a JSON object"),
        ("a.docx", "", "use one of .csv"),
    ],
)
def test_what_is_ambiguous_or_damaged_is_named(project, name, content, message):
    outcome = project.audit(project.write(name, content))
    assert outcome.code in (1, 4)
    assert message in outcome.output


@pytest.mark.parametrize(
    "config",
    [
        'By = "gender"\r\nreport-dir = "reports/out"\r\n'.encode("utf-8-sig"),
        "# é\rscale = { min = 0, max = 1.5, step = 0.5 }\r".encode("cp1252"),
        'policy = ["Default"]\nscale = [0, 0.5, 1, 1.5]\n[column]\nHuman = "HUMAN"'.encode(
            "utf-16"
        ),
    ],
)
def test_the_config_as_people_save_it(same, config):
    same("data.csv", config=config)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ('polcy = "strict"', "Unknown key 'polcy'. Did you mean 'policy'?"),
        ("[limits]\nscore_shfit = 0.1", "Near it: 'score_shift'"),
        ("[limits]\nqwk = nan", "must be a number"),
        ("[items.gelatine]\nscale = '0:3'", "Near it: 'gelatin'"),
        ("[items.gelatin]\nscael = 1", "Unknown key 'scael'"),
        ("[scorers.ngram]\nepochs = 2", "Unknown key 'epochs'"),
        ("[groups.gendre]\n1 = 'male'", "Near it: 'gender'"),
        ("by = “gender”", "not valid TOML"),
        ("[codes]\n0 = 'drop'", "neither a score nor 'set aside'"),
    ],
)
def test_a_faulty_config_is_named(project, config, message):
    outcome = project.audit(CLEAN, config=config)
    assert outcome.code == 4
    assert message in outcome.output


def test_paths_in_the_config_start_from_its_folder(project):
    project.write("audit/scores.csv", CLEAN)
    project.write("audit/mine.toml", 'data = "scores.csv"\nreport_dir = "../reports/out"')
    assert project.run("audit", "--audit-config=audit/mine.toml").report["rows"]["read"] == 600


@pytest.mark.parametrize("what", [what for what in bounds.MOST if "sheet" not in what])
def test_input_past_a_limit_is_refused(project, monkeypatch, what):
    monkeypatch.setitem(bounds.MOST, what, 1)
    outcome = project.audit(CLEAN.assign(text="an answer", week=CLEAN.index % 2), "--period=week")
    assert (outcome.code, outcome.report) == (4, None)
    assert f"{what}; the limit is 1." in outcome.output


def test_averaged_human_scores_are_named(project):
    outcome = project.audit(CLEAN.assign(human=np.linspace(0, 3, 600)))
    assert (outcome.code, "averages" in outcome.output) == (4, True)


def test_a_cell_merged_down_belongs_to_each_row(project, same):
    CLEAN.sort_values(["gender", "item"]).set_index(["gender", "item", "id"]).to_excel("book.xlsx")
    same("book.xlsx")


def test_a_small_file_that_would_fill_the_memory_is_refused(project, monkeypatch):
    CLEAN.to_excel("far.xlsx", index=False)
    book = openpyxl.load_workbook("far.xlsx")
    book.active["BZ1048576"] = "x"
    book.save("far.xlsx")
    assert "81,788,928 cells in a sheet" in project.audit("far.xlsx").output
    monkeypatch.setattr("evenhand.data_contracts.formats.unpacking.FREE_BYTES", 1_000_000)
    frame = CLEAN.assign(text="a" * 100_000)
    frame.to_parquet("a.parquet", compression="zstd")
    frame.to_parquet("b.parquet", compression="zstd", use_dictionary=False)
    frame.astype({"text": "category"}).to_parquet("c.parquet", compression="zstd")
    frame.to_csv("a.csv.gz", compression={"method": "gzip", "compresslevel": 6})
    for name in ("a.parquet", "b.parquet", "c.parquet", "a.csv.gz"):
        assert "the limit for a compressed file" in project.audit(name).output

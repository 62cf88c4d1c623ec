"""A file as people save it gives the clean file's result, or a message that names the cause."""

import json

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from harness import audit_of, two_items, written
from hypothesis import given
from hypothesis import strategies as st

from evenhand.data import bounds
from evenhand.data_contracts.formats import Request, read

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
    for name in ("book.xlsx", "data.parquet", "data.jsonl", "data.sav"):
        same(name)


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


@given(
    st.lists(
        st.sampled_from(["NA", "None", "null", "", " x "]) | st.text('a,";\t\n\ré😀'),
        min_size=1,
        max_size=8,
    ),
    st.sampled_from(",;\t"),
)
def test_answers_are_read_as_they_were_written(tmp_path_factory, answers, delimiter):
    path = tmp_path_factory.mktemp("answers") / "data.csv"
    pd.DataFrame({"human": 1, "text": answers}).to_csv(
        path, sep=delimiter, index=False, lineterminator="\r\n"
    )
    assert (
        read(Request(path, ["human", "text"], ["human"], None)).columns["text"].to_pylist()
        == answers
    )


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


@pytest.mark.parametrize("what", bounds.MOST)
def test_input_past_a_limit_is_refused(project, monkeypatch, what):
    monkeypatch.setitem(bounds.MOST, what, 1)
    outcome = project.audit(CLEAN.assign(text="an answer"))
    assert (outcome.code, outcome.report) == (4, None)
    assert f"{what}; the limit is 1." in outcome.output


def test_averaged_human_scores_are_named(project):
    outcome = project.audit(CLEAN.assign(human=np.linspace(0, 3, 600)))
    assert (outcome.code, "averages" in outcome.output) == (4, True)


def test_a_cell_merged_down_belongs_to_each_row(project, same):
    CLEAN.sort_values(["gender", "item"]).set_index(["gender", "item", "id"]).to_excel("book.xlsx")
    same("book.xlsx")


def test_a_footer_of_means_has_no_say_in_the_scale(project):
    frame = two_items(0.3).drop(columns=["item", "id"]).assign(machine=lambda f: f.machine + 0.2)
    expected = project.audit(frame).only
    footers = "1.55,1.4,\n" * 30
    assert (
        project.audit(project.write("a.csv", frame.to_csv(index=False) + footers)).only == expected
    )

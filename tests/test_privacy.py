"""No answer or id reaches any output, and a default run opens no connection."""

import os

import pytest
from harness import two_items, written

FRAME = written().assign(
    text=lambda f: "MARKER " + f.text + " MARKER" * 10, id=lambda f: "MARKER" + f.id
)
LOUD = ("-l", "--tb=long", "-rA", "--junitxml=junit.xml", "--predictions")
SCORER = """
import logging, sys, warnings

def score(texts):
    print(texts[0]); print(texts[0], file=sys.stderr)
    logging.error(texts[0]); warnings.warn(texts[0])
    first = texts[0]
    raise ValueError(first)
"""


def private(project, outcome):
    return "marker" not in (outcome.output + project.everything_written()).lower()


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["--scorer=ngram"], 0),
        (["--scorer=ngram", "--policy=strict"], 1),
        (["--scorer=python:mine:score"], 1),
        (["--scorer=scores:text"], 1),
        (["--scorer=ngram", "--column=human=text"], 1),
        (["--scorer=ngram", "--column=split=text"], 1),
        (["--scorer=ngram", "--by=text"], 4),
        (["--scorer=scores:human2", "--column=text=gender", "--by=text", "--column=id=item"], 4),
        (["--scorer=ngram", "--column=item=id", "--column=id=text"], 4),
    ],
)
def test_no_output_has_an_answer_or_an_id(project, arguments, code):
    project.write("mine.py", SCORER)
    outcome = project.audit(FRAME.assign(human2=1), *arguments, *LOUD)
    assert outcome.code == code
    assert private(project, outcome)


@pytest.mark.parametrize(
    "content", [FRAME.to_csv(header=False), FRAME.to_csv().replace("MARKER ", "MARKER,x,")]
)
def test_nor_when_the_file_is_malformed(project, content):
    outcome = project.audit(project.write("data.csv", content), "--scorer=ngram", *LOUD)
    assert outcome.code
    assert private(project, outcome)


@pytest.mark.parametrize(
    "where",
    [
        "evenhand.scorers.ridge.presence",
        "evenhand.data_contracts.cells.read_ids",
        "evenhand.engine.cases.explanation",
    ],
)
def test_nor_when_evenhand_itself_crashes(project, monkeypatch, where):
    def crash(*_):
        raise KeyError(FRAME.text[0])

    monkeypatch.setattr(where, crash)
    outcome = project.audit(FRAME.iloc[1:], "--scorer=ngram", "--seed=9", *LOUD)
    assert outcome.code in (1, 3)
    assert "KeyError" in outcome.output
    assert private(project, outcome)
    assert outcome.report is None or outcome.report["verdict"] == "fail"


def test_nor_through_pytest_and_xdist(project):
    project.run("init")
    project.write("mine.py", SCORER)
    scorers = ("--scorer=python:mine:score", "--scorer=ngram")
    outcome = project.pytest(
        "audits", "--data", project.write("data.csv", FRAME), *scorers, *LOUD, "-n2"
    )
    assert (outcome.code, outcome.only["verdict"]) == (1, "pass")
    assert private(project, outcome)


STRAY = """
import threading, time

class Holder:
    def __init__(self, text): self.text = text
    def __del__(self): raise ValueError(self.text)

def crash(text, wait):
    time.sleep(wait)
    raise ValueError(text)

kept = []

def score(texts):
    Holder(texts[0])
    kept.append(Holder(texts[0]))
    for wait in (0, 1.5):
        threading.Thread(target=crash, args=(texts[0], wait)).start()
    return [1] * len(texts)
"""


@pytest.mark.parametrize("way", [("evenhand", "audit"), ("pytest", "audits", "-s", "--data")])
def test_nor_from_a_scorers_threads_and_destructors(project, way):
    project.run("init")
    project.write("mine.py", STRAY)
    outcome = project.spawn(*way, project.write("a.csv", FRAME), "--scorer=python:mine:score")
    assert "ValueError. Its message is left out" in outcome.output
    assert private(project, outcome)


def test_show_errors_prints_the_cause_and_keeps_it_out_of_the_report(project):
    project.write("mine.py", SCORER)
    outcome = project.audit(FRAME, "--scorer=python:mine:score", "--show-errors")
    assert "ValueError: MARKER" in outcome.output
    assert "MARKER" not in project.everything_written()
    assert project.audit(FRAME, config="show_errors = true").code == 4


@pytest.mark.parametrize("column", ["gender", "item"])
@pytest.mark.parametrize(
    ("cell", "times"), [("MARKER", 1), ("it is the MARKER that melts", 3), ("MARKER " * 99, 1)]
)
def test_an_answer_that_slipped_into_a_column_of_labels_is_not_printed(
    project, column, cell, times
):
    frame = two_items()
    frame.loc[5 : 4 + times, column] = cell
    outcome = project.audit(frame, "--predictions")
    assert (outcome.code, "too rare to print" in outcome.output) == (0, True)
    assert private(project, outcome)


def test_nothing_of_a_run_outlives_the_next_or_a_mistyped_option(project):
    project.run("init")
    out = project.path / "reports/out"
    project.audit(two_items(), "--predictions")
    assert (out / "predictions.csv").exists()
    for mistyped in (
        lambda: project.audit("data.csv", "--polcy=strict"),
        lambda: project.audit("data.csv", "--by"),
        lambda: project.pytest("audits", "--data=data.csv", "--polcy=strict"),
    ):
        assert project.audit("data.csv").code == 0
        assert not (out / "predictions.csv").exists()
        assert (mistyped().code, (out / "report.json").exists()) == (4, False)
    project.write("reports/out/predictions.csv", "the user's own")
    project.audit("data.csv")
    assert project.audit("data.csv", "--compare-wiht", "reports/out/report.json").report
    assert (out / "predictions.csv").exists()


def test_a_default_run_opens_no_connection(project):
    hook = """
import sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        open("connected", "a").write(event)
        raise OSError("no network in this test")
sys.addaudithook(refuse)
open("watched", "w")
"""
    project.write("site/sitecustomize.py", hook)
    environment = {k: v for k, v in os.environ.items() if not k.startswith("GX_")} | {
        "PYTHONPATH": "site"
    }
    assert project.spawn("evenhand", "demo", "--item=gelatin", env=environment).code == 0
    assert [(project.path / name).exists() for name in ("watched", "connected")] == [True, False]


@pytest.mark.parametrize("cells", [{"role": "Student"}, {"role": "Student", "rater": "Human"}])
def test_a_students_row_is_never_printed_as_the_header(project, cells):
    outcome = project.audit(FRAME.assign(**cells).add_prefix("my "), "--scorer=ngram")
    assert outcome.code == 1
    assert private(project, outcome)


def test_nor_a_short_answer_in_all_of_a_students_rows_or_among_the_traits(project):
    frame = two_items().assign(trait="Syntax")
    frame.loc[frame.id == "s0003", "gender"] = "MARKER hits"
    frame.loc[7, "trait"] = "MARKER melts"
    assert private(project, project.audit(frame, "--column=trait=trait"))


def test_a_config_that_cannot_be_read_leaves_no_pass_in_its_own_folder(project):
    project.audit(two_items(), config='report_dir = "o"')
    assert (project.path / "o/report.json").exists()
    assert project.audit("data.csv", config='report_dir = "o"\nseed =').code == 4
    assert not (project.path / "o/report.json").exists()

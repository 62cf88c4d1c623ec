"""`evenhand train`, `saved:`, `evenhand score` and `evenhand.load_scorer`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness import written

import evenhand

TINY = "google/bert_uncased_L-2_H-128_A-2"
ITEMS = ("gelatin", "falling weights")
ALL = written(ITEMS, every=5)
ALL = ALL.assign(
    text=ALL.text + " and that is MARKER number " + ALL.index.astype(str) + " of mine" * 6
)
OLD, NEW = ALL[ALL.index % 3 > 0], ALL[ALL.index % 3 == 0]
PIPELINES = """
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

def same(texts): return texts

class Keeps(Ridge):
    def fit(self, texts, scores):
        self.texts_ = texts
        return self

plain = make_pipeline(TfidfVectorizer(), Ridge())
own = make_pipeline(FunctionTransformer(same), TfidfVectorizer(), Ridge())
keeps = Keeps()
"""


def read(name):
    return pd.read_csv(name, keep_default_na=False)


@pytest.mark.parametrize(
    ("spec", "config"),
    [
        ("ngram", ""),
        ("ngram", "[scorers.ngram]\nfair = true\none_model = true"),
        ("sklearn:mine:plain", ""),
        (f"embed:{TINY}", ""),
        (f"bert:{TINY}", "[scorers.bert]\nbatch_size = 8\nlearning_rate = 1e-3"),
    ],
)
def test_the_scores_that_ship_are_those_that_were_audited(project, spec, config):
    if TINY in spec:
        pytest.importorskip("transformers", reason="needs the torch extra")
    project.write("mine.py", PIPELINES)
    project.write("evenhand.toml", config)
    trained = project.run("train", project.write("old.csv", OLD), "--scorer", spec, "--out=model")
    assert trained.code == 0, trained.output
    files = [path for path in Path("model").rglob("*") if path.is_file()]
    assert not any(b"that is MARKER" in path.read_bytes() for path in files)
    assert "gelatin" in Path("model/README.md").read_text()

    audit = project.audit(ALL, "--scorer=saved:model", "--predictions")
    assert audit.report["rows"]["set_aside"] == {"saved:model was trained on it": len(OLD)}
    assert audit.case()["metrics"]["qwk"] > 0.3
    audited = read("reports/out/predictions.csv").sort_values("row").score.tolist()

    new = NEW[["item", "text"]].assign(note='a, "b"').iloc[::-1]
    done = project.run(
        "score", project.write("new.csv", new), "--scorer=saved:model", "--out=s.csv"
    )
    assert done.code == 0, done.output
    assert read("s.csv").drop(columns="machine").equals(read("new.csv"))
    assert read("s.csv").machine.tolist()[::-1] == audited
    score = evenhand.load_scorer("model")
    some = NEW.iloc[::9]
    assert [
        score([t], item)[0] for t, item in zip(some.text, some["item"], strict=True)
    ] == audited[::9]


@pytest.mark.parametrize("fair", [False, True])
def test_a_saved_ngram_is_the_recipe_that_was_audited(project, fair):
    frame = written(every=1, bias=True).assign(
        split=lambda f: np.where(f.index % 3, "train", "test")
    )
    config = f"[scorers.ngram]\nfair = {str(fair).lower()}"
    project.audit(frame, "--scorer=ngram", "--predictions", config=config)
    project.run("train", "data.csv", "--scorer=ngram", "--out=model")
    expected = read("reports/out/predictions.csv").sort_values("row").score.tolist()
    assert evenhand.load_scorer("model")(frame.text[frame.split == "test"]) == expected


@pytest.fixture
def model(project):
    frame = OLD.assign(human=OLD.human.map(dict(enumerate("DCBA"))))
    project.run(
        "train", project.write("old.csv", frame), "--scorer=ngram", "--scale=D,C,B,A", "--out=m"
    )


@pytest.mark.parametrize("out", ["s.tsv", "s.jsonl", "s.parquet"])
def test_any_file_is_scored_in_the_scales_labels(project, model, out):
    NEW.assign(text=NEW.text.mask(NEW.index == 0, None)).to_excel("new.xlsx", startrow=2)
    assert project.run("score", "new.xlsx", "--scorer=saved:m", "--out", out).code == 0
    report = evenhand.evaluate(out, column={"human": "machine"}, scorer="saved:m", scale="D,C,B,A")
    assert (report.rows.audited, report.cases[-1].metrics.accuracy) == (len(NEW), 1)


@pytest.mark.parametrize(
    ("frame", "arguments", "message"),
    [
        (NEW.assign(item="new"), [], "has no model for 'new'"),
        (NEW[["text"]], [], "needs to be told the item"),
        (NEW.assign(machine=1), [], "has a column 'machine' already"),
        (NEW.drop(columns="text"), [], "has no column 'text'"),
        (NEW, ["--out=new.csv"], "would overwrite"),
        (NEW, ["--out=s.xlsx"], "one of these extensions"),
    ],
)
def test_what_cannot_be_scored_is_explained(project, model, frame, arguments, message):
    new = project.write("new.csv", frame)
    outcome = project.run("score", new, "--scorer=saved:m", "--out=s.csv", *arguments)
    assert (outcome.code, message in outcome.output, Path("s.csv").exists()) == (4, True, False)


def test_a_function_scores_a_file_of_answers_alone_and_by_trait(project):
    project.write("f.py", "def f(texts):\n    return [{'A': len(t) / 8, 'B': None} for t in texts]")
    options = ("--scorer=python:f:f", "--item-columns=A,B", "--out=s.csv")
    outcome = project.run("score", project.write("a.csv", "text\nab\nabcd\n"), *options)
    assert Path("s.csv").read_text() == "text,machine_A,machine_B\nab,0.25,\nabcd,0.5,\n"
    assert "2 are blank" in outcome.output


def test_an_estimators_own_code_has_to_be_trusted_and_its_answers_are_never_saved(project):
    project.write("mine.py", PIPELINES)
    train = ("train", project.write("old.csv", OLD), "--item=gelatin")
    assert (
        "keeps its training answers"
        in project.run(*train, "--scorer=sklearn:mine:keeps", "--out=k").output
    )
    assert not Path("k").exists()
    project.run(*train, "--scorer=sklearn:mine:own", "--out=m")
    with pytest.raises(evenhand.InputError, match=r'trusted = \["mine.same"\]'):
        evenhand.load_scorer("m")(["hot"])
    assert len(evenhand.load_scorer("m", trusted="mine.same")(["hot"])) == 1


def test_a_later_format_is_refused(project, model):
    project.write("m/evenhand.json", json.dumps({"format": 3}))
    assert "saved by a later evenhand" in project.audit(NEW, "--scorer=saved:m").output


def test_items_whose_names_are_too_rare_to_print_find_their_models(project):
    names = [f"why do heavy things fall so fast, part {part}" for part in "abc"]

    def renamed(frame, each):
        rare = frame[frame["item"] == ITEMS[1]][: 3 * each].assign(item=names * each)
        return pd.concat([frame[frame["item"] == ITEMS[0]], rare])

    project.run("train", project.write("old.csv", renamed(OLD, 30)), "--scorer=ngram", "--out=m")
    report = evenhand.evaluate(frame := renamed(NEW, 4), scorer="saved:m")
    assert (report.errors, report.rows.audited) == ([], len(frame))
    assert "heavy things" not in str(report.to_dict())


def test_item_names_the_item_of_a_file_that_has_none_and_chooses_among_those_of_another(project):
    project.run("train", project.write("old.csv", OLD), "--scorer=ngram", "--out=m")
    own, options = NEW["item"] == ITEMS[1], ("--scorer=saved:m", "--item=falling_weights")
    project.run("score", project.write("all.csv", NEW), "--scorer=saved:m", "--out=a.csv")
    project.run("score", "all.csv", *options, "--out=b.csv")
    project.run("score", project.write("one.csv", NEW[own][["text"]]), *options, "--out=c.csv")
    every, some, named = (pd.read_csv(f"{name}.csv").machine for name in "abc")
    assert every[own.to_numpy()].tolist() == some.dropna().tolist() == named.tolist()
    refused = project.run("score", "all.csv", *options, "--out=d.csv", "--by=ses")
    assert (refused.code, "unrecognized arguments: --by" in refused.output) == (4, True)

"""`ngram`, `sklearn:` and `python:`, and the cache."""

import io

import numpy as np
import pandas as pd
import pytest
from harness import audit_of, scored, written
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge as PlainRidge

from evenhand.data.scale import Scale
from evenhand.scorers import ngrams, ridge
from evenhand.scorers.progress import Progress
from evenhand.scorers.protocol import Corpus, Task

PIPELINE = """
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, SGDRegressor
from sklearn.pipeline import make_pipeline

classifier = make_pipeline(TfidfVectorizer(), LogisticRegression(C=10))

def regressor():
    return make_pipeline(TfidfVectorizer(), SGDRegressor(eta0=0.2))
"""


def with_texts(**given):
    return scored(**given).assign(text=lambda f: f.machine).drop(columns="machine")


@given(st.lists(st.text("ab c.", max_size=30), min_size=1, max_size=6))
def test_ngram_overlaps_are_scikit_learns(texts):
    padded = [f" {text}  " for text in texts]

    def grams(text):
        words = ngrams.TOKEN.findall(text)
        pieces = [f"c{text[i : i + n]}" for n in (3, 5) for i in range(len(text) - n + 1)]
        return pieces + [f"w{words[i : i + n]}" for n in (1, 2) for i in range(len(words) - n + 1)]

    plain = CountVectorizer(analyzer=grams, binary=True).fit_transform(padded)
    assert (
        ngrams.overlaps(ngrams.presence(texts)[0]).tolist() == (plain @ plain.T).toarray().tolist()
    )


def ridge_task(texts, frame):
    train, weights = np.arange(200), np.linspace(0.5, 2, 200)
    corpus, scores = Corpus(tuple(texts), len(texts) - 20), frame.human.to_numpy(float)[train]
    return Task(
        corpus, None, Scale.declare("0:3"), 0, (np.arange(200, len(texts)),), train, scores, weights
    )


def test_both_of_ngrams_solvers_are_scikit_learns_ridge(monkeypatch):
    task = ridge_task((frame := written()).text, frame)
    parts = ridge.features(task.corpus, None)
    features = parts.blocks[0].toarray()
    plain = PlainRidge(0.7).fit(features[task.train], task.scores, task.weights)
    monkeypatch.setattr(ridge, "CHECKED", 50)
    for kernels, close in (([], 0.02), (parts.kernels, 1e-6)):
        fit = ridge.Fit(task, parts._replace(kernels=kernels), 0.7)
        dual, intercept, checked, unseen = fit.solved
        raw = features[task.rows] @ fit.weights(dual)[0][:, 0] + intercept
        assert raw == pytest.approx(plain.predict(features[task.rows]), abs=close)
    without_first = PlainRidge(0.7).fit(features[1:200], task.scores[1:], task.weights[1:])
    assert (len(unseen), checked[0]) == (50, 0)
    assert unseen[0, 0] == pytest.approx(without_first.predict(features[:1])[0], abs=1e-6)


def test_ngram_learns_nothing_from_a_test_fold():
    frame = written()
    others = [*frame.text[:201], *(text.upper() * 2 for text in frame.text[201:])]
    first, second = (
        ridge.Ridge(0.7).score(ridge_task(t, frame)).values for t in (frame.text, others)
    )
    assert first[0] == second[0]
    assert (first != second).any()


def test_cross_fitting_never_scores_what_it_trained_on(project):
    frame = scored(text=[f"answer {n * 7919 % 10007}" for n in range(300)])
    assert abs(project.audit(frame, "--scorer=ngram").only["metrics"]["qwk"]) < 0.2


def test_training_follows_the_seed_and_not_the_order_of_the_rows(project):
    frame = written(("gelatin", "bathtub")).drop(columns="id")
    first = project.audit(frame, "--scorer=ngram", config='cache_dir = "a"')
    shuffled = frame.sample(frac=1, random_state=0)
    assert (
        project.audit(shuffled, "--scorer=ngram", config='cache_dir = "b"').essence == first.essence
    )
    assert project.audit(frame, "--scorer=ngram", "--item=gelatin").only == first.case("gelatin")
    assert project.audit(frame, "--scorer=ngram", "--seed=1").essence != first.essence


def test_the_cache_serves_only_what_has_not_changed(project):
    frame = written()
    first = project.audit(frame, "--scorer=ngram")
    again = project.audit(frame, "--scorer=ngram")
    assert ("3 trainings, 0 cached" in first.output, "3 cached" in again.output) == (True, True)
    assert again.essence == first.essence
    edited = frame.assign(text=frame.text.mask(frame.index == 0, "new"))
    for data, config in [
        (edited, ""),
        (frame, "scorers.ngram.penalty = 2"),
        (frame, "scorers.ngram.balanced = true"),
    ]:
        assert "0 cached" in project.audit(data, "--scorer=ngram", config=config).output


def test_one_model_serves_items_with_few_answers(project):
    frame = written(every=1).assign(item=lambda f: f.index % 60)
    own = project.audit(frame, "--scorer=ngram").case()
    joint = project.audit(frame, "--scorer=ngram", config="[scorers.ngram]\none_model = true")
    assert "needs 3 trainings" in joint.output
    assert joint.case()["metrics"]["qwk"] > 0.85 > own["metrics"]["qwk"]


@pytest.mark.parametrize(
    ("name", "halves"), [("classifier", False), ("classifier", True), ("regressor", False)]
)
def test_a_scikit_learn_pipeline_is_cloned_seeded_and_never_cached(project, name, halves):
    project.write("mine.py", PIPELINE)
    frame, config = (
        written().assign(human=lambda f: f.human / (1 + halves)),
        "scorers.sklearn.balanced = true",
    )
    first, again = (
        project.audit(frame, f"--scorer=sklearn:mine:{name}", config=config) for _ in range(2)
    )
    assert first.only["metrics"]["qwk"] > 0.75
    assert first.essence == again.essence
    assert "0 cached" in again.output
    assert first.report["scorers"][0]["audited"] == "recipe"


def test_a_pipeline_gives_the_same_on_worker_processes(project):
    project.write("mine.py", PIPELINE)
    frame = written(("gelatin", "bathtub", "sandwater1", "sandwater2"))
    project.write("data.csv", frame)
    parallel = project.spawn("evenhand", "audit", "data.csv", "--scorer=sklearn:mine:classifier")
    alone = project.audit(frame, "--scorer=sklearn:mine:classifier", "--item=gelatin")
    assert parallel.case("gelatin") == alone.only


def test_a_fitted_object_is_never_retrained(project):
    project.write(
        "mine.py",
        "class M:\n fit = None\n def predict(self, texts): return (t for t in texts)\nmodel = M()",
    )
    outcome = project.audit(with_texts(), "--scorer=python:mine:model")
    assert outcome.only["metrics"] == project.audit(scored()).only["metrics"]
    assert (outcome.only["training"], outcome.report["scorers"][0]["audited"]) == (None, "as given")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("raise KeyError(texts[0])", "raised KeyError at"),
        ("raise SystemExit(0)", "raised SystemExit"),
        ("import pytest; pytest.skip()", "raised Skipped"),
        ("return [1] * (len(texts) - 1)", "returned 299 scores for 300 answers"),
        ("return None", "no flat list"),
        ("return ['good'] * len(texts)", "strings or other values that are not scores"),
        ("return [float('nan')] * len(texts)", "got no score"),
        ("return [-1, *map(int, texts[1:])]", "1 scores that are off the scale"),
        ("return [float('inf')] * len(texts)", "off the scale"),
    ],
)
def test_a_faulty_scorer_never_passes(project, body, message):
    project.write("mine.py", f"def score(texts):\n    {body}\n")
    outcome = project.audit(with_texts(), "--scorer=python:mine:score")
    assert (outcome.code, outcome.report["verdict"]) == (1, "fail")
    assert message in outcome.output


def test_a_blank_answer_and_a_score_of_zero_are_ordinary(project):
    project.write("mine.py", "def score(texts):\n    return [len(text) for text in texts]\n")
    frame = scored().assign(text=lambda f: pd.Series(["", "x", "NA", "nan"])[f.human].to_numpy())
    outcome = project.audit(frame, "--scorer=python:mine:score")
    assert (outcome.only["metrics"]["accuracy"], outcome.report["rows"]["audited"]) == (1, 300)
    assert audit_of(outcome.only, "counterfactual")["message"] == "No answer had anything to swap."
    assert outcome.code == 0


@pytest.mark.parametrize("workers", [(), ("-n", "2")])
def test_a_latency_limit_is_never_skipped(project, workers):
    project.write(
        "mine.py", "import time\ndef score(texts):\n    time.sleep(0.05)\n    return texts\n"
    )
    project.write("evenhand.toml", "[scorers.python]\nmin_responses_per_second = 1000")
    outcome = project.spawn(
        "evenhand",
        "audit",
        project.write("data.csv", with_texts()),
        "--scorer=python:mine:score",
        *workers,
    )
    (check,) = outcome.report["checks"]
    assert (outcome.code, check["name"], check["verdict"]) == (1, "latency", "fail")
    assert 0 < check["estimate"] <= 32 / 0.05


def test_a_missing_extra_gives_the_install_command(project, monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name, *_: None)
    outcome = project.audit(written(), "--scorer=bert")
    assert (outcome.code, 'pip install ".[torch]"' in outcome.output) == (4, True)


@pytest.mark.parametrize(("terminal", "expected"), [(True, "\rwork"), (False, "work: 50%, about ")])
def test_progress_is_a_bar_on_a_terminal_and_plain_lines_elsewhere(terminal, expected):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    with Progress("work", 2, stream).shown() as progress:
        progress.next_line = 0
        progress.finish_one()
    assert stream.getvalue().startswith(expected)
    assert "left" in stream.getvalue()


def test_many_rows_of_few_distinct_answers_need_no_square_of_the_rows(monkeypatch):
    monkeypatch.setattr(ridge.solvers, "exactly", None)
    train = np.arange(ridge.KERNEL_UP_TO + 1) % 2
    corpus, scale = Corpus(("no", "yes"), 2), Scale.declare("0:1")
    task = Task(corpus, None, scale, 0, (np.arange(2),), train, train * 1.0, train * 0 + 1.0)
    assert ridge.Ridge(0.7).score(task).values == pytest.approx([0, 1], abs=0.01)

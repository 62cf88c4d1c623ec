"""A `human` score that is resolved from several ratings is never taken for one of them."""

import itertools

import numpy as np
import pandas as pd
import pytest
from harness import audit_of
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

import evenhand

seeds = st.integers(0, 2**32 - 1)
RESOLVED = {
    "mean": lambda r: r[:2].mean(0),
    "sum": lambda r: r[:2].sum(0),
    "sum of three": lambda r: r.sum(0),
    "mean of three": lambda r: r.mean(0),
    "higher": lambda r: r[:2].max(0),
    "median": lambda r: np.median(r, axis=0),
}


def rated(seed, size=600):
    """Three independent raters and a machine, on a scale and with a reliability drawn at random."""
    rng = np.random.default_rng(seed)
    levels, lowest, noise = rng.integers(3, 7), rng.integers(2), rng.uniform(0.35, 0.7)
    true = rng.normal(size=size)
    cuts = np.linspace(-1.3, 1.3, levels - 1)
    *ratings, machine = lowest + np.digitize(true + noise * rng.normal(size=(4, size)), cuts)
    columns = {f"human{n}": rating for n, rating in enumerate(ratings, 1)}
    frame = pd.DataFrame(columns).assign(machine=machine, gender=rng.choice(["m", "f"], size))
    return frame, np.array(ratings)


def qwk(first, second):
    return cohen_kappa_score(first, second, weights="quadratic")


@pytest.mark.parametrize("kind", RESOLVED)
@pytest.mark.parametrize("seed", range(3))
def test_a_resolved_score_stops_the_run_until_human1_is_named(kind, seed):
    frame, ratings = rated(seed)
    frame["human"] = RESOLVED[kind](ratings)
    frame["machine"] *= round(frame.human.mean() / frame.machine.mean())
    with pytest.raises(evenhand.InputError, match=r"not independent ratings.*human1=NAME"):
        evenhand.evaluate(frame.drop(columns="human1"))
    standard = evenhand.evaluate(frame).cases[0].standard
    pairs = np.hstack(list(itertools.combinations(ratings, 2)))
    assert standard.human_human.qwk == pytest.approx(qwk(*pairs))
    alone = evenhand.evaluate(rated(seed)[0].rename(columns={"human1": "human"})).cases[0]
    assert standard.prmse == pytest.approx(alone.standard.prmse)
    assert standard.human_human.to_dict() == pytest.approx(alone.standard.human_human.to_dict())


@given(seeds, st.sampled_from([30, 100, 3000]), st.sampled_from([0.2, 1]))
def test_independent_ratings_are_never_refused(seed, size, share):
    frame, _ = rated(seed, size)
    second = frame.human2.where(frame.index < share * size)
    report = evenhand.audit(frame.human1, frame.machine, frame.gender, human2=second)
    assert report.cases[0].second_rater.responses == second.count()


def test_naep_holds_a_summed_score_to_the_raters_real_agreement(project):
    frame, ratings = rated(0)
    frame = frame.assign(human=ratings[:2].sum(0), machine=2 * frame.machine).drop(columns="human3")
    assert project.audit(frame.drop(columns="human1"), "--policy=naep").code == 4
    case = project.audit(frame, "--policy=naep").only
    assert audit_of(case, "agreement")["limit"] == pytest.approx(qwk(*ratings[:2]) - 0.05)
    columns = frame.human, frame.machine, frame.gender
    direct = evenhand.audit(*columns, policy="naep", human1=frame.human1, human2=frame.human2)
    assert direct.cases[0].to_dict() == case


def test_a_harsh_but_independent_rater_can_be_declared(project):
    frame = rated(0)[0].drop(columns="human3").rename(columns={"human1": "human"})
    frame["human2"] = (frame.human2 - 2).clip(frame.human.min())
    assert "as human1 too" in project.audit(frame).output
    assert project.audit(frame, "--column=human1=human").only["second_rater"]


def test_ellipses_raters_get_their_real_agreement(corpora):
    data, roles = corpora / "ellipse_two_raters.csv", {"human": "overall", "human2": "rating2"}
    given = {"scorer": "scores:tfidf"}
    with pytest.raises(evenhand.InputError, match="like a mean"):
        evenhand.evaluate(data, column=roles, **given)
    report = evenhand.evaluate(data, column=roles | {"human1": "rating1"}, **given)
    assert report.cases[0].standard.human_human.qwk == pytest.approx(0.589, abs=0.0005)


def test_the_majority_of_three_examiners_is_found(corpora):
    frame = pd.read_csv(corpora / "cefr_asag.csv").assign(machine=lambda f: f.majority)
    roles = {"human": "majority", "human2": "examiner2", "human3": "examiner3"}
    with pytest.raises(evenhand.InputError, match="like a majority"):
        evenhand.evaluate(frame, column=roles, by="sex", scale="A1,A2,B1,B2,C1,C2")

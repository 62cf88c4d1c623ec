"""Training under a bound on the true shifts, on synthetic answers."""

import numpy as np
import pandas as pd
import pytest
from harness import failed

import evenhand
from evenhand.scorers import ridge

FAIR = {"scorer": "ngram", "scorers": {"ngram": {"fair": True}}, "reliability": 1.0}


def essays(seed, dialect=True, size=1500):
    """The text shows ability only roughly, so a plain model leans on one group's dialect."""
    rng = np.random.default_rng(seed)
    weaker = rng.random(size) < 0.4
    human = np.clip(np.round(rng.normal(2.8 - weaker, 1)), 0, 5)
    words = [rng.choice(["good", "poor"], 12, p=[p, 1 - p]) for p in (human + 1) / 7]
    styles = np.where(weaker if dialect else rng.random(size) < 0.4, "gonna", "shall")
    texts = [" ".join(f"{w}{n}" for n, w in enumerate(own)) for own in words]
    text = [f"{style} {text}" for style, text in zip(styles, texts, strict=True)]
    return pd.DataFrame({"text": text, "human": human, "cohort": np.where(weaker, "b", "a")})


@pytest.mark.parametrize("kernel_up_to", [4000, 0])
def test_it_mends_a_failed_audit_and_reports_before_and_after(project, monkeypatch, kernel_up_to):
    monkeypatch.setattr(ridge, "KERNEL_UP_TO", kernel_up_to)
    frame = essays(kernel_up_to)
    plain = evenhand.evaluate(frame, by="cohort", scorer="ngram", reliability=1.0).cases[0]
    fair = evenhand.evaluate(frame, by="cohort", report_dir="out", **FAIR)
    assert "score_shift" in failed(plain.to_dict()) - failed(fair.cases[0].to_dict())
    before, *_ = rows = fair.trade_offs
    (after,) = (row for row in rows if row.chosen)
    assert (before.bound, before.qwk) == (None, pytest.approx(plain.metrics.qwk, abs=0.005))
    assert after.qwk == pytest.approx(fair.cases[0].metrics.qwk)
    assert abs(after.worst_shift) == pytest.approx(abs(fair.cases[0].true_shift["b"].estimate))
    assert abs(after.worst_shift) < abs(before.worst_shift) / 2
    assert "With fair = true, the worst true shift" in str(fair)
    assert 'id="bounds"' in (project.path / "out/report.html").read_text()
    assert evenhand.evaluate(frame, by="cohort", **FAIR).trade_offs == rows  # from the cache


@pytest.mark.parametrize("seed", range(3))
def test_it_costs_nothing_where_the_text_says_nothing_of_the_group(project, seed):
    frame = essays(seed, size=600).assign(cohort=np.resize([*"abc"], 600))
    qwks = [row.qwk for row in evenhand.evaluate(frame, by="cohort", **FAIR).trade_offs]
    assert np.ptp(qwks) <= 0.005


@pytest.mark.parametrize(("first", "space"), [(0x430, " "), (0x628, " "), (0x4E00, "")])
def test_it_works_in_other_scripts(project, first, space):
    frame = essays(1)
    words = sorted({word for text in frame.text for word in text.split()})
    spelled = {w: chr(first + n // 6) + chr(first + 6 + n % 6) for n, w in enumerate(words)}
    other = frame.assign(text=[space.join(map(spelled.get, text.split())) for text in frame.text])
    ours, theirs = (evenhand.evaluate(f, by="cohort", **FAIR).trade_offs for f in (frame, other))
    (after,) = (row for row in theirs if row.chosen)
    assert theirs[0].qwk > ours[0].qwk - 0.03
    assert abs(after.worst_shift) < abs(theirs[0].worst_shift) / 2


def test_a_recipe_that_has_no_bound_says_which_have():
    with pytest.raises(evenhand.InputError, match="ngram and embed can"):
        evenhand.evaluate(essays(0), by="cohort", scorer="bert", scorers={"bert": {"fair": True}})


def test_it_is_the_studys_second_remedy(project):
    settings = {"study": True, "experiment": {"seeds": 2, "shares": []}}
    report = evenhand.evaluate(essays(0, size=450), by="cohort", scorer="ngram", **settings)
    remedies = {e.training for e in report.studies[0].effects if e.effect == "remedy"}
    assert remedies == {"mixed, reweighted", "mixed, under a bound"}

"""`--compare-with`, against another scorer and against an earlier report."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import regressions
import verdicts
from guarantees import Programme
from harness import audit_of, failed, scored, two_items

import evenhand

PAIRED = ("--scorer=scores:new", "--compare-with=scores:machine")


def test_error_rates():
    paired, through_report, caught = regressions.rates(400)
    assert max(paired, through_report) <= 0.05
    assert caught >= 0.8


def docked(frame, share, who="female"):
    hit = (frame.gender == who) & (np.random.default_rng(5).random(len(frame)) < share)
    return (frame.machine - hit).clip(0)


def test_a_scorer_within_every_limit_is_blocked_for_a_regression(project):
    frame = scored(seed=3).assign(new=lambda f: docked(f, 0.1))
    assert not failed(project.audit(frame, PAIRED[0]).only)
    outcome = project.audit(frame, *PAIRED)
    assert outcome.code == 1
    assert "widened: female students were" in outcome.output
    shift = audit_of(outcome.only, "score_shift_regression")
    assert shift["after"] - shift["before"] == pytest.approx(shift["estimate"])
    page = (project.path / "reports/out/report.html").read_text()
    assert page.index('id="changes"') < page.index('id="cases"')
    assert project.audit(frame.assign(new=frame.machine), *PAIRED).code == 0


def test_shrinking_an_old_gap_passes_and_losing_agreement_does_not(project):
    frame = scored(males=400, females=400)
    mended = frame.assign(new=frame.machine, machine=docked(frame, 0.3))
    outcome = project.audit(mended, *PAIRED)
    assert outcome.code == 0
    assert audit_of(outcome.only, "score_shift_regression")["improved"]
    assert "An improvement in the score" in outcome.output
    assert "went from 0.28 to -0.01" in outcome.output
    noisy = verdicts.one_off(np.random.default_rng(0), frame.human, frame.index % 4 == 0)
    assert failed(project.audit(frame.assign(new=noisy), *PAIRED).only) == {"agreement_regression"}


@pytest.mark.parametrize(
    ("old", "new", "twice", "verdict"),
    [
        (0, 0.15, 0.2, "fail"),  # which narrows the gap at equal human score
        (0, -0.15, 0.2, "fail"),
        (-0.15, 0, 0.2, "pass"),
        (0.15, 0, 0.2, "pass"),  # which widens it
        (0, 0.1, 0, "pass"),  # for the better, if the raters are very reliable
        (-0.1, -0.3, 0, "fail"),
    ],
)
def test_a_regression_is_for_the_worse_at_every_reliability(old, new, twice, verdict):
    apart = Programme(6, 8000, (0.3, 0.7), (-0.56, 0.24), (1, 1), 0, 0, 5, 0.8, 0.85, twice)
    before, after = (
        replace(apart, bias=bias).responses(np.random.default_rng(0)) for bias in (old, new)
    )
    columns = {name: after[name] for name in ("human", "human2", "machine") if name in after}
    frame = pd.DataFrame(columns).assign(cohort=after["group"], old=before["machine"])
    (case,) = evenhand.evaluate(frame, by="cohort", compare_with="scores:old").cases
    assert audit_of(case.to_dict(), "score_shift_regression")["verdict"] == verdict


@pytest.fixture
def release(project):
    """A run on two items and three groups, whose report is kept as last.json."""
    frame = pd.concat(
        [scored(males=900, females=900, seed=n, item=f"item {n}") for n in (1, 2)],
        ignore_index=True,
    )
    frame["gender"] = frame.gender.mask(frame.id.str.endswith("7"), "x")
    assert project.audit(frame).code == 0
    shutil.copy("reports/out/report.json", "last.json")
    return frame


def test_against_a_report(project, release):
    same = project.audit(release.sample(frac=1, random_state=0), "--compare-with=last.json")
    assert (same.code, same.report["comparison"]["same_data"]) == (0, True)
    worse = project.audit(
        release.assign(machine=docked(release, 0.2)).iloc[5:], "--compare-with=last.json"
    )
    assert "score_shift_regression" in failed(worse.case())
    assert "whose data differs" in worse.output
    assert project.audit(release, "--compare-with=last.json", "--item=item_1").code == 0


@pytest.mark.parametrize(
    ("query", "message"),
    [("item == 'item 1'", "missing now: item 2 by gender"), ("gender != 'x'", "audited x")],
)
def test_what_was_audited_and_is_missing_now_is_no_pass(project, release, query, message):
    outcome = project.audit(release.query(query), "--compare-with=last.json")
    assert outcome.code == 1
    assert message in outcome.output


def test_the_baseline_is_never_overwritten_and_must_be_a_report(project, release):
    outcome = project.audit(release, "--compare-with=reports/out/report.json")
    assert (outcome.code, "Copy it elsewhere" in outcome.output, bool(outcome.report)) == (
        4,
        True,
        True,
    )
    for content, message in [
        ("{", "not a report.json"),
        ('{"format": 2, "cases": []}', "later evenhand"),
    ]:
        assert (
            message
            in project.audit(two_items(), "--compare-with", project.write("x.json", content)).output
        )


@pytest.mark.parametrize("policy", ["default", "paper"])
def test_against_a_report_pooled_agreement_is_within_items(project, policy):
    parts = [scored(seed=n, item=n, males=400, females=400) for n in range(2)]
    frame = pd.concat(parts, ignore_index=True)
    worse = verdicts.one_off(np.random.default_rng(0), frame.human, frame.index % 3 == 0)
    frame, offset = frame.assign(worse=worse), 20 * frame["item"]
    frame[["human", "machine", "worse"]] += offset.to_numpy()[:, None]
    before = project.audit(frame, f"--policy={policy}").case()["metrics"]["qwk"]
    shutil.copy("reports/out/report.json", "last.json")
    pooled = project.audit(frame, "--scorer=scores:worse", "--compare-with=last.json").case()
    found = audit_of(pooled, "agreement_regression")
    assert found["verdict"] == "fail"
    assert [found["before"], found["after"]] == pytest.approx([before, pooled["metrics"]["qwk"]])

"""How programmes really score: condition codes, routing, waivers and verdicts by item."""

import numpy as np
import pandas as pd
import pytest
from harness import audit_of, scored, two_items


def test_condition_codes_are_scored_or_set_aside_and_rows_are_filtered(project):
    frame = scored(flag="ok").astype(object)
    frame.loc[frame.human == 0, "human"] = "Blank"
    frame.loc[[0, 1], "human"], frame.loc[2, "human"] = "99.0", "OT"
    frame.loc[[3, 4], ["flag", "human", "id"]] = "practice", "?", "same"
    config = '[codes]\nBLANK = 0\n99 = "set aside"\not = "Set aside"\n[keep]\nflag = "OK"'
    outcome = project.audit(frame, config=config)
    assert outcome.report["rows"]["set_aside"] == {
        "left out by [keep]": 2,
        "condition code from the humans": 3,
    }
    assert outcome.only["metrics"] == project.audit(scored().iloc[5:], config="").only["metrics"]


def waiver(audit="all", item="Gelatin", expires="2999-01-01"):
    what = f'audit = "{audit}"\nitem = "{item}"'
    return f'[[waivers]]\n{what}\nreason = "Being rescored"\nexpires = {expires}\n'


def test_a_waiver_lets_a_known_failure_through_in_plain_sight(project):
    outcome = project.audit(two_items(0.5), "-rx", config=waiver())
    assert (outcome.code, outcome.report["verdict"]) == (0, "pass")
    assert "XFAIL audits/test_disparity.py::test_score_shift[gelatin-scores]" in outcome.output
    assert audit_of(outcome.case(), "score_shift")["waiver"]["item"] == "Gelatin"
    page = (project.path / "reports/out/report.html").read_text()
    assert "Being rescored" in page[: page.index("</header>")]
    table = pd.read_csv(project.path / "reports/out/verdicts.csv").set_index("item")
    assert "score_shift by gender" in table.waived["gelatin"]
    assert (table.verdict["gelatin"], table.verdict["falling weights"]) == ("waived", "pass")


@pytest.mark.parametrize(
    "config", [waiver(expires="2020-01-01"), waiver(item="falling weights"), waiver("coverage")]
)
def test_a_waiver_covers_only_what_it_names_until_it_expires(project, config):
    assert project.audit(two_items(0.5), config=config).code == 1


def test_a_waived_item_does_not_hide_a_bias_in_the_rest(project):
    frame = pd.concat([scored(0.5, item="gelatin"), scored(0.5, seed=2, item="other")])
    assert project.audit(frame, config=waiver()).case()["verdict"] == "fail"


def test_an_expired_waiver_fails_even_when_nothing_needs_it(project):
    outcome = project.audit(two_items(), config=waiver(expires="2020-01-01"))
    assert (outcome.code, "expired on 2020-01-01" in outcome.output) == (1, True)
    assert project.audit("data.csv", config=waiver().replace("Being rescored", " ")).code == 4


def test_verdicts_by_item(project):
    project.audit(pd.concat([two_items(0.5), scored(males=5, item="new")]))
    table = pd.read_csv(project.path / "reports/out/verdicts.csv").fillna({"item": "pooled"})
    expected = {
        "falling weights": "pass",
        "gelatin": "fail",
        "new": "inconclusive",
        "pooled": "fail",
    }
    assert dict(zip(table["item"], table.verdict, strict=True)) == expected


def test_human_human_qwk_is_declared_by_item(project):
    config = 'policy = "naep"\n[items.gelatin]\nhuman_qwk = 0.99\n'
    config += "[items.falling_weights]\nhuman_qwk = 0.9"
    outcome = project.audit(two_items(), config=config)
    found = [
        audit_of(outcome.case(item), "agreement")["verdict"]
        for item in ("gelatin", "falling weights")
    ]
    assert found == ["fail", "pass"]


@pytest.mark.parametrize("holdout", [False, True])
def test_a_split_does_not_distort_the_routing_rate(project, holdout):
    frame = scored(males=1000, females=1000, flag=["review", *["ok"] * 9] * 200)
    if not holdout:
        frame["split"] = np.where(frame.index < 800, "train", "test")
    config = f'holdout = {str(holdout).lower()}\n[routing]\ncolumn = "flag"\nvalues = "review"'
    routed = audit_of(project.audit(frame, config=config).only, "routing")["routed"]
    assert [10 * k for k, _ in routed.values()] == [n for _, n in routed.values()]

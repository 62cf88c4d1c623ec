"""No row leaves the audit for free."""

import numpy as np
import pandas as pd
import pytest
from harness import audit_of, failed, scored, two_items
from hypothesis import given
from hypothesis import strategies as st

import evenhand

ROUTING = {"column": "machine", "values": "REVIEW"}


def case_of(frame, **settings):
    return evenhand.evaluate(frame, **settings).cases[-1].to_dict()


def some(frame, share, seed=0):
    return np.random.default_rng(seed).random(len(frame)) < share


@pytest.mark.parametrize("by", [["race"], ["gender", "race"], ["gender+race"]])
def test_students_with_no_group_can_fail_a_case_and_need_not_be_cleared(by):
    frame = scored(males=600, females=600).assign(race=["a", "b"] * 600)
    frame["race"] = frame.race.mask(unknown := some(frame, 0.02), "NA")
    fair = evenhand.evaluate(frame, by=by)
    assert (fair.verdict, fair.rows.audited) == ("pass", 1200)
    assert fair.rows.unreported == {by[-1]: unknown.sum()}
    assert not fair.cases[-1].true_shift["not reported"].required
    assert "not reported" not in fair.cases[-1].msg_groups
    assert "score_shift" in failed(case_of(frame.assign(machine=frame.machine * ~unknown), by=by))
    assert "coverage" in failed(case_of(frame.assign(machine=frame.machine.mask(unknown)), by=by))


def test_the_papers_gaps_leave_them_out():
    frame = scored(0.1)
    more = scored(seed=5, gender="", id=lambda f: f.index).assign(machine=0)
    cases = [case_of(each, policy="paper") for each in (frame, pd.concat([frame, more]))]
    assert [a["estimate"] for a in cases[0]["paper"]] == [a["estimate"] for a in cases[1]["paper"]]


@pytest.mark.parametrize("holds_gender", ["human", "machine"])
@pytest.mark.parametrize("reverse", [False, True])
def test_a_response_that_the_join_loses_is_unscored(holds_gender, reverse):
    frame = scored()
    lost = (frame.gender == "female") & some(frame, 0.3)
    files = [
        rows[["id", name, *["gender"] * (name == holds_gender)]]
        for name, rows in (("human", frame), ("machine", frame[~lost]))
    ][:: -1 if reverse else 1]
    coverage = audit_of(case_of(files[0], scores=files[1]), "coverage")
    assert (coverage["verdict"], sum(coverage["unscored"].values())) == ("fail", lost.sum())


def test_a_code_from_the_machine_is_no_score():
    frame = scored().astype(object)
    frame.loc[:9, "machine"] = frame.loc[:4, "human"] = "OT"
    assert audit_of(case_of(frame, codes={"OT": "set aside"}), "coverage")["unscored"] == {
        "male": 5
    }


@pytest.mark.parametrize(
    ("chance", "verdict"),
    [
        (lambda girl, human: 0.1 + 0 * human, "pass"),
        (lambda girl, human: 0.1 + 0.2 * girl, "fail"),
        (lambda girl, human: 0.5 * (human == np.where(girl, 3, 1)), "fail"),
        (lambda girl, human: 0.6 + 0 * human, "fail"),
        (lambda girl, human: 1 + 0 * human, "fail"),
    ],
)
def test_declared_routing_is_compared_between_groups_and_has_a_ceiling(chance, verdict):
    frame = scored(males=800, females=800)
    routed = some(frame, chance(frame.gender == "female", frame.human))
    frame = frame.assign(machine=frame.machine.astype(object).mask(routed, "review"))
    case = case_of(frame, routing=ROUTING)
    assert (audit_of(case, "routing")["verdict"], "coverage" in failed(case)) == (verdict, False)
    assert sum(sent for sent, _ in audit_of(case, "routing")["routed"].values()) == routed.sum()


def test_routing_that_follows_the_score_is_fair_and_the_ceiling_can_be_raised():
    frame = scored(males=1500, females=1500)
    frame = frame[(frame.gender == "female") | (frame.human < 2) | some(frame, 0.3)]
    routed = some(frame, np.where(frame.human < 2, 0.9, 0.4), seed=1)
    frame = frame.assign(machine=frame.machine.astype(object).mask(routed, "review"))
    assert failed(case_of(frame, routing=ROUTING)) == {"routing"}
    assert not failed(case_of(frame, routing=ROUTING, limits={"routed_share": 0.7}))


def test_routed_responses_with_no_human_score_are_compared_too():
    frame = scored(males=400, females=400).astype(object)
    frame.loc[(frame.gender == "female") & some(frame, 0.3), ["human", "machine"]] = "", "review"
    assert failed(case_of(frame, routing=ROUTING)) == {"routing"}


@pytest.mark.parametrize(
    ("read", "unscored", "absent", "verdict"),
    [(0.3, 0, 0, "pass"), (0.3, 0.3, 0, "fail"), (1, 0, 0.2, "pass")],
)
def test_rows_with_no_human_score_show_who_goes_unscored(read, unscored, absent, verdict):
    frame = scored(males=800, females=800)
    girl = frame.gender == "female"
    unread = ~some(frame, read) | (away := girl & some(frame, absent, 1))
    missed = away | (unread & girl & some(frame, unscored, 2))
    frame = frame.assign(human=frame.human.mask(unread), machine=frame.machine.mask(missed))
    assert evenhand.evaluate(frame).verdict == verdict


@pytest.mark.parametrize(("size", "verdict"), [(30, "pass"), (250, "inconclusive")])
@pytest.mark.parametrize("policy", ["default", "williamson"])
def test_a_group_with_no_human_score_is_named(size, verdict, policy):
    others = pd.DataFrame({"id": range(size), "machine": 1, "gender": "nonbinary"})
    others["item"] = np.resize(["gelatin", "falling weights"], size)
    report = evenhand.evaluate(pd.concat([two_items(), others]), policy=policy, human_qwk=0.85)
    assert report.verdict == verdict
    assert f"With no human score at all, by gender: nonbinary ({size})" in str(report)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"keep": {"status": ["final", "re-scored"]}}, "Did you mean 'rescored'"),
        ({"keep": {"status": ["Fianl", "rescored"]}}, "Did you mean 'final'"),
        ({"keep": {"step": ["doen", "redo"]}}, "Did you mean 'done'"),
        ({"routing": {"column": "status", "values": "rescord"}}, "Did you mean 'rescored'"),
        ({"groups": {"gender": {"femal": "f"}}}, "Did you mean 'female'"),
        ({"groups": {"gender": {"x": "femlae"}}}, "Did you mean 'female'"),
        ({"keep": {"status": "done"}}, "no human score in any row that is kept"),
        ({"column": {"human": "empty"}}, "'empty' has no human score"),
        ({"limits": {"coverage": 1}}, "For 1%, write 0.01"),
        ({"items": {"a": {"limits": {"equalized_odds": 5}}}}, "For 5%, write 0.05"),
    ],
)
def test_a_slip_in_the_config_is_an_error_with_its_remedy(settings, message):
    frame = scored(status=["final", "rescored"] * 150, empty=None, step="done")
    with pytest.raises(evenhand.InputError, match=message) as caught:
        evenhand.evaluate(frame, **settings)
    assert "'machine'" not in str(caught.value)


def test_a_value_that_this_file_merely_lacks_is_no_slip():
    keep = {"grade": ["grade 10", "grade 12"], "status": ["final", "appeal"]}
    frame = scored(grade=["grade 10", "grade 11"] * 150, status="final")
    assert evenhand.evaluate(frame, keep=keep).rows.audited == 150


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (scored().assign(machine=lambda f: f.human), "equals the human scores in every row"),
        (pd.concat([scored().drop(columns="id")] * 2), "rows repeat another row"),
        (
            scored()
            .assign(machine=lambda f: f.machine + f.index / 9e3)
            .drop(columns="id")
            .iloc[np.r_[:300, :50]],
            "50 rows repeat another row",
        ),
        (scored(Prompt="a"), '--column "item=Prompt"'),
        (scored(StudentID=1), '--column "student=StudentID"'),
    ],
)
def test_the_headline_says_what_looks_wrong(tmp_path, frame, words):
    assert words in str(evenhand.evaluate(frame, report_dir=tmp_path))
    assert (
        words.replace('"', "&#34;") in (tmp_path / "report.html").read_text().split("</header>")[0]
    )


def test_ordinary_repeats_are_not_remarked_on():
    assert not evenhand.evaluate(scored().drop(columns="id").assign(text="idk")).notes


@pytest.mark.parametrize(
    ("labels", "groups"),
    [
        ("MF", ["male", "female"]),
        ("MH", ["H", "M"]),
        ("MV", ["M", "V"]),
        ("MFH", ["female", "H", "M"]),
    ],
)
def test_m_is_male_only_beside_a_female(labels, groups):
    frame = scored(sexo=np.resize([*labels], 300))
    assert list(case_of(frame, by="sexo")["groups"]) == groups


def test_continuous_human_scores_are_audited_on_a_declared_scale(project):
    frame = scored(0.4).assign(human=lambda f: f.human - 2, machine=lambda f: f.machine - 2)
    noise = np.random.default_rng(0).uniform(-0.4, 0.4, 300)
    expected = project.audit(frame, "--scale", "-2:1").only["tables"]
    found = project.audit(frame.assign(human=frame.human + noise), "--scale", "-2:1")
    assert (found.code, found.only["tables"]) == (1, expected)
    assert "300 human scores lay between levels" in found.output
    frame.loc[3, "human"] = 9
    assert "row 5." in project.audit(frame.assign(human=frame.human + noise), "--scale=-2:1").output


@given(st.integers(0, 1000), st.integers(1, 5))
def test_rounding_ties_adds_no_shift_to_any_group_in_any_order(seed, top):
    rng = np.random.default_rng(seed)
    human, group = rng.integers(0, top + 1, 400), rng.choice(["a", "b"], 400)
    machine = np.clip(human + rng.choice([-0.5, 0, 0.5], 400), 0, top)
    report, order = evenhand.audit(human, machine, group), rng.permutation(400)
    means = report.table("groups").machine_mean
    assert means.tolist() == pytest.approx([machine[group == g].mean() for g in "ab"], abs=0.005)
    assert evenhand.audit(human[order], machine[order], group[order]).cases == report.cases


@pytest.mark.parametrize(
    ("ties", "rule"),
    [("up", np.ceil), ("down", np.floor), ("even", np.round)],
)
def test_the_rule_that_production_uses_can_be_set(ties, rule):
    frame = scored().assign(machine=lambda f: (f.machine + 0.5).clip(0, 3))
    assert (
        case_of(frame, ties=ties)["tables"]
        == case_of(frame.assign(machine=rule(frame.machine)))["tables"]
    )

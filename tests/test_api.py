"""`evenhand.audit`: its arguments, its policies, and data that has tripped other tools."""

import json

import numpy as np
import pandas as pd
import pytest
import verdicts
from harness import audit_of, failed, scored, two_items
from hypothesis import given
from hypothesis import strategies as st

import evenhand
from evenhand.data.responses import WITHHELD
from evenhand.gate.policies import POLICIES

pytestmark = pytest.mark.filterwarnings("error")


def report(frame, **more):
    items = {key: frame[key] for key in ("item",) if key in frame}
    return evenhand.audit(frame.human, frame.machine, frame.gender, **items, **more).to_dict()


def case(frame, **more):
    return report(frame, **more)["cases"][-1]


@given(st.integers(0, 2**32 - 1))
def test_the_order_of_the_rows_changes_nothing(seed):
    frame = two_items(0.2).assign(machine=lambda f: f.machine + np.linspace(-0.3, 0.3, len(f)))
    shuffled = frame.sample(frac=1, random_state=seed)
    assert report(frame, student=frame.id) == report(shuffled, student=shuffled.id)


cells = st.tuples(
    st.sampled_from([0, 1, 2, 3, None]),
    st.sampled_from([0, 1, 2, 3, 1.5, None]),
    st.sampled_from(["m", "f", "x", None]),
    st.sampled_from("ab"),
    st.sampled_from([1, 4, 25]),
)


@given(st.lists(cells, min_size=1, max_size=9), st.booleans())
def test_any_data_gets_a_sound_report(kinds, clustered):
    rows = [kind[:4] for kind in kinds for _ in range(kind[4])] * 2
    human, machine, group, item = zip(*rows, strict=True)
    student = np.arange(len(rows)) // 2 if clustered else None
    found = evenhand.audit(
        human,
        machine,
        group,
        item,
        list(POLICIES),
        student=student,
        human1=human,
        human2=human[::-1],
    ).to_dict()
    json.dumps(found, allow_nan=False)
    assert (
        len(rows)
        == found["rows"]["read"]
        == found["rows"]["audited"] + sum(found["rows"]["set_aside"].values())
    )
    for each in found["cases"]:
        assert all(each["groups"][name] >= 10 for name in each["tables"])
        assert all(audit["message"] for audit in each["audits"])
        assert all(a["estimate"] is not None for a in each["audits"] if a["verdict"] == "pass")


@pytest.mark.parametrize(
    "convert",
    [
        list,
        tuple,
        iter,
        np.array,
        lambda s: s.astype("category"),
        lambda s: s.convert_dtypes(),
        lambda s: s.astype(str),
        lambda s: s.to_frame().to_numpy(),
        lambda s: s.to_frame(),
        lambda s: s.convert_dtypes().to_frame(),
    ],
)
def test_every_kind_of_sequence_gives_the_same_report(convert):
    frame = scored().astype({"human": float, "machine": float})
    frame.loc[3, "human"], frame.loc[4, "machine"], frame.loc[5, "gender"] = np.nan, np.nan, None
    before = frame.copy()
    found = evenhand.audit(
        *(convert(frame[key]) for key in ("human", "machine", "gender"))
    ).to_dict()
    assert found == report(frame)
    assert found["rows"]["set_aside"] == {"no human score": 1, WITHHELD: 1}
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: {"machine": f.machine.sort_values()}, "different indexes"),
        (lambda f: {"machine": f.machine.tolist()[1:]}, "one entry for each response"),
        (
            lambda f: {"human": f.human.mask(f.index == 7, 99)},
            "human has 1 value off the scale.*at 7",
        ),
        (lambda f: {"human": f.human.mask(f.index == 7, 9)}, "off the scale"),
        (lambda f: {"human": f.human.mask(f.index == 7, -1)}, "off the scale"),
        (lambda f: {"human": f.human.mask(f.index == 7, np.inf)}, "off the scale"),
        (lambda f: {"machine": f.machine.mask(f.index == 7, -1)}, "machine has 1 value off"),
        (
            lambda f: {"machine": (f.machine + 0.1).mask(f.index == 7, 99)},
            "machine has 1 value off",
        ),
        (
            lambda f: {"machine": f.machine.astype(object).mask(f.index == 7, "good")},
            "cannot be read",
        ),
        (lambda f: {"scale": "0:2"}, "off the scale"),
        (lambda f: {"group": f.id}, "free text"),
        (lambda f: {"group": f.id.where(f.index < 90, "no idea")}, "free text"),
        (lambda f: {"group": "gender"}, "must be a list"),
        (lambda f: {"group": f}, "DataFrame with 4 columns"),
        (lambda f: {"group": [[name] for name in f.gender]}, "one dimension"),
        (lambda f: {"human": None}, "must be a list"),
        (lambda f: {"limits": {"score_shfit": 0.1}}, "Near it: 'score_shift'"),
        (lambda f: {"limits": {"qwk": "high"}}, "limits.qwk"),
        (lambda f: {"scale": 3}, "A scale is"),
        (lambda f: {"policy": "strikt"}, "Near it: 'strict'"),
    ],
)
def test_bad_arguments_are_named(change, message):
    frame = scored().astype({"human": float})
    arguments = {"human": frame.human, "machine": frame.machine, "group": frame.gender}
    with pytest.raises(evenhand.InputError, match=message):
        evenhand.audit(**arguments | change(frame))


def test_spellings_of_a_gender_are_one_group_and_others_are_their_own():
    frame = scored()
    frame["gender"] = ["M", "male", " Male ", "boy", "M."] * 30 + [
        "F",
        "Woman",
        "girl",
        "X",
        "non-binary",
    ] * 30
    assert case(frame)["groups"] == {"male": 150, "female": 90, "nonbinary": 30, "X": 30}
    assert case(scored(gender=[1, 2.0] * 150))["groups"] == {"1": 150, "2": 150}
    assert "F" in case(scored(gender=list("ABCDEF") * 50), by="form")["groups"]


def test_scores_are_rounded_to_each_items_own_levels():
    whole, halves = scored(item="whole"), scored(item="halves").assign(human=lambda f: f.human / 2)
    frame = pd.concat([whole, halves], ignore_index=True).assign(machine=lambda f: f.human + 0.3)
    halves, whole, _ = report(frame)["cases"]
    assert whole["metrics"]["accuracy"] == 1
    assert halves["metrics"]["accuracy"] == pytest.approx((scored().human == 3).mean())


def test_a_level_that_one_side_uses_is_kept():
    frame = scored()
    assert case(frame.assign(human=frame.human.clip(upper=2)))["levels"] == [0, 1, 2, 3]
    never_top = case(frame.assign(machine=frame.machine.clip(upper=2)))
    assert never_top["tables"]["male"]["tpr"][3] == 0


def test_ordered_labels_are_a_scale():
    frame, names = scored(0.3), dict(enumerate(["A2", "B1", "B2", "C1"]))
    named = frame.assign(human=frame.human.map(names), machine=frame.machine.map(names).str.lower())
    found = case(named, scale=list(names.values()))
    assert found["metrics"] == case(frame)["metrics"]
    assert found["level_names"] == list(names.values())


def test_a_level_that_one_group_lacks_has_no_rate_and_the_rest_is_judged():
    frame = scored().query("not (gender == 'male' and human == 0)")
    found = case(frame)
    assert found["tables"]["male"]["tpr"][0] is None
    assert found["verdict"] == "pass"


def test_gaps_of_opposite_sign_do_not_cancel():
    human = np.tile(np.repeat([0, 1], 500), 2)
    wrong = np.concatenate([np.arange(500) < n for n in (25, 125, 125, 25)])
    frame = pd.DataFrame(
        {"human": human, "machine": human ^ wrong, "gender": np.repeat(["m", "f"], 1000)}
    )
    found = case(frame)
    assert found["metrics"]["eo"] == pytest.approx(0)
    assert "equalized_odds" in failed(found)


@pytest.mark.parametrize(
    ("frame", "verdict", "reason"),
    [
        (scored(machine=2), "fail", "QWK of 0.00"),
        (scored(human=2, machine=2), "inconclusive", "one score"),
        (scored(gender="female"), "inconclusive", "needs two groups of 20"),
        (scored(males=19), "inconclusive", "150 female, 19 male"),
        (scored(males=1), "inconclusive", "there are 150 female"),
        (scored(gender=None), "inconclusive", "there are none"),
        (scored(machine=np.nan), "fail", "got no score"),
        (
            scored().query("(gender == 'male') == (human < 2)"),
            "inconclusive",
            "share no human score",
        ),
    ],
)
def test_degenerate_data_never_passes(frame, verdict, reason):
    found = report(frame)
    assert found["verdict"] == verdict
    assert any(reason in audit["message"] for audit in found["cases"][0]["audits"])


@pytest.mark.parametrize("human", [0, 3])
def test_a_small_group_can_fail_a_case_and_its_scores_are_withheld(human):
    small = scored(males=7, females=0, gender="x", human=human, machine=3 - human)
    found = case(pd.concat([scored(), small], ignore_index=True))
    shift = audit_of(found, "score_shift")
    assert (shift["verdict"], shift["estimate"], shift["interval"]) == ("fail", None, None)
    assert "withheld" in shift["message"]
    assert "x" not in found["tables"] | found["standing"] | found["standard"]["groups"]
    assert found["too_small"] == {"x": 7}
    assert {found["true_shift"]["x"][key] for key in ("estimate", "range", "interval")} == {None}


def test_a_group_is_as_small_as_its_students_are_few():
    frame = pd.concat([scored(males=8, seed=n, item=n) for n in range(6)], ignore_index=True)
    pooled = case(frame, student=frame.id)
    assert pooled["groups"]["male"] == 48
    assert (pooled["verdict"], list(pooled["tables"])) == ("inconclusive", ["female"])


def test_the_worst_off_of_several_groups_is_named():
    frame = scored(males=600, females=600, gender=list("ABCD") * 300)
    frame["machine"] = (frame.machine - ((frame.gender == "C") & (frame.index % 3 == 0))).clip(0)
    found = case(frame)
    assert (found["verdict"], found["worst_off"]) == ("fail", "C")


@pytest.mark.parametrize(("missing", "verdict"), [(2, "pass"), (3, "fail")])
def test_coverage_is_a_plain_count_by_group(missing, verdict):
    frame = scored(males=1000, females=200)
    frame["machine"] = frame.machine.mask(frame.index >= 1200 - missing)
    assert audit_of(case(frame), "coverage")["verdict"] == verdict


def test_the_shares_of_the_false_alarms_add_up():
    assert [each["alpha"] for each in report(two_items())["cases"]] == [0.0125, 0.0125, 0.025]
    assert case(scored())["alpha"] == 0.05


def test_the_papers_thresholds_fail_a_fair_scorer_and_are_always_shown():
    rng = np.random.default_rng(0)
    runs = [evenhand.audit(**verdicts.fair(rng), policy="paper").verdict for _ in range(200)]
    assert 0.88 < runs.count("fail") / 200 < 0.99
    assert [audit["measure"] for audit in case(scored())["paper"]] == ["accuracy", "msg", "eo"]
    assert report(scored(machine=lambda f: f.human), policy="paper")["verdict"] == "pass"
    assert "assume more than 80%" in case(scored(0.9), policy="paper")["audits"][0]["message"]


def test_the_paper_pairs_accuracy_across_items():
    frame = pd.concat([scored(0.2, seed=n, item=n) for n in range(6)], ignore_index=True)
    (check,) = report(frame, policy="paper")["checks"]
    assert (check["name"], check["verdict"], check["df"]) == ("accuracy_across_items", "fail", 5)


def test_strict_says_how_many_responses_it_takes_and_that_is_enough():
    small = case(scored(machine=lambda f: f.human, males=40, females=40), policy="strict")
    assert small["verdict"] == "fail"
    needed = max(
        audit["responses_needed"] or 0 for audit in case(scored(), policy="strict")["audits"]
    )
    sizes = {"males": needed // 2, "females": needed // 2}
    runs = [report(scored(seed=seed, **sizes), policy="strict")["verdict"] for seed in range(20)]
    assert runs.count("pass") >= 12
    assert report(scored(males=19), policy="strict")["verdict"] == "fail"


@pytest.mark.parametrize(
    ("policy", "docked", "human_qwk", "verdict"),
    [
        ("williamson", 0, 0.99, "pass"),
        ("naep", 0, 0.99, "fail"),
        ("naep", 0, 0.9, "pass"),
        ("naep", 0, None, "inconclusive"),
        ("williamson", 0.15, 0.9, "fail"),
        ("naep", 0.15, 0.9, "fail"),
    ],
)
def test_the_fields_policies(policy, docked, human_qwk, verdict):
    assert (
        report(scored(docked, 2000, 2000), policy=policy, human_qwk=human_qwk)["verdict"] == verdict
    )


def test_a_second_rater_is_the_yardstick():
    frame = scored(males=400, females=400)
    second = scored(0.5, 400, 400).machine.mask(frame.index % 2 == 0)
    found = case(frame, human2=second, policy=["default", "naep"])
    assert found["verdict"] == "pass"
    assert (found["second_rater"]["responses"], found["second_rater"]["verdict"]) == (400, "fail")


def test_limits_can_be_a_dict_or_an_object():
    for limits in ({"qwk": 0.99}, evenhand.Limits(qwk=0.99)):
        assert failed(case(scored(), limits=limits)) == {"agreement"}

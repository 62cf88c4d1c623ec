"""The whole path: from a file to an exit code, through the command line and through pytest."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import audit_of, failed, scored, two_items

import evenhand

ROOT = Path(__file__).parents[1]


def test_a_fair_scorer_passes_and_python_gives_the_same_case(project):
    frame = scored()
    outcome = project.audit(frame)
    assert (outcome.code, outcome.report["verdict"], outcome.report["synthetic"]) == (
        0,
        "pass",
        False,
    )
    direct = evenhand.audit(frame.human, frame.machine, frame.gender).to_dict()
    assert all(direct[key] == outcome.report[key] for key in ("verdict", "rows", "cases", "checks"))
    assert "PASS" in outcome.output


def test_a_biased_scorer_fails_in_plain_words(project):
    outcome = project.audit(scored(0.4))
    assert (outcome.code, outcome.report["verdict"]) == (1, "fail")
    assert "Female students get 0.3" in outcome.output
    assert "less than male students with the same human score" in outcome.output
    assert "answers were marked down" in outcome.output
    assert "FAILED audits/test_disparity.py::test_score_shift[all_items-scores]" in outcome.output


def test_too_little_data_is_inconclusive(project):
    outcome = project.audit(scored(males=12))
    assert (outcome.code, outcome.report["verdict"]) == (5, "inconclusive")


def test_the_headline_counts_items_that_stayed_inconclusive(project):
    outcome = project.audit(two_items().iloc[:455])
    assert outcome.code == 0
    assert "2 items: 1 pass, 0 fail, 1 inconclusive" in outcome.output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--item=gelatine"], "Near it: 'gelatin'"),
        (["--scorer=ngrams"], "Near it: 'ngram'"),
        (["--policy=lenient"], "Unknown policy"),
        (["--column=humna=x"], "Near it: 'human'"),
        (["--column=human"], "ROLE=NAME"),
        (["--column=machine=human"], "both human and machine"),
        (["--scorer=python:nowhere:score"], "No module named 'nowhere'"),
        (["--scorer=gpt:gpt-3.5-turbo"], "--scorer=openai:gpt-3.5-turbo"),
        (["--study"], "needs a scorer that trains"),
        (["--plant-bias"], "demo data alone"),
        (["--seed=x"], "seed"),
        (["--scale=3:0"], "higher max"),
        (["--audit-config=missing.toml"], "Cannot read the config"),
        (["missing.csv"], "no file or folder missing.csv"),
        (["--compare-with=scores:machine"], "scorer under audit"),
    ],
)
def test_usage_errors_name_their_cause_and_remove_the_last_pass(project, arguments, message):
    project.write("reports/out/report.json", '{"verdict": "pass"}')
    outcome = project.audit(two_items(), *arguments)
    assert (outcome.code, outcome.report) == (4, None)
    assert message in outcome.output


def test_no_stand_in_is_ever_audited(project):
    outcome = project.audit(scored(text="an answer").drop(columns="machine"))
    assert outcome.code == 4
    assert "no scorer to audit" in outcome.output
    assert project.run("audit").code == project.run("audit", "--nonsense").code == 4


def test_selecting_changes_no_cases_verdict(project):
    whole = project.audit(two_items(0.3))
    assert [case["item"] for case in whole.report["cases"]] == ["falling weights", "gelatin", None]
    one = project.audit("data.csv", "--item=falling_weights")
    assert (one.code, one.report["cases"]) == (0, [whole.case("falling weights")])
    assert "leaves out the case that pools" in one.output
    chosen = project.audit("data.csv", "-k", "gelatin and score_shift")
    assert (chosen.code, chosen.report["cases"]) == (1, [whole.case("gelatin")])


def test_a_selection_that_skips_the_failure_still_reports_it(project):
    outcome = project.audit(scored(0.4), "-k", "coverage")
    assert (outcome.code, outcome.report["verdict"]) == (0, "fail")
    assert "not among those selected" in outcome.output


def test_contracts_alone_are_no_pass(project):
    assert project.audit(scored(), "-k", "contracts").code == 5
    assert project.audit(scored(), "-k", "nothing_matches").code == 5
    assert project.audit(scored(id="same"), "-k", "needed").code == 1


def test_exitfirst_and_junit(project):
    outcome = project.audit(two_items(0.5), "-x", "--junitxml=junit.xml")
    (failure,) = ElementTree.parse(project.path / "junit.xml").iter("failure")
    assert (outcome.code, outcome.report["verdict"]) == (1, "fail")
    assert "Female students" in failure.text


def test_limits_and_scales_can_be_set_for_one_item(project):
    config = '[limits]\nqwk = 0.99\n[items.Gelatin]\nscale = "0:4"\nlimits = { qwk = 0.5 }'
    outcome = project.audit(two_items(), config=config)
    assert (failed(outcome.case("gelatin")), failed(outcome.case("falling weights"))) == (
        set(),
        {"agreement"},
    )


def test_all_policies_must_pass(project):
    outcome = project.audit(scored(), "--policy=default", "--policy=paper")
    assert outcome.code == 1
    assert "test_equalized_odds_as_in_the_paper[all_items-scores]" in outcome.output


def test_intersections_share_the_budget(project):
    frame = scored(males=800, females=800, SES=["low", "high"] * 800)
    frame["machine"] = (frame.machine - ((frame.index % 6 == 0) & (frame.gender == "female"))).clip(
        0
    )
    outcome = project.audit(frame, "--by=gender", "--by=ses", "--by=gender+SES")
    assert outcome.case(by="gender+SES")["worst_off"] == "female + low"
    assert sum(case["alpha"] for case in outcome.report["cases"]) == pytest.approx(0.05)


def test_a_named_column_can_account_for_a_gap(project):
    frame = scored(males=500, females=500, noise=[1, 2, 3, 4] * 250)
    frame["typed"] = (frame.index % 10 < 1) | ((frame.gender == "female") & (frame.index % 10 < 6))
    frame["machine"] = (frame.machine - frame.typed).clip(0)
    typed, noise = project.audit(frame, "--explain=typed", "--explain=noise").only["explanation"][
        "columns"
    ]
    assert typed["share"] > 0.85 > 0.1 > abs(noise["share"])


def test_pytest_after_init_with_the_users_own_packages_and_xdist(project):
    project.write("conftest.py", "import os\n")
    for name in ("scorers", "reports"):
        project.write(f"{name}/__init__.py", "")
    project.write(
        "scorers/mine.py",
        "def score(texts):\n    open('calls', 'a').write('x')\n    return texts\n",
    )
    project.write(
        "data.csv", two_items(0.4).assign(text=lambda f: f.machine).drop(columns="machine")
    )
    assert project.run("init").code == 0
    assert (project.path / "conftest.py").read_text() == "import os\n"
    arguments = (
        "audits/",
        "--data",
        "data.csv",
        "--scorer=python:scorers.mine:score",
        "-k",
        "not latency",
    )
    alone, shared = (project.pytest(*arguments, *more) for more in ((), ("-n", "2")))
    assert alone.essence == shared.essence
    assert alone.code == 1
    assert audit_of(alone.case("gelatin"), "score_shift")["verdict"] == "fail"
    assert (project.path / "calls").read_text() == "xxxx"  # once for each item in each run


def test_this_repository_falls_back_to_the_demo_with_three_training_sets(project):
    outcome = project.pytest(ROOT / "audits", "--item=gelatin", "-p", "no:cacheprovider")
    assert outcome.code == 0
    assert "synthetic" in outcome.output
    assert outcome.report["rows"] == {
        "read": 1148,
        "audited": 1148,
        "set_aside": {},
        "unreported": {"gender": 121},
    }
    assert [(c["training"], c["gated"]) for c in outcome.report["cases"]] == [
        ("mixed", True),
        ("male", False),
        ("female", False),
    ]
    assert outcome.only["groups"] == {"male": 430, "female": 597, "not reported": 121}
    assert 0.82 < outcome.only["metrics"]["accuracy"] < 0.88


def test_the_demo_fails_when_a_bias_is_planted(project):
    project.write("evenhand.toml", 'data = "mine.csv"')
    outcome = project.run("demo", "--item=gelatin", "--plant-bias")
    assert outcome.code == 1
    assert "score_shift" in failed(outcome.only)
    for name in ("report.html", "summary.md", "verdicts.csv"):
        assert "synthetic" in (project.path / "reports/out" / name).read_text()


def test_one_scorers_pass_is_not_anothers(project):
    frame = scored(other=lambda f: f.human.mask(f.index % 10 < 3, 2))
    limit = evenhand.audit(frame.human, frame.other, frame.gender).cases[0].standard.qwk + 0.01
    scorers = ("--scorer=scores", "--scorer=scores:other")
    outcome = project.audit(frame, *scorers, config=f"limits.qwk = {limit}")
    assert [case["verdict"] for case in outcome.report["cases"]] == ["pass", "inconclusive"]
    assert outcome.code == 5


def test_an_attribute_that_stayed_inconclusive_is_named(project):
    outcome = project.audit(scored(ELL=["Y", "", ""] * 100), "--by=gender", "--by=ELL")
    assert outcome.code == 5
    for words in (
        "By ELL, every case is inconclusive",
        "If a blank is another",
        "taken for one item",
    ):
        assert words in outcome.output


def test_of_many_groups_the_smallest_is_still_compared_with_the_rest(project):
    frame = scored(males=1500, females=1500).assign(school=lambda f: f.index % 29 + 10)
    frame.loc[:29, ["school", "machine"]] = 99, 0
    outcome = project.audit(frame, "--by=school")
    assert (outcome.code, outcome.only["worst_off"]) == (1, "99")
    assert outcome.only["explanation"]["groups"] == ["99", "all other"]

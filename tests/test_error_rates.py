"""The gate's verdicts on synthetic scorers whose fairness is known."""

import guarantees
import numpy as np
import pytest
import verdicts
from harness import audit_of

import evenhand


@pytest.mark.parametrize("scenario", verdicts.SCENARIOS, ids=lambda scenario: scenario.name)
def test_the_build_fails_as_often_as_it_should(scenario):
    rate, runs = scenario.rate(300)
    assert scenario.holds(rate, runs), rate


def test_students_who_repeat_are_what_keeps_the_pooled_case_honest():
    rng, known, unknown = np.random.default_rng(0), 0, 0
    for _ in range(60):
        once = verdicts.fair(rng)
        data = {key: np.tile(values, 8) for key, values in once.items()}
        data["item"] = np.repeat(np.arange(8), 206)
        unknown += evenhand.audit(**data).cases[-1].verdict == "fail"
        known += (
            evenhand.audit(**data, student=np.tile(np.arange(206), 8)).cases[-1].verdict == "fail"
        )
    assert known <= 4 < 20 <= unknown


def test_a_gap_of_the_detectable_size_is_caught_about_four_times_in_five():
    rng, sizes = np.random.default_rng(1), {"males": 200, "females": 200}

    def shift(data):
        return audit_of(evenhand.audit(**data).to_dict()["cases"][0], "score_shift")

    size = np.median([shift(verdicts.fair(rng, **sizes))["detectable"] for _ in range(30)])
    share = size * 0.93 / 0.92  # the human SD, over the share of scores that can be docked
    runs = [shift(verdicts.biased(rng, "docked", share, **sizes)) for _ in range(200)]
    assert 0.72 <= np.mean([run["verdict"] == "fail" for run in runs]) <= 0.95


@pytest.mark.parametrize("claim", guarantees.CLAIMS, ids=lambda claim: claim.name)
def test_the_guarantees_hold_on_settings_drawn_at_random(claim):
    rate = np.mean([claim.run(seed, most_rows=10_000)["hit"] for seed in range(200)])
    assert rate <= claim.bound if claim.at_most else rate >= claim.bound

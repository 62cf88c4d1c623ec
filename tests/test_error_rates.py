"""The gate's verdicts on synthetic scorers whose fairness is known."""

import numpy as np
import pytest
import verdicts
from harness import audit_of, failed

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


def test_a_second_rating_narrows_the_allowance_and_so_shows_more():
    rng, caught = np.random.default_rng(2), np.zeros(2)
    for _ in range(30):
        data = verdicts.ability(rng, 1500, 0.95, 0.8, gap=0.6, docked=("male", 0.12), twice=True)
        cases = (evenhand.audit(**data | {"human2": h}).cases[0] for h in (None, data["human2"]))
        caught += ["score_shift" in failed(case.to_dict()) for case in cases]
    assert caught[0] <= 3 < 12 <= caught[1]

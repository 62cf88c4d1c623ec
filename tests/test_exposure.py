"""No sum or difference of a report's figures gives the scores of under five students."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from harness import failed, scored
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import null_space

import evenhand
from evenhand.config.settings import Settings
from evenhand.data_contracts.loading import Frames
from evenhand.engine.plan import InMemory, Plan
from evenhand.engine.run import Run

LEVELS = 13
SIZE = LEVELS**2


@given(st.integers(0, 10_000), st.sampled_from([1, 2, 3]), st.booleans())
def test_every_combination_of_the_tables_has_five_students(seed, items, crossed):
    rng, rows = np.random.default_rng(seed), np.arange(SIZE)
    gender = rng.choice(["f", "m", "x", ""], SIZE, p=[0.46, 0.44, 0.03, 0.07])
    race = np.where(
        gender == "",
        rng.choice(["", "a"], SIZE, p=[0.9, 0.1]),
        rng.choice(["a", "b", "c"], SIZE, p=[0.6, 0.32, 0.08]),
    )
    frame = pd.DataFrame({"human": rows // LEVELS, "machine": rows % LEVELS, "id": rows})
    frame = frame.assign(gender=gender, race=race, item=rng.integers(0, items, SIZE))
    by = ["gender", "race", *["gender+race"] * crossed]
    plan = Plan(Settings(by=by, scale="0:12"), InMemory(Frames(frame)))
    report, sets = Run(plan).complete().report(), []
    for case in report.cases:  # no two responses have the same two scores
        for table in case.tables.values():
            cells = [case.levels[h] * LEVELS + case.levels[m] for h, m, _ in table.counts]
            sets.append(np.isin(rows, cells))
        if case.standard:
            sets.append(np.isin(rows, plan.data.rows(case.item)))
            assert sets[-1].sum() == case.standard.n
    atoms, sizes = np.unique(sets, axis=1, return_counts=True)
    free = null_space(atoms * 1.0)
    for count in range(1, 5):
        for chosen in map(list, combinations(np.flatnonzero(sizes < 5 - count + 1), count)):
            if sizes[chosen].sum() < 5:
                assert np.linalg.matrix_rank(np.c_[free[chosen], np.zeros(count)], 1e-8) == count
    assert report.rows.audited >= 0.75 * SIZE


def twelve_items(lone):
    parts = [scored(males=40, females=40, seed=n, item=n) for n in range(12)]
    own = pd.DataFrame({"item": range(12), "id": "z", "gender": "nonbinary", "human": 3})
    return pd.concat([*parts, own.assign(machine=lone)], ignore_index=True)


@pytest.mark.parametrize("ids", [[], ["id"]])
def test_a_lone_students_scores_change_nothing_in_the_report(ids):
    reports = [
        evenhand.evaluate(twelve_items(lone).drop(columns=ids)) for lone in (3, [2] + [3] * 11)
    ]
    assert reports[0].to_dict() == reports[1].to_dict()
    assert [case.withheld for case in reports[0].cases] == [1] * 12 + [12]
    assert reports[0].cases[-1].too_small == {"nonbinary": 1}


def test_without_ids_a_thinly_spread_group_can_still_fail_the_case():
    case = evenhand.evaluate(twelve_items(0).drop(columns="id")).cases[-1]
    assert "score_shift" in failed(case.to_dict())
    assert "nonbinary" not in case.tables


def test_with_ids_a_thinly_spread_group_is_shown_in_the_pooled_case():
    frame = twelve_items(2)
    report = evenhand.evaluate(frame.assign(id=frame.id.mask(frame.id == "z", frame.index)))
    assert [case.withheld for case in report.cases] == [1] * 12 + [0]
    assert "nonbinary" in report.cases[-1].tables


def test_a_group_that_a_scorer_leaves_with_few_scores_is_withheld_too():
    frame = pd.concat([scored(), scored(males=12, females=0, gender="x", id=range(12))])
    frame["text"] = frame.machine.astype(str).mask((frame.gender == "x") & (frame.index > 1), "")
    report = evenhand.evaluate(frame, scorer=lambda texts: [int(t) if t else None for t in texts])
    assert (report.cases[0].standard.n, report.cases[0].withheld) == (300, 2)

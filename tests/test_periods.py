"""`--period`, on synthetic weeks."""

import calendar
import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from monitoring import audit, fails, looks, programme, warns
from scipy.stats import ttest_ind

import evenhand
from evenhand.data.labels import Labels
from evenhand.data.periods import periods
from evenhand.data.responses import Origin
from evenhand.gate.alpha import look_share, recent_starts
from evenhand.stats.drift import Series
from evenhand.stats.lapses import longest_lapse
from evenhand.stats.sample import Sample

SPELLINGS = [
    *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y"),
    *("%d %B %Y", "%b %d, %Y", "%a, %d %b %Y %H:%M:%S GMT", "%Y-%m-%dT23:59:00.5+09:00"),
    *("%m/%d/%Y 11:05 PM", "%a %d/%m/%Y", "%A, %m/%d/%Y", "%B %d, %Y at 9:00"),
]


def weeks(seed, start=1, shift=0.0, abler=0.0, count=8, size=5000):
    return programme(np.random.default_rng(seed), start, shift, abler, count, size)


def read(names, every="week", order=None, listed=()):
    rows = np.arange(len(names))
    found = periods(Labels(rows, tuple(names)), Origin(rows), "when", every, order, listed)
    return [found.names[code] for code in found.codes], found.names


@pytest.mark.parametrize("spelling", [*SPELLINGS, "serial", "serial and time", "cell"])
def test_dates_are_read_however_they_are_spelled(spelling):
    frame = weeks(0, count=1, size=600)
    dates = pd.Series(pd.Timestamp("2026-12-21") + pd.to_timedelta(frame.index % 21, "D"))
    serial = (dates - pd.Timestamp("1899-12-30")).dt.days
    own = {"serial": serial, "serial and time": serial + frame.index / 601, "cell": dates}
    when = own.get(spelling, dates.dt.strftime(spelling))
    table = evenhand.evaluate(frame.assign(when=when), period="when").table("periods")
    mondays = dates.dt.to_period("W").dt.start_time.dt.strftime("week of %Y-%m-%d")
    assert [*table.groupby("period", sort=False).responses.sum().items()] == sorted(
        mondays.value_counts().items()
    )


@given(st.lists(st.dates(datetime.date(2000, 1, 1), datetime.date(2099, 1, 1)), min_size=1))
def test_periods_keep_the_order_of_time(dates):
    for every in ("day", "week", "month"):
        own, names = read([f"{date:%d %b %Y}" for date in sorted(dates)], every)
        assert [*dict.fromkeys(own)] == [*names]


@pytest.mark.parametrize(
    "ordered",
    [
        ["2", "9", "10"],
        ["Week 2", "week 9", "WEEK 10"],
        ["2026-W52", "2027-W01", "2027-W10"],
        ["Q4 2026", "Q1 2027"],
        ["2026-11", "2027-02"],
    ],
)
def test_labels_are_ordered_by_their_numbers(ordered):
    assert [*read(ordered[::-1])[1]] == ordered


def test_months_and_listed_periods():
    assert read(["Jan 2027", "December 2026"])[1] == ("2026-12", "2027-01")
    assert read(["spring", "Fall"], listed=["Fall", "Winter", "Spring"])[1] == ("Fall", "spring")
    assert read(["04/01/2027"], "day", "mdy")[1] == ("2027-04-01",)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["04/01/2027", "05/01/2027"], "may have its day or its month first"),
        (["13/01/2027", "01/14/2027"], "no one order fits all"),
        (["4 Jan", "5 Jan"], "no year"),
        (["December", "January"], "no year"),
        (["29/03", "05/04"], "several numbers"),
        (["Q4 25", "Q1 26"], "several numbers"),
        (["Day 1 of 2/2027", "Day 2 of 1/2027"], "several numbers"),
        (["Fall", "Spring"], "their order is ambiguous"),
        (["51", "52", "1", "2"], "over a new year"),
        (["2027-01-04", "my answer"], "none in row 1"),
        (["2027-01-04", "2027-02-30"], "none in row 1"),
        (["1", ""], "no period in row 1"),
    ],
)
def test_what_is_ambiguous_is_an_error_that_names_the_cause(names, cause):
    with pytest.raises(evenhand.InputError, match=cause):
        read(names)


def test_all_looks_together_have_one_alpha():
    assert 0.99 < sum(map(look_share, range(1, 10_000))) < 1
    assert [recent_starts(n) for n in (1, 2, 7)] == [[], [1], [6, 5, 4, 3, 1]]


def test_drift_is_a_two_sample_test():
    rng = np.random.default_rng(0)
    period, zeros = rng.integers(4, size=4000), np.zeros(4000, int)
    values = rng.normal(0.2 * (period == 3), 2)
    series = Series(Series.running((period, zeros, zeros), (4, 1, 1), values), 2, True)
    estimate, se = (each[0, 0] for each in series.drift(3, 4))
    old, new = values[period < 2], values[period == 3]
    assert estimate == pytest.approx((new.mean() - old.mean()) / old.std(), rel=1e-5)
    assert estimate / se == pytest.approx(ttest_ind(new, old).statistic, rel=0.03)


def test_a_recent_shift_is_not_diluted_and_says_when_it_began(project):
    frame = weeks(0, 19, 0.3, count=20)
    assert project.audit(frame).code == 0
    outcome = project.audit("data.csv", "--period=week")
    assert (outcome.code, "It most likely began in 19." in outcome.output) == (1, True)
    assert "test_recent_periods" in outcome.output
    assert Path("reports/out/report.html").read_text().count("Change in machine scores (SDs)") == 1
    table = evenhand.load("reports/out").table("periods").set_index(["group", "period"])
    assert table.warned["male"].tolist() == [False] * 18 + [True] * 2
    boys = frame[frame.gender == "male"].groupby("week").machine.mean()
    first = frame[frame.week < 4]
    moved = (boys[20] - first[first.gender == "male"].machine.mean()) / first.machine.std(ddof=0)
    assert table.drift["male", "20"] == pytest.approx(moved, rel=1e-5)


def test_a_shift_on_one_item_is_found_and_named():
    frame = weeks(1, count=6, size=12_000).assign(item=lambda f: np.resize([*"abcdef"], len(f)))
    docked = (frame["item"] == "c") & (frame.gender == "male") & (frame.week > 4)
    report = evenhand.evaluate(
        frame.assign(machine=(frame.machine - docked * 0.51).clip(0)), period="week"
    )
    assert "c" in {case.item for case in report.cases if case.verdict == "fail"} <= {"c", None}
    assert {(w.item, w.group, w.since) for w in report.monitoring[0].warnings} == {
        ("c", "male", "5")
    }


def test_machine_scores_alone_never_fail_and_ratings_settle_them(project):
    frame = weeks(2, 6, abler=0.3)
    unread = frame.assign(human=frame.human.where(frame.week < 6))
    outcome = project.audit(unread, "--period=week")
    assert (outcome.code, "Early warning: from 6 on" in outcome.output) == (5, True)
    assert "have humans rate" in outcome.output
    assert pd.read_csv("reports/out/verdicts.csv").why.tolist() == ["an early warning (gender)"]
    waiver = {"audit": "early_warning", "reason": "A new district", "expires": "2999-01-01"}
    assert (
        evenhand.evaluate(unread, period="week", waivers=[waiver], limits={"rating_lag": 3}).verdict
        == "pass"
    )
    settled = evenhand.evaluate(frame, period="week", reliability=0.85)
    assert (settled.verdict, [w.settled for w in settled.monitoring[0].warnings]) == (
        "pass",
        [True],
    )


def test_the_warning_holds_in_a_project_whose_audits_lack_its_file(project):
    frame = weeks(2, 6, abler=0.3)
    project.write("data.csv", frame.assign(human=frame.human.where(frame.week < 6)))
    project.run("init")
    Path("audits/test_periods.py").unlink()
    assert project.pytest("audits", "--data=data.csv", "--period=week").code == 5


@pytest.mark.parametrize("signal", ["unscored", "routed"])
def test_a_rise_in_a_rate_warns(signal):
    frame = weeks(3)
    hit = (
        (frame.week == 8)
        & (frame.gender == "female")
        & (frame.index % 12 == 0)
        & frame.human.isna()
    )
    more = {"routing": {"column": "to", "values": ["human"]}} if signal == "routed" else {}
    frame = frame.assign(machine=frame.machine.mask(hit), to=np.where(hit, "human", "machine"))
    (warned,) = evenhand.evaluate(frame, period="week", **more).monitoring[0].warnings
    assert (warned.signal, warned.group, warned.since) == (signal, "female", "8")


def test_a_change_in_the_mix_of_items_is_no_warning():
    frame = weeks(4)
    hard = np.random.default_rng(0).random(len(frame)) < np.where(frame.week > 5, 0.8, 0.2)
    frame = frame.assign(
        item=hard.astype(int), machine=frame.machine + hard, human=frame.human + hard
    )
    assert not warns(evenhand.evaluate(frame, period="week"))


def test_small_samples_of_the_benchmarks_rates():
    steady = [report for seed in range(3) for report in looks(weeks(seed), range(1, 9))]
    assert not any(fails(report) or warns(report) for report in steady)
    shifted = [looks(weeks(seed, 7, 0.25), (7, 8)) for seed in range(5)]
    assert all(warns(first) and fails(second) for first, second in shifted)
    frame = weeks(0, 7, 0.25)
    assert audit(frame).monitoring == evenhand.evaluate(frame, period="week").monitoring


def test_a_small_group_has_only_its_sizes():
    frame = weeks(0, count=3, size=600)
    frame.loc[frame.index % 100 == 0, "gender"] = "nonbinary"
    table = evenhand.evaluate(frame, period="week").table("periods").query("group == 'nonbinary'")
    assert [*table.dropna(axis=1, how="all")][4:] == ["responses", "rated", "warned"]


def test_a_move_that_was_settled_does_not_hide_a_newer_one():
    rng = np.random.default_rng(0)
    old, new = programme(rng, 5, abler=0.3, weeks=15), programme(rng, 1, 0.3, 0.3, weeks=1)
    assert [w.settled for w in audit(old, reliability=0.85).monitoring[0].warnings] == [True]
    report = audit(pd.concat([old, new.assign(week=16, human=np.nan)]), reliability=0.85)
    (warned,) = report.monitoring[0].warnings
    assert (report.verdict, warned.since, warned.estimate < -0.2) == ("inconclusive", "16", True)


def test_a_few_students_with_many_responses_raise_no_warning():
    frame = weeks(0, count=4, size=3000).assign(
        item=lambda f: f.index % 30, id=lambda f: f.index // 30
    )
    few = frame.id % 100 < 4
    frame = frame.assign(
        gender=frame.gender.mask(few, "nonbinary").groupby(frame.id).transform("first")
    )
    report = evenhand.evaluate(
        frame.assign(machine=frame.machine.mask(few & (frame.week == 4), 0)), period="week"
    )
    assert "nonbinary" not in [each.group for each in report.monitoring[0].warnings]


def test_one_students_many_responses_to_one_item_show_nothing():
    frame = weeks(0, count=5, size=1000).assign(student=lambda f: f.index)
    one = (frame.week == 5) & (frame.index % 30 == 0)
    frame.loc[one | (frame.week < 4) & (frame.index % 20 == 0), "gender"] = "x"
    frame.loc[one, ["student", "machine"]] = -1, 0
    watched = evenhand.evaluate(frame, period="week").monitoring[0]
    assert watched.warnings == []
    assert [r.drift for r in watched.rows if (r.group, r.period) == ("x", "5")] == [None]


def test_a_new_item_is_named_as_not_watched():
    frame = weeks(0, count=5, size=1500).assign(item=lambda f: np.where(f.week == 5, "new", "old"))
    report = evenhand.evaluate(frame.assign(human=frame.human.mask(frame.week == 5)), period="week")
    assert (report.monitoring[0].selection, "does not watch new" in str(report)) == (
        "unknown",
        True,
    )


def test_a_warning_starts_in_a_period_in_which_the_group_has_responses():
    frame = weeks(0, 8, 0.5).query("not (gender == 'male' and 3 < week < 8)")
    assert [each.since for each in audit(frame).monitoring[0].warnings] == ["8"]


@pytest.mark.parametrize("items", [1, 40])
def test_earlier_ratings_do_not_pass_the_periods_after_them(items):
    frame = weeks(0, count=6).assign(item=lambda f: f.index % items)
    hidden = (frame.week > 3) & (frame.gender == "male")
    frame.loc[hidden, "machine"] = frame.machine[hidden].sample(frac=1, random_state=0).to_numpy()
    report = evenhand.evaluate(frame.assign(human=frame.human.mask(hidden)), period="week")
    assert (report.verdict, report.table("scorers").verdict[0]) == ("inconclusive",) * 2
    assert f"From 4 on, humans rated none of the {hidden.sum():,} responses by male" in str(report)
    assert "can go live" not in {*report.table("items").status}


def test_a_function_is_not_passed_on_weeks_that_it_was_never_run_on():
    frame = weeks(0, count=6, size=3000)
    frame = frame.assign(text=frame.pop("machine"), human=frame.human.mask(frame.week > 4))
    given = {"period": "week", "scorer": lambda texts: [*map(float, texts)]}
    verdicts = [
        evenhand.evaluate(frame, limits={"rating_lag": lag}, **given).verdict for lag in range(3)
    ]
    assert verdicts == ["inconclusive", "inconclusive", "pass"]


@given(st.integers(0, 999), st.floats(0.002, 1), st.integers(2, 40), st.integers(20, 2000))
def test_ratings_at_a_steady_rate_are_no_lapse(seed, share, count, size):
    rng, zeros = np.random.default_rng(seed), np.zeros(count * size, int)
    human = np.where(rng.random(len(zeros)) < share, 1, np.nan)
    group, period = (rng.integers(n, size=len(zeros)) for n in (2, count))
    sample = Sample(("a", "b"), group, zeros, human, human, human, period=period)
    assert longest_lapse(sample, count, 0) is None


def test_a_period_that_has_just_begun_holds_nothing_back_and_a_pass_says_what_it_covers():
    frame = weeks(0, count=5).iloc[: 4 * 5000 + 60]
    report = audit(frame.assign(human=frame.human.mask(frame.week == 5)))
    assert "The ratings from 4 on clear the large groups" in str(evenhand.Report.of(report))


@pytest.mark.parametrize("name", ["coverage", "routing"])
def test_failures_of_coverage_and_routing_say_when_they_began(name):
    frame = weeks(3)
    hit = (frame.week > 5) & (frame.gender == "female") & (frame.index % 3 == 0)
    more = {"routing": {"column": "to", "values": ["human"]}} if name == "routing" else {}
    frame = frame.assign(machine=frame.machine.mask(hit), to=np.where(hit, "human", "machine"))
    failures = evenhand.evaluate(frame, period="week", **more).cases[0].failures
    assert {audit.name: audit.began for audit in failures} == {name: "6"}


def test_too_many_cells_over_time_are_refused():
    index = np.arange(60_000)
    frame = weeks(0, count=1, size=len(index))
    frame = frame.assign(week=index % 701, item=index % 1999, gender=index % 10)
    with pytest.raises(evenhand.InputError, match="cells over time"):
        evenhand.evaluate(frame, period="week")


@pytest.mark.parametrize(
    ("name", "items"),
    [
        ("week{week}", [None]),
        ("export ({week})", [None]),
        ("scores_2027-03-0{week}", [None]),
        ("{month} 2027", [None]),
        ("item{week}", [*(f"item{week}" for week in range(1, 6)), None]),
        ("{item}", ["item1", "item2", None]),
        ("{item}_week_{week}", ["item1", "item2", None]),
        ("2027030{week} {item}", ["item1", "item2", None]),
    ],
)
def test_the_files_of_a_growing_folder_are_not_items_for_their_dates(project, name, items):
    frame = weeks(0, 5, 0.4, count=5, size=2000).assign(item=lambda f: np.resize([1, 2], len(f)))
    names = [
        name.format(week=row.week, item=f"item{row.item}", month=calendar.month_name[row.week])
        for row in frame.itertuples()
    ]
    for stem, part in frame.drop(columns="item").groupby(np.array(names)):
        project.write(f"weeks/{stem}.csv", part)
    report = evenhand.evaluate("weeks", period="week")
    assert [case.item for case in report.cases] == items
    warned = [(w.group, w.since) for w in report.monitoring[0].warnings]
    assert warned == [("male", "5")] * (len(items) < 5)


def test_subtraction_does_not_give_a_few_students_scores_in_one_period():
    frame = weeks(0, count=5, size=1000)
    frame.loc[(frame.index % 20 == 0) & ((frame.week != 2) | (frame.index < 1060)), "gender"] = "x"
    few = (frame.gender == "x") & (frame.week == 2)
    low, high = (
        audit(frame.assign(machine=frame.machine.mask(few, score))).monitoring[0]
        for score in (0, 5)
    )
    assert [row.drift for row in low.rows] == [row.drift for row in high.rows]


def test_items_that_were_given_in_turn_stay_items(project):
    for (_, part), name in zip(
        weeks(0, count=3).groupby("week"), ["cars", "marbles", "q"], strict=True
    ):
        project.write(f"turn/{name}.csv", part)
    cases = evenhand.evaluate("turn", period="week").cases
    assert [case.item for case in cases] == ["cars", "marbles", "q", None]


def rated_at(shares, size, seed):
    """Three groups, of which one is a twentieth, with each period's share of ratings."""
    rng, period = np.random.default_rng(seed), np.repeat(np.arange(len(shares)), size)
    human = np.where(rng.random(len(period)) < np.take(shares, period), 1, np.nan)
    group = rng.choice(3, len(period), p=[0.6, 0.35, 0.05])
    sample = Sample(("a", "b", "c"), group, 0 * group, human, human, human, period=period)
    return longest_lapse(sample, len(shares), 0)


@pytest.mark.parametrize("later", [1, 2, 6])
def test_fewer_ratings_than_in_a_pilot_are_no_lapse(later):
    assert not any(rated_at([0.8, 0.8, *[0.05] * later], 3000, seed) for seed in range(30))


def test_a_lapse_is_seen_where_few_were_ever_rated():
    found = [rated_at([0.02] * 5 + [0], 1200, seed) for seed in range(20)]
    assert [(lapse.start, lapse.rated) for lapse in found] == [(5, 0)] * 20


def test_an_item_that_goes_live_later_is_compared_with_its_own_first_periods():
    frame = weeks(0, count=10).assign(item=lambda f: np.where(f.index % 2 * f.week > 4, "b", "a"))
    late = (frame["item"] == "b") & (frame.week > 8) & (frame.gender == "male")
    frame = frame.assign(machine=frame.machine + 0.4 * (frame["item"] == "b"))
    steady, docked = (
        evenhand.evaluate(frame.assign(machine=frame.machine - dock * late), period="week")
        for dock in (0, 0.4)
    )
    assert (steady.monitoring[0].warnings, steady.monitoring[0].unwatched) == ([], [])
    assert [(w.group, w.since) for w in docked.monitoring[0].warnings] == [("male", "9")]


def test_a_gap_does_not_begin_before_its_group_does():
    frame = weeks(0, 1, 0.5, count=6).query("gender == 'female' or week > 4")
    assert {finding.began for finding in audit(frame).cases[0].failures} <= {"5", "6"}


def test_an_unrated_response_with_no_item_is_not_given_to_the_first():
    frame = weeks(0, count=2).assign(item=lambda f: np.where(f.human.isna(), "", f.index % 2))
    with pytest.raises(evenhand.InputError, match="with no item"):
        evenhand.evaluate(frame, period="week")


def test_a_lapse_does_not_start_in_a_period_that_was_rated_as_usual():
    starts = [rated_at([0.1] * 4 + [0] * 3, 80, seed).start for seed in range(30)]
    assert starts.count(4) >= 24  # at times, the period before it had few ratings by chance


def test_routing_is_dated_for_a_group_whose_every_response_is_routed():
    frame = weeks(3, count=4).assign(to=lambda f: np.where(f.index % 5, "machine", "human"))
    frame.loc[frame.to == "human", "gender"] = "x"
    routing = {"column": "to", "values": ["human"]}
    (failure,) = evenhand.evaluate(frame, period="week", routing=routing).cases[0].failures
    assert (failure.name, failure.began) == ("routing", "1")

"""What a director and a committee find in a report, whose sentences agree with its figures."""

import re
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from harness import scored, two_items, written
from pypdf import PdfReader
from sklearn.metrics import cohen_kappa_score

import evenhand
from evenhand.gate import wording

BY = ["gender", "race_ethnicity", "SES"]
NUMBER = r"(-?\d+\.\d+)"


def page(report, folder):
    return BeautifulSoup(report.save(folder).read_text(), "html5lib")


def able(seed, size=3000, apart=0.0, docked=0.0):
    """Two noisy raters and a noisy machine, all of one true score."""
    rng = np.random.default_rng(seed)
    female = rng.random(size) < 0.5
    true = rng.normal(2.5 - apart * female, 1)
    first, second, machine, other = true + rng.normal(0, [[0.5], [0.5], [0.3], [0.4]], (4, size))
    scores = {
        "human": first,
        "human2": second,
        "machine": machine - docked * female,
        "other": other,
    }
    levels = {name: values.round().clip(0, 5) for name, values in scores.items()}
    return pd.DataFrame(levels | {"gender": np.where(female, "female", "male")})


@pytest.fixture(scope="module")
def ellipse(corpora):
    def audit(**more):
        path = corpora / "ellipse_scores.csv"
        return evenhand.evaluate(path, column={"item": "prompt"}, by=BY, **more)

    return audit(), audit(limits={"qwk": 0.6}, reliability=0.74)


def test_the_banner_counts_items_as_the_table_does_and_says_a_failure_once(ellipse):
    for report in ellipse:
        counts = report.table("items").dropna(subset="item").verdict.value_counts()
        each = (f"{counts.get(state, 0)} {state}" for state in ("pass", "fail", "inconclusive"))
        assert f"44 items: {', '.join(each)}." in str(report)
    assert str(ellipse[0]).count("all items: agreement") == 1


def test_a_pass_says_what_it_covers(ellipse):
    title, covers = str(ellipse[1]).partition("\n")[::2]
    assert title == "PASS: for the items taken together, though each is inconclusive alone"
    assert "rules out a true shift of 0.25 SD for the large groups" in covers
    assert "Some gaps are past their limits" in covers


def test_one_state_has_one_word(ellipse, project):
    ellipse[1].save("out")
    shown = page(ellipse[1], "out").body.get_text(" ") + Path("out/summary.md").read_text()
    shown += project.audit(scored(0, 15, 15)).output
    assert re.findall(r"(?i)\b(?:open|unjudged|judged|skipped)\b", shown) == []
    assert re.search(r"\d+ inconclusive in", shown)
    assert "INCONCLUSIVE [" in project.audit(scored(0, 15, 15), "-rs").output


@pytest.mark.parametrize("seed", range(6))
def test_the_quantity_that_decides_is_the_one_that_is_drawn(tmp_path, seed):
    rng = np.random.default_rng(seed)
    frame = able(seed, apart=rng.uniform(0.6, 1), docked=seed % 2 * 0.6).drop(columns="human2")
    report = evenhand.evaluate(frame)
    (shift,) = (audit for audit in report.cases[0].audits if audit.name == "score_shift")
    assert shift.net == pytest.approx(report.cases[0].true_shift["male"].range)
    assert (shift.verdict == "fail") == (min(shift.net) > shift.limit) == bool(seed % 2)
    for row in page(report, tmp_path).select(".audits li:has(b.pass) svg:has(.range)"):
        band, mark = row.select_one("rect"), row.select_one(".range")
        left, width, low, high = (
            float(x[:-1]) for x in (band["x"], band["width"], mark["x1"], mark["x2"])
        )
        inside = low <= left + width + 0.1 and high >= left - 0.1
        assert inside or re.search("chance|can be within", row.find_parent("li").get_text())


def test_every_gap_names_its_groups_and_every_interval_its_level_and_unit(tmp_path):
    report = evenhand.evaluate(able(0, 600, 0.5, 0.4), compare_with="scores:other")
    for check in (check for audit in report.cases[0].audits for check in audit.checks):
        for ends in re.findall(r"\S+ interval [^;)]*", check.message):
            unit = "" if check.measure == "qwk" else " (SD|points|percentage points)"
            assert re.fullmatch(rf"\(?[\d.]+% interval {NUMBER} to {NUMBER}{unit}", ends)
    rows = [
        row
        for row in page(report, tmp_path).select(".audits .row")
        if "gap" in row.b.find_next("b").text
    ]
    assert rows
    assert all("male − female" in row.text for row in rows)


@pytest.mark.parametrize("seed", range(20))
def test_a_change_is_worded_as_its_figures_have_it(seed):
    old, new = np.random.default_rng(seed).choice(np.r_[-50:0, 1:51], 2, False) / 100
    text = wording.change("gender", "shift", "", ("male", "female"), old, new, False)
    verb, behind, then, now, side = re.search(
        rf"score (\w+): (\w+) students were {NUMBER} SD behind .* now {NUMBER} SD (\w+)", text
    ).groups()
    sign = -1 if behind == "male" else 1
    assert (sign * float(then), sign * float(now) * (1 if side == "behind" else -1)) == (old, new)
    assert verb == (
        "reversed" if old * new < 0 else "widened" if abs(new) > abs(old) else "narrowed"
    )


def test_a_case_opens_with_who_how_much_where_and_what_next(tmp_path):
    failed = page(evenhand.evaluate(two_items(0.4)), tmp_path).find(id="gelatin-scores").p.text
    assert re.match(r"Female students get [\d.]+ points .* at human score \d.* fair = true", failed)
    unsure = evenhand.evaluate(able(1, 1200, apart=1.4).drop(columns="human2"))
    opening = page(unsure, tmp_path).select_one(".opening.inconclusive").text
    assert re.search(r"students get .* points .* at human score .* Next: .* rated twice", opening)


def test_a_failure_of_agreement_opens_with_how_far_off_and_where(tmp_path):
    frame = scored(machine=lambda f: f.human.mask(f.human == 2, 0))
    opening = page(evenhand.evaluate(frame), tmp_path).select_one(".opening").text
    assert f"is {2 * (frame.human == 2).mean():.2f} points from the humans" in opening
    assert "at human score 2, where 100% of responses were marked down and 0% up" in opening


@pytest.mark.parametrize("sizes", [(30, 90), (90, 30)])
def test_the_next_step_is_about_the_group_that_the_finding_names(tmp_path, sizes):
    opening = page(evenhand.evaluate(scored(0, *sizes)), tmp_path).select_one(".opening").text
    named = re.findall(r"(?:out for|responses by|\. ) ?(\w*ale) students", opening)
    assert [name.lower() for name in named] == ["male" if sizes[0] < sizes[1] else "female"] * 3


def test_a_pooled_pass_does_not_say_that_its_items_can_go_live(ellipse):
    assert "can go live" not in {*ellipse[1].table("items").status}


def test_items_come_worst_first_with_their_figures():
    sizes = {"fine": (0, 700), "few": (0, 15), "bad": (0.3, 700), "worse": (0.6, 700)}
    frame = pd.concat(scored(d, n, n, item=name) for name, (d, n) in sizes.items())
    items = evenhand.evaluate(frame).table("items").dropna(subset="item")
    assert items["item"].tolist() == ["worse", "bad", "few", "fine"]
    assert items.status.tolist()[1:] == [
        "cannot go live",
        "lacks data",
        "cannot go live until all items together pass",
    ]
    assert (items.worst_group.iloc[0], items.why.iloc[2]) == (
        "female",
        "too few rated students (gender)",
    )


def test_items_whose_names_differ_by_a_space_have_two_anchors(project):
    frame = two_items(0.5).replace({"item": {"gelatin": "a_b", "falling weights": "a b"}})
    outcome = project.audit(frame)
    found = BeautifulSoup(Path("reports/out/report.html").read_text(), "html5lib")
    assert len(ids := [each["id"] for each in found.select("[id]")]) == len({*ids})
    (link,) = {*re.findall(r"#(a_b\S*)", outcome.output)}
    assert "a_b," in found.find(id=link).parent.summary.text


def test_the_committees_figures_are_those_of_pandas_and_scikit_learn(project):
    frame = able(0, 900, 0.3, 0.3).assign(item=np.resize(["a", "b"], 900))
    frame.loc[frame.index % 3 == 0, "human2"] = np.nan
    frame.loc[:13, "gender"] = "=other"
    project.audit(frame)
    groups = pd.read_csv("reports/out/groups.csv").dropna(subset="item")
    book = openpyxl.load_workbook("reports/out/tables.xlsx")
    sheets = pd.read_excel("reports/out/tables.xlsx", sheet_name=None, engine="calamine")
    for row in groups[groups.group != "'=other"].itertuples():
        own = frame[(frame["item"] == row.item) & (frame.gender == row.group)]
        twice, whole = own.dropna(), frame[frame["item"] == row.item]
        expected = {
            "n": len(own),
            "human_mean": own.human.mean(),
            "machine_sd": own.machine.std(),
            "smd": (own.machine - own.human).mean()
            / np.sqrt(whole[["human", "machine"]].var().mean()),
            "qwk": cohen_kappa_score(own.human, own.machine, weights="quadratic"),
            "exact": (own.human == own.machine).mean(),
            "adjacent": ((own.human - own.machine).abs() <= 1).mean(),
            "raters_n": len(twice),
            "raters_qwk": cohen_kappa_score(twice.human, twice.human2, weights="quadratic"),
            "raters_adjacent": ((twice.human - twice.human2).abs() <= 1).mean(),
        }
        assert {key: getattr(row, key) for key in expected} == pytest.approx(expected)
        assert ("SMD" in str(row.flags)) == (abs(row.smd) > 0.1)
        mine = "Item == @row.item and Group == @row.group"
        assert sheets["Groups"].query(mine).QWK.item() == pytest.approx(row.qwk)
        counts = sheets["Distributions"].query(mine).set_index("Score").Machine
        assert counts[counts > 0].to_dict() == own.machine.value_counts().to_dict()
    small = groups[groups.group == "'=other"].dropna(axis=1).drop(columns="cleared")
    assert list(small) == ["item", "scorer", "by", "group", "n", "flags"]
    cells = [cell for sheet in book for row in sheet.rows for cell in row if cell.value == "=other"]
    assert {cell.data_type for cell in cells} == {"s"}


def test_paired_intervals_are_those_of_a_bootstrap_and_narrower_than_unpaired_ones():
    frame, given = able(0, 1500, 0.3, 0.2), {"scorer": ["scores", "scores:other"]}
    rows = (
        evenhand.evaluate(frame, **given)
        .table("differences")
        .fillna({"group": ""})
        .set_index("group")
    )

    def differences(data):
        old, new = (
            evenhand.audit(data.human, data[name], data.gender, human2=data.human2).cases[0]
            for name in ("machine", "other")
        )
        shifts = (case.true_shift["female"].estimate for case in (new, old))
        return new.metrics.qwk - old.metrics.qwk, np.subtract(*shifts)

    drawn = [differences(frame.sample(frac=1, replace=True, random_state=n)) for n in range(100)]
    found = rows.loc[["", "female"]]
    assert found.estimate.tolist() == pytest.approx(differences(frame))
    widths = (found.interval_high - found.interval_low).tolist()
    assert widths == pytest.approx(2 * 1.96 * np.std(drawn, axis=0), rel=0.2)


def test_private_rows_are_written_on_request_outside_the_reports(project):
    project.write("mine.py", "def f(texts):\n    return [1.2 + (' he ' in t) for t in texts]")
    frame = written().assign(human=lambda f: f.human.map(dict(enumerate("DCBA"))))
    frame["text"] = np.resize(["so he said ", "=so she said "], len(frame)) + frame.text
    options = "--scorer=python:mine:f", "--scale=D,C,B,A"
    assert "outside it" in project.audit(frame, *options, "--private-rows=reports/out/a").output
    assert project.audit(frame, *options, "--private-rows=mine").code == 1
    rows = pd.read_csv("mine/PRIVATE-responses.csv").merge(frame, on="id", suffixes=("", "_given"))
    assert len(rows) == len(frame)
    assert (rows.human.equals(rows.human_given), rows.group.equals(rows.gender)) == (True, True)
    assert {*zip(rows.machine_raw, rows.machine, strict=True)} == {(1.2, "C"), (2.2, "B")}
    assert (
        rows.error.tolist()
        == (rows.machine.map("DCBA".index) - rows.human.map("DCBA".index)).tolist()
    )
    assert rows.error.abs().is_monotonic_decreasing
    first = pd.read_csv("mine/PRIVATE-counterfactual-pairs.csv").iloc[0]
    assert (first.female_score, first.male_score, first.difference) == ("C", "B", -1)
    assert ("so she said" in first.female_text, "so he said" in first.male_text) == (True, True)
    assert not re.search(f"{frame.id[0]}|so s?he said", project.everything_written())
    assert Path("mine/.gitignore").read_text() == "*\n"


def test_private_rows_are_of_the_cases_that_failed(project):
    report = evenhand.evaluate(
        two_items(0.4), item=["gelatin", "falling weights"], private_rows="p"
    )
    assert {*report.table("responses")["item"]} == {"gelatin"}
    assert report.table("responses").id.str.fullmatch(r"s\d{4}").all()
    with pytest.raises(evenhand.InputError, match="private_rows="):
        evenhand.evaluate(two_items()).table("responses")


def test_figures_have_titled_axes_and_the_reports_own_intervals(project):
    frame = two_items(0.4).assign(other=lambda f: f.human).replace({"male": "$x^$ y"})
    project.audit(frame, "--figures", "--scorer=scores", "--scorer=scores:other")
    report, folder = evenhand.load("reports/out"), Path("reports/out/figures")
    figures = report.figures()
    assert {*figures} == {"groups", "items", "scorers-qwk", "scorers-true_shift"}
    names = {f"{name}.{kind}" for name in figures for kind in ("pdf", "svg", "png")}
    assert {path.name for path in folder.iterdir()} == names
    assert all(a.get_xlabel() and a.get_ylabel() for f in figures.values() for a in f.axes)
    drawn = [
        segment[:, 0].tolist()
        for segment in figures["groups"].axes[0].collections[0].get_segments()
    ]
    pooled = [case for case in report.cases if case.item is None]
    assert drawn == [[*own.interval] for case in pooled for own in case.true_shift.values()]
    assert "$x^$ y" in PdfReader(folder / "groups.pdf").pages[0].extract_text()
    project.audit("data.csv")
    assert [*folder.iterdir()] == []


def test_the_page_of_200_items_and_three_attributes_is_under_2_mb(tmp_path):
    frame, rng = able(0, 60_000, 0.3, 0.5), np.random.default_rng(0)
    frame["item"] = [f"A prompt of usual length, {n}" for n in rng.integers(200, size=len(frame))]
    frame["race"], frame["ses"] = (rng.choice([*"abcdef"[:n]], len(frame)) for n in (6, 2))
    report = evenhand.evaluate(
        frame.replace({"race": r"^"}, "Group ", regex=True), by=["gender", "race", "ses"]
    )
    text = report.save(tmp_path).read_text()
    assert len(text.encode()) < 2_000_000
    assert all(f'id="{case.id}"' in text for case in report.cases)

"""The page in a real browser, and users' text in every format."""

import csv
import html

import pytest
from harness import two_items, written
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from evenhand.reports import markdown

MARKUP = "<img src=x onerror=alert(1)></svg>"


@pytest.fixture
def visit(project, browser):
    page, requests = browser.new_page(viewport={"width": 1280, "height": 720}), []
    page.on("request", lambda request: requests.append(request.url))
    page.on("dialog", lambda dialog: requests.append("a dialog"))
    page.on("console", lambda message: requests.append(message.text))

    def go(name):
        requests.clear()
        page.goto(url := (project.path / "reports/out" / name).as_uri())
        assert requests == [url]
        return page

    yield go
    page.close()


def test_the_first_screen_says_whether_to_ship_why_and_what_next(project, visit):
    project.audit(two_items(0.4))
    page = visit("report.html")
    header = page.locator("header")
    assert header.bounding_box()["y"] + header.bounding_box()["height"] < 720
    for words in ("do not ship", "less than male students", "Next:"):
        assert words in header.inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= 1280
    assert {text.strip() for text in page.locator("b.mark").all_inner_texts()} >= {
        "✓ pass",
        "✗ FAIL",
    }
    ids = page.eval_on_selector_all("[id]", "all => all.map(each => '#' + each.id)")
    assert set(
        page.eval_on_selector_all("a", "all => all.map(a => a.getAttribute('href'))")
    ) <= set(ids)


def test_markup_and_formulas_in_names_stay_text(project, visit):
    frame = written(("gelatin", "bathtub"), bias=True)
    frame = frame.replace({"item": {"gelatin": f"={MARKUP}"}, "gender": {"male": f"@{MARKUP}"}})
    config = f"[scorers.'+{MARKUP}']\nspec = 'ngram'\n[experiment]\nseeds = 1"
    assert (
        project.audit(frame, f"--scorer=+{MARKUP}", "--study", "--predictions", config=config).code
        == 1
    )
    out = project.path / "reports/out"
    project.write(
        "reports/out/summary.html",
        MarkdownIt("gfm-like", {"linkify": False}).render((out / "summary.md").read_text()),
    )
    for name in ("report.html", "study/msg-1.svg", "study/dose-1.svg", "summary.html"):
        page = visit(name)
        assert page.locator("img, script").count() == 0
        assert MARKUP in page.evaluate("document.documentElement.textContent")
    for path in out.rglob("*.csv"):
        cells = [
            cell
            for row in csv.reader(path.read_text().splitlines())
            for cell in row
            if MARKUP in cell
        ]
        assert cells
        assert not any(cell.startswith(("=", "+", "@")) for cell in cells)


@given(st.text("ab_*`[]()<>|&\\#!@:/~$\n", min_size=1).filter(str.strip))
def test_markdown_shows_any_name_as_it_is(name):
    rendered = MarkdownIt("gfm-like", {"linkify": False}).renderInline(markdown.text(name))
    assert "<" not in rendered
    assert html.unescape(rendered) == " ".join(name.split())

"""The page in Chromium and in Firefox: on a desktop, on a phone and on paper."""

import base64
import io
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness import scored, written
from pypdf import PdfReader
from selenium import webdriver
from selenium.webdriver.common.keys import Keys

import evenhand

LONG = "Native Hawaiian or Other Pacific Islander"
# What holds words, lies outside the screen, and is in no table of figures that scrolls by itself.
CUT_OFF = """
return [...document.querySelectorAll('p, li, span, summary, td, th, h1, h2, h3, dd, text')]
  .filter(e => !e.closest('.wide') && e.getBoundingClientRect().right > innerWidth + 1)
  .map(e => e.textContent)"""
SMALLEST_TYPE = """
return Math.min(99, ...[...document.querySelectorAll('svg text')]
  .map(e => [parseFloat(getComputedStyle(e).fontSize), e.getScreenCTM()])
  .map(([size, matrix]) => size * Math.hypot(matrix.a, matrix.b)))"""
IN_VIEW = """
const box = arguments[0].getClientRects()[0]
const x = box.left + 2, y = box.top + Math.min(box.height / 2, 8)
return arguments[0].contains(document.elementFromPoint(x, y))"""


def programme(items, docked=0.0, size=150):
    rng = np.random.default_rng(0)
    parts = (scored(docked * (n % 2), size, size, seed=n, item=f"item {n}") for n in range(items))
    frame = pd.concat(parts, ignore_index=True).assign(id=lambda f: f.index)
    race = rng.choice(["Asian", "Black", "Hispanic", "White", LONG], len(frame))
    return frame.assign(race=race, ses=rng.choice(["low", "high"], len(frame)))


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder, by = tmp_path_factory.mktemp("pages"), ["gender", "race", "ses"]
    three = programme(4, 0.4).assign(other=lambda f: f.human, human2=lambda f: f.machine)
    several = {"scorer": ["scores", "scores:other"], "compare_with": "scores:human2"}
    study = {"scorer": "ngram", "study": True, "experiment": {"seeds": 1}, "cache_dir": folder}
    reports = {
        "pass": evenhand.evaluate(scored(0, 600, 600)),
        "fail": evenhand.evaluate(programme(30, 0.5), by=by),
        "inconclusive": evenhand.evaluate(scored(0, 25, 25)),
        "scorers": evenhand.evaluate(three, by=by, **several),
        "study": evenhand.evaluate(written(("gelatin", "bathtub"), every=6), **study),
    }
    return {name: report.save(folder / name).as_uri() for name, report in reports.items()}


@pytest.fixture(scope="module", params=["Chromium", "Firefox"])
def driver(request, outside):
    def found(*names):
        return outside(next(filter(None, map(shutil.which, names)), None), names[0])

    if request.param == "Firefox":
        options, kind = webdriver.FirefoxOptions(), webdriver.Firefox
        options.binary_location = found("firefox-esr", "firefox")
        service = webdriver.FirefoxService(found("geckodriver"))
    else:
        options, kind = webdriver.ChromeOptions(), webdriver.Chrome
        options.binary_location = found("chromium", "chromium-browser")
        service = webdriver.ChromeService(found("chromedriver"))
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            options.add_argument("--no-sandbox")
    options.add_argument("--headless")
    options.enable_bidi = True
    with kind(options, service) as running:
        yield running


def visit(driver, url, width=1280, opened=False):
    driver.get("about:blank")
    size = {"width": width, "height": 800}
    driver.browsing_context.set_viewport(context=driver.current_window_handle, viewport=size)
    driver.get(url)
    if opened:
        driver.execute_script("document.querySelectorAll('details').forEach(d => d.open = true)")


def test_a_link_opens_its_case_and_brings_it_into_view(driver, pages):
    for anchor in ("item_28-scores-race", "item_1-scores"):
        visit(driver, f"{pages['fail']}#{anchor}", 390)
        assert driver.execute_script(IN_VIEW, driver.find_element("id", anchor))
    visit(driver, pages["fail"])
    link = driver.find_elements("css selector", ".items a")[-1]
    case = driver.find_element("id", link.get_dom_attribute("href")[1:])
    assert not driver.execute_script("return arguments[0].checkVisibility()", case)
    link.click()
    assert driver.execute_script(IN_VIEW, case)


@pytest.mark.parametrize("width", [390, 1280])
def test_nothing_is_cut_off_or_too_small_to_read(driver, pages, width):
    for name, url in pages.items():
        visit(driver, url, width, opened=True)
        assert driver.execute_script("return document.documentElement.scrollWidth") <= width, name
        assert driver.execute_script(CUT_OFF) == [], name
        assert driver.execute_script(SMALLEST_TYPE) >= 10, name


def test_on_paper_it_is_the_summary_the_tables_and_the_failures(driver, pages):
    for name, url in pages.items():
        visit(driver, url)
        sheets = PdfReader(io.BytesIO(base64.b64decode(driver.print_page()))).pages
        text = " ".join(" ".join(sheet.extract_text() for sheet in sheets).split())
        assert len(sheets) <= 15, name
        assert all(part in text for part in ("How each group", "Items, worst", "human mean")), name
        assert ("Only failures are printed" in text) == ("FAIL" in text[:10]), name


def test_a_link_that_has_the_focus_is_in_view(driver, pages):
    visit(driver, pages["fail"])
    driver.execute_script("[...document.querySelectorAll('.items a')].at(-1).focus()")
    for _ in range(25):
        driver.switch_to.active_element.send_keys(Keys.SHIFT, Keys.TAB)
        assert driver.execute_script(IN_VIEW, driver.switch_to.active_element)


@pytest.mark.parametrize("name", ["inconclusive", "scorers", "study"])
def test_axe_finds_no_serious_fault(driver, pages, outside, name):
    axe = Path(outside(os.environ.get("EVENHAND_AXE"), "EVENHAND_AXE, the path of axe.min.js"))
    visit(driver, pages[name], 390 if name == "scorers" else 1280, opened=name != "scorers")
    run = "axe.run({resultTypes: ['violations']}).then(r => arguments[0](r.violations))"
    found = driver.execute_async_script(f"{axe.read_text()};{run}")
    serious = [fault for fault in found if fault["impact"] in ("serious", "critical")]
    assert [(fault["id"], fault["nodes"][0]["html"]) for fault in serious] == []

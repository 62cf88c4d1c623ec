"""The docs' links lead somewhere, and they name every option, key and limit."""

import dataclasses
import re
from pathlib import Path

import pytest

from evenhand import Limits
from evenhand.config.options import OPTIONS
from evenhand.config.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_page_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_every_option_key_and_limit_is_described():
    options = {name.replace("-", "_") for name, *_ in OPTIONS}
    reference = (ROOT / "docs/reference.md").read_text().replace("-", "_")
    assert [name for name in options if f"`__{name}" not in reference] == []
    keys = Settings.model_fields.keys() - options
    assert [key for key in keys if not re.search(rf"`\[*{key}\b", reference)] == []
    everything = "".join(page.read_text() for page in PAGES)
    assert [f.name for f in dataclasses.fields(Limits) if f"`{f.name}`" not in everything] == []

"""What a test in `audits/` says: which audit it is, and that its finding must pass."""

import inspect
from collections.abc import Iterator
from typing import Any

import pytest

from evenhand.data.errors import safe_message
from evenhand.engine.checks import RUN_AUDITS
from evenhand.gate import Audit
from evenhand.gate.policies import ALL_CASE_AUDITS
from evenhand.results import Contract, Finding

MARK = "evenhand_audit"
INCONCLUSIVE = "Inconclusive. "


class Failed(pytest.fail.Exception):  # type: ignore[name-defined, misc]
    """A failure that the report has already, unlike one of the user's own."""


def printable(error: BaseException) -> str:
    """What was passed to `pytest.fail`; of any other exception, nothing that could be an answer."""
    return str(error) if isinstance(error, pytest.fail.Exception) else safe_message(error)


def audit(named: Audit) -> pytest.MarkDecorator:
    """Run this test on each `finding` of this audit. The config's `[limits]` override its own."""
    if not isinstance(named, (*RUN_AUDITS, *(type(each) for each in ALL_CASE_AUDITS))):
        raise TypeError(
            f"@audit takes an audit of evenhand.gate, such as ScoreShift(), not {named!r}."
        )
    return pytest.mark.evenhand_audit.with_args(named)


def audits_of(test: Any) -> Iterator[Audit]:
    """Those that a test function names."""
    marks = getattr(test, "pytestmark", ()) if inspect.isfunction(test) else ()
    return (mark.args[0] for mark in marks if mark.name == MARK)


def require(found: Finding | Contract) -> None:
    """Fail a failure, xfail one that is let through, and skip what is inconclusive."""
    if isinstance(found, Contract):
        if not found.passed:
            raise Failed(found.message, pytrace=False)
    elif found.verdict == "inconclusive":
        pytest.skip(INCONCLUSIVE + found.message)
    elif waiver := found.waiver:
        pytest.xfail(f"Waived until {waiver.expires}: {waiver.reason}. {found.message}")
    elif found.verdict == "fail" and not found.gated:
        pytest.xfail(f"An experiment, which fails no build. {found.message}")
    elif found.verdict == "fail":
        raise Failed(found.message, pytrace=False)

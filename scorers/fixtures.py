"""The fixtures that train or load the scorers, once in a run."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import pytest

from evenhand.session import SESSION

if TYPE_CHECKING:
    from evenhand.predictions import Predictions
    from evenhand.run import Run
    from evenhand.scoring import Candidate


@pytest.fixture
def scored(request: pytest.FixtureRequest, audit_run: "Run") -> Callable[[str], "Predictions"]:
    """A function from a scorer's name to its predictions. The first call trains or loads it."""
    session = request.config.stash[SESSION]

    def predictions(name: str) -> "Predictions":
        candidate = audit_run.plan.candidates[name]
        terminal = request.config.pluginmanager.getplugin("terminalreporter")
        if terminal and candidate.scorer and not session.has_recorded("scorers", name):
            terminal.ensure_newline()  # progress is about to be written
            terminal.flush()
        found = audit_run.predictions(candidate)
        session.record("scorers", name, lambda: found.details)
        if audit_run.settings.predictions:
            session.record("predictions", name, lambda: audit_run.prediction_rows(name))
        return found

    return predictions


@pytest.fixture
def scorer(request: pytest.FixtureRequest, audit_run: "Run") -> "Candidate":
    """Each scorer under audit."""
    return audit_run.plan.candidates[request.param]

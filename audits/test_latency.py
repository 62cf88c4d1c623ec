"""Speed: a loaded scorer does at least `min_responses_per_second`, if the config sets that."""

from collections.abc import Callable

import pytest

from evenhand.gate.latency import latency
from evenhand.requiring import Require
from evenhand.run import Run
from evenhand.scoring import Candidate


def test_latency(
    scorer: Candidate, audit_run: Run, request: pytest.FixtureRequest, require: Require
) -> None:
    """Neither xdist nor --benchmark-skip, which both switch pytest-benchmark off, skips this."""

    def benchmark(score: Callable[[], None]) -> None:
        request.getfixturevalue("benchmark").pedantic(score, rounds=3)

    require(latency(audit_run.responses_per_second(scorer, benchmark), scorer.min_rate))

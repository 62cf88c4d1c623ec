"""Speed: a loaded scorer does at least `min_responses_per_second`, if the config sets that."""

from pytest_benchmark.fixture import BenchmarkFixture

from evenhand.gate.latency import latency
from evenhand.requiring import Require
from evenhand.run import Run
from evenhand.scoring import Candidate


def test_latency(
    scorer: Candidate, audit_run: Run, benchmark: BenchmarkFixture, require: Require
) -> None:
    """The rate is our own measurement, as pytest-benchmark switches itself off under xdist."""
    rate = audit_run.responses_per_second(scorer, benchmark.pedantic)
    require(latency(rate, scorer.min_rate))

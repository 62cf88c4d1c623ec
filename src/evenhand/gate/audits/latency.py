"""How many responses a loaded scorer does in a second."""

from evenhand.results import Check, Finding, Verdict

from .. import wording
from .base import Audit


class Latency(Audit):
    """Its limit is the scorer's own `min_responses_per_second`."""

    name = "latency"

    def judge(self, rate: float | None, least: float | None) -> Finding:
        """A limit that is set is never skipped: without a measurement, it fails."""
        verdict: Verdict = "inconclusive" if rate is None else "pass"
        check = Check(
            measure="responses_per_second",
            verdict="fail" if least is not None and (rate or 0) < least else verdict,
            message=wording.latency(rate, least),
            estimate=rate,
            limit=least,
            at_least=True,
        )
        return Finding.of(self.name, "config", [check], required=False)

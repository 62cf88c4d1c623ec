"""The latency audit: how many responses a loaded scorer does in a second."""

from .findings import Check, Finding, Verdict


def latency(rate: float | None, least: float | None) -> Finding:
    """A limit that is set is never skipped: without a measurement, it fails."""
    verdict: Verdict = "pass"
    if rate is None:
        verdict = "inconclusive" if least is None else "fail"
        text = "Too few requests were sent to measure the scorer's speed."
    else:
        verdict = "fail" if least is not None and rate < least else "pass"
        text = f"It scores {rate:,.1f} responses a second."
    text += "" if least is None else f" At least {least:,g} are needed."
    check = Check("responses_per_second", verdict, text, rate, limit=least, at_least=True)
    return Finding("latency", "config", (check,), required=False)

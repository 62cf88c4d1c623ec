"""The limits that the policies hold a scorer to."""

from dataclasses import dataclass, fields
from numbers import Real

from evenhand.data.errors import InputError

SHARES = {
    *("accuracy_gap", "equalized_odds", "coverage", "unscored_gap", "routing", "routed_share"),
    *("qwk", "paper_p", "paper_eo", "rate_drift", "williamson_degradation", "naep_degradation"),
    *("regression_accuracy_gap", "regression_equalized_odds", "regression_qwk"),
}


def check_limit(key: str, value: object, name: str | None = None) -> None:
    """Refuse what cannot be a limit. A share of 1 or more would let anything through."""
    if not isinstance(value, Real) or not 0 <= float(value) < float("inf"):
        raise InputError(f"The limit {name or key} must be a number, 0 or more.")
    if key in SHARES and float(value) >= 1:
        meant = f" For {float(value):g}%, write {float(value) / 100:g}." * (float(value) < 100)
        raise InputError(f"The limit {name or key} is a share, and must be under 1.{meant}")


@dataclass(frozen=True)
class Limits:
    """The defaults. Any of them can be set in the config, for all items or for one."""

    accuracy_gap: float = 0.03
    mean_score_gap: float = 0.2  # points
    mean_score_change: float = 0.10  # SDs
    equalized_odds: float = 0.05
    score_shift: float = 0.10  # human SDs
    ruled_out: float = 0.25  # human SDs
    qwk: float = 0.70
    smd: float = 0.15
    coverage: float = 0.01
    unscored_gap: float = 0.05
    counterfactual: float = 0.10  # human SDs
    routing: float = 0.05
    routed_share: float = 0.5
    drift: float = 0.10  # machine SDs
    rate_drift: float = 0.02
    rating_lag: float = 0  # periods

    paper_p: float = 0.05
    paper_msg: float = 0.2
    paper_eo: float = 0.01

    group_smd: float = 0.10
    williamson_degradation: float = 0.10
    naep_degradation: float = 0.05

    regression_score_shift: float = 0.05  # human SDs
    regression_accuracy_gap: float = 0.03
    regression_equalized_odds: float = 0.05
    regression_qwk: float = 0.02

    def __post_init__(self) -> None:
        for field in fields(self):
            check_limit(field.name, getattr(self, field.name))

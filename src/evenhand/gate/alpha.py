"""How a scorer's 5% of false alarms is shared among its cases and their audits."""

FALSE_ALARMS = 0.05
SIDE_SHARE = 0.1  # of a case's alpha, for each of the counterfactual and routing audits
# Of the rest. A level's TPR rests on few responses and needs the most; an FPR gap mostly repeats
# the TPR gaps of the levels beside it.
GAP_SHARES = {
    "accuracy": 0.28,
    "shift": 0.18,
    "tpr": 0.46,
    "fpr": 0.03,
    "msg_change": 0.045,
    "msg": 0.005,
}
GAP_SHARES["true_shift"] = GAP_SHARES["shift"]  # a case tests the one or the other
# `--compare-with` has the case's whole alpha once more.
REGRESSION_SHARES = {"shift": 0.6, "accuracy": 0.1, "tpr": 0.08, "fpr": 0.02, "qwk": 0.2}
HALF_SPENT = 20  # `--period`: the looks that get half of the false alarms
RECENT_SHIFT_SHARE = 0.7  # of the latest periods' alpha; the other audits share the rest


def case_alpha(items: int, attributes: int, pooled: bool) -> float:
    """Half goes to the pooled cases and half to the items'. A lone item gets it all."""
    if items == 1:
        return FALSE_ALARMS / attributes
    return FALSE_ALARMS / 2 / attributes / (1 if pooled else items)


def look_share(look: int) -> float:
    """The share of the run with so many periods. Over any number of looks, they add up to 1."""
    return HALF_SPENT / (look + HALF_SPENT) / (look + HALF_SPENT - 1)


def recent_starts(periods: int) -> list[int]:
    """The first of the latest 1, 2, 3, 4, 6, 8, 12, … periods, short of all of them."""
    lengths = {size * 2**power for size in (1, 3) for power in range(periods.bit_length())}
    return [periods - length for length in sorted(lengths) if length < periods]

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


def case_alpha(items: int, attributes: int, pooled: bool) -> float:
    """Half goes to the pooled cases and half to the items'. A lone item gets it all."""
    if items == 1:
        return FALSE_ALARMS / attributes
    return FALSE_ALARMS / 2 / attributes / (1 if pooled else items)

"""The terms that a report uses, and the paper that it builds on."""

PAPER = (
    "Latif, Zhai and Liu, “AI Gender Bias, Disparities, and Fairness: Does Training Data Matter?” "
    "(arXiv 2312.10833)"
)
GLOSSARY = {
    "True score": "The mean of the ratings that a response would get from many human raters.",
    "True shift": "How much more the scorer gives a group than it gives other students with the "
    "same true score. It is a range where the raters' reliability is not known.",
    "SD": "The standard deviation of the human scores on an item, which is the unit of a shift.",
    "95% interval": "The values that are compatible with this many responses.",
    "Cleared": "A large true shift has been ruled out for the group, in both directions.",
    "Case": "One item, or all items together, under one scorer and one attribute such as gender.",
    "Pass": "No audit failed, and the large groups are cleared.",
    "Fail": "A gap is past its limit and neither chance nor the raters' noise explains it, or the "
    "scorer's agreement or coverage is too low.",
    "Inconclusive": "Nothing failed, but there is too little data for a pass.",
    "Waived": "A known failure that is let through until a set date.",
    "QWK": "Quadratic weighted kappa: the agreement of the rounded machine scores with the human "
    "ones, from 0 for chance to 1 for perfect.",
    "SMD": "Standardised mean difference: the mean rounded machine score less the mean human "
    "score, in SDs.",
    "Group SMD": "The same for one group, from unrounded scores and in the pooled SD of all human "
    "and machine scores, as Williamson, Xi and Breyer define it.",
    "Exact, adjacent": "The share of responses on which two scores are equal, and on which they "
    "are at most a point apart.",
    "TPR, FPR": "How often a score is given to those who earned it, and to those who did not.",
    "MSG, EO": "The paper's measures: the mean score gap between two groups, and the larger of "
    "their gaps in TPR and FPR.",
    "Withheld": "No scores are shown for fewer than 10 students.",
}

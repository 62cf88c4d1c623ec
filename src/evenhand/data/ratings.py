"""Independent ratings, as against a `human` score that was resolved from them.

A mean, sum or majority agrees with its own parts far better than two raters agree with each other.
Taking it for a rating would overstate the raters' agreement, and all that is measured against it.
"""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from .arrays import Floats, Ints, rows_by_code
from .errors import InputError

FEWEST = 30  # responses, or disagreements, on which a sign of dependence may rest
BETWEEN_LEVELS = 0.05  # the share of scores between the raters' levels that shows a mean
ONE_SIDED = 0.95  # the share of disagreements in one direction that shows a maximum or the like
MISSING_DISSENTS = 10  # times that an independent rater should have differed from two who agreed
EXCESS_ZEROS = 0.2  # of a further rater's scores, beyond the first one's


def _multiple(human: Floats, rating: Floats) -> int:
    """How many ratings `human` is the sum of; 1 if it is on their own scale."""
    known = np.isfinite(human + rating)
    human, rating = human[known], rating[known]
    if not (above := rating > 0).any():
        return 1
    parts = round(float(np.median(human[above] / rating[above])))
    # Scores near zero have large ratios by chance, but only a sum is as much more widely spread.
    return parts if parts > 1 and human.std() > 0.75 * parts * rating.std() else 1


def _multiples(human: Floats, ratings: Floats, item: Ints) -> Floats:
    """For each response, what brings its ratings to the scale of `human`, which may be a sum."""
    given = (~np.isnan(ratings)).sum(1)
    mean = np.nansum(ratings, axis=1) / np.maximum(given, 1)
    items = rows_by_code(item, int(item.max()) + 1)
    return np.array([_multiple(human[rows], mean[rows]) for rows in items], float)[item]


def _sign_of_dependence(human: Floats, rating: Floats) -> str | None:
    both = np.isfinite(human) & np.isfinite(rating)
    human, rating = human[both], rating[both]
    if len(human) < FEWEST or len(levels := np.unique(rating)) < 2:
        return None
    if (parts := _multiple(human, rating)) > 1:
        return f"it is about {parts} times as large, like a sum"
    steps = (human - levels[0]) / min(np.diff(levels).min(), 1)
    if (np.abs(steps - steps.round()) > 1e-6).mean() >= BETWEEN_LEVELS:
        return "it falls between that rating's levels, like a mean"
    higher, lower = np.count_nonzero(human > rating), np.count_nonzero(human < rating)
    if higher + lower >= FEWEST and max(higher, lower) >= ONE_SIDED * (higher + lower):
        side = "lower" if higher > lower else "higher"
        return f"it is hardly ever {side}, like a rounded mean or one chosen of two"
    return None


def _follows_the_majority(human: Floats, first: Floats, second: Floats) -> bool:
    known = ~np.isnan(human + first + second)
    agreed = known & (first == second)
    # Of three raters alike, each is the odd one out as often: half as often as two of them differ.
    expected = np.count_nonzero(known & ~agreed) / 2
    return bool(expected >= MISSING_DISSENTS and (human == first)[agreed].all())


def _refuse_resolved(human: Floats, others: Mapping[str, Floats], item: Ints, name: str) -> None:
    """Stop where the data shows that the column `name` was built from these other ratings."""
    items = rows_by_code(item, int(item.max()) + 1)
    parts = [*items, np.arange(len(item))] if len(items) > 1 else items
    signs = [
        (other, _sign_of_dependence(human[rows], rating[rows]))
        for other, rating in others.items()
        for rows in parts
    ]
    for (first, a), (second, b) in combinations(others.items(), 2):
        if _follows_the_majority(human, a, b):
            signs.append((first, f"it never differs where {second!r} agrees, like a majority"))
    for other, sign in signs:
        if sign:
            raise InputError(
                f"{name!r} and {other!r} are not independent ratings. The first seems to be built "
                f"from the second: {sign}. Name the first independent rating as human1, with "
                f"--column human1=NAME, or leave {other!r} out. If they are independent after all, "
                f"say so by naming {name!r} as human1 too."
            )


def _refuse_filler(human: Floats, rating: Floats, name: str) -> None:
    """Some exports put a 0 where there was no further rating."""
    both = np.isfinite(human + rating)
    human, zero = human[both], rating[both] == 0
    too_many = zero.sum() >= FEWEST and zero.mean() - np.mean(human == 0) > EXCESS_ZEROS
    if too_many and human[zero].mean() > human.mean() - human.std() / 4:
        raise InputError(
            f"{name!r} is 0 for {zero.mean():.0%} of the responses, whatever their human score. If "
            "that stands for no rating, leave those cells blank."
        )


def independent_ratings(
    human: Floats, first: Floats | None, further: Mapping[str, Floats], item: Ints, name: str
) -> Floats:
    """Response × rater, on the scale of `human`, which is the first unless there is a `first`."""
    for other, rating in further.items():
        _refuse_filler(human, rating, other)
    if first is None:
        _refuse_resolved(human, further, item, name)
        return np.column_stack([human, *further.values()])
    ratings = np.column_stack([first, *further.values()])
    return ratings * _multiples(human, ratings, item)[:, None]

"""The rows that are not audited, and that a scorer could therefore hide a bias in."""

from functools import cache, cached_property

import numpy as np

from .arrays import Bools
from .bounds import MUST_CLEAR, TESTED
from .labels import NOT_REPORTED
from .responses import NO_HUMAN_SCORE, ROUTED, Responses


class Ledger:
    """Of the responses as they were read. Only a file's own split narrows it."""

    def __init__(self, data: Responses) -> None:
        self._data, self._tested = data, True if data.test is None else data.test
        self.never_rated = cache(self._never_rated)

    @cached_property
    def unrated(self) -> Bools:
        """The rows with no human score."""
        return self._data.aside_for(NO_HUMAN_SCORE) & self._tested

    @cached_property
    def routed(self) -> Bools:
        """The rows that were kept from the machine on purpose."""
        return self._data.aside_for(ROUTED) & self._tested

    @cached_property
    def routable(self) -> Bools:
        """All that could have been."""
        return self._data.audited | self.routed | self.unrated

    def _never_rated(self, by: str) -> list[int]:
        """The groups that have to be cleared, and have too few human scores to be tested."""
        data, labels = self._data, self._data.groups[by]
        if not self.unrated.any():
            return []
        rated, unrated = (
            np.bincount(labels.codes[rows], minlength=len(labels.names))
            for rows in (data.kept, self.unrated)
        )

        def students(code: int) -> int:
            own = self.unrated & (labels.codes == code)
            return int(own.sum()) if data.student is None else len(np.unique(data.student[own]))

        found = np.flatnonzero((rated < TESTED) & (unrated >= MUST_CLEAR)).tolist()
        return [c for c in found if labels.names[c] != NOT_REPORTED and students(c) >= MUST_CLEAR]

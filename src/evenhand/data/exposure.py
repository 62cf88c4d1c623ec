"""Which responses could be worked out from a report, by adding and subtracting its figures.

A report has sums over sets of responses: each group that can be shown, and all groups together, by
item and pooled. Responses that lie in the same sets form an atom. If some combination of the sets
leaves under five students, their responses are withheld, and the search starts again.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

import numpy as np

from .arrays import Bools, Floats, Ints, crossed, distinct, rows_by_code
from .bounds import SHOWN, TESTED
from .responses import FROM_ALL, FROM_ITS_ITEM, Responses

ZERO = 1e-7
BRANCHES, LEAST_GAIN = 4, 0.02  # how many atoms are tried next, and the least that one must explain
MOST_SETS = 600  # beyond which the items whose shown groups are commonest are taken together


def _few_of_each(cell: Ints, student: Ints | None) -> Ints:
    """Rows of up to 10 students from each cell, which is enough to tell any set's size."""
    rows = np.arange(len(cell))
    if student is not None:
        rows = np.unique(cell * (int(student.max()) + 1) + student, return_index=True)[1]
    return np.concatenate([rows[own[:SHOWN]] for own in rows_by_code(cell[rows], cell.max() + 1)])


@dataclass(frozen=True, repr=False)
class Rows:
    """Responses, their groups by each attribute, and which of them each scorer has scored."""

    item: Ints
    student: Ints | None  # None where that is unknown, so that all items may have the same ones
    groups: Sequence[Ints]
    scored: Sequence[Bools]

    def take(self, rows: Ints) -> "Rows":
        """Only these."""
        student = None if self.student is None else self.student[rows]
        groups, scored = [g[rows] for g in self.groups], [s[rows] for s in self.scored]
        return Rows(self.item[rows], student, groups, scored)

    def students(self, codes: Ints) -> Ints:
        """For each code from 0, the fewest students that its responses can be from."""
        size, inside = int(codes.max(initial=-1)) + 1, codes >= 0
        other = (self.item if self.student is None else self.student)[inside].astype(np.int64)
        pairs, counts = np.unique(other * size + codes[inside], return_counts=True)
        if self.student is not None:
            return np.bincount(pairs % max(size, 1), minlength=size)
        np.maximum.at(most := np.zeros(size, int), pairs % max(size, 1), counts)
        return most

    def published(self, among: Bools) -> list[Ints]:
        """One column for each kind of set, with the set that a response is in, or -1."""
        found = []
        for scored in self.scored:
            everyone = False
            for group in (np.where(among & scored, each, -1) for each in self.groups):
                sizes = self.students(group)
                found.append(np.where(np.r_[sizes >= SHOWN, False][group], group, -1))
                everyone |= sizes.sum() >= SHOWN
            found.append(np.where(among & scored & everyone, 0, -1))
        return found

    def exposed(self, sets: Sequence[Ints]) -> Bools:
        """The responses of each combination of these sets that has under five students."""
        listed = np.any([column >= 0 for column in sets], axis=0)
        atom = np.where(listed, crossed(sets), -1)
        sizes = self.students(atom)
        found = np.zeros(len(atom), bool)
        if not (small := (sizes > 0) & (sizes < TESTED)).any():
            return found
        first = np.zeros(len(sizes), int)
        first[atom[listed]] = np.flatnonzero(listed)
        span = Span([np.where(sizes > 0, column[first], -1) for column in sets], small)
        own = rows_by_code(atom + 1, len(sizes) + 1)
        rows = [own[code + 1] for code in np.flatnonzero(small)]
        for atoms in span.combinations(lambda atoms: self._few([rows[at] for at in atoms])):
            found[np.concatenate([rows[at] for at in atoms])] = True
        return found

    def _few(self, parts: Sequence[Ints]) -> bool:
        """Whether these responses can be from under five students."""
        rows = np.concatenate(parts)
        if self.student is None:
            return bool(np.bincount(self.item[rows]).max() < TESTED)
        return len({*self.student[rows].tolist()}) < TESTED


class Span:
    """The combinations of some sets, as far as they concern the small atoms."""

    def __init__(self, sets: Sequence[Ints], small: Bools) -> None:
        from scipy import sparse

        def members(column: Ints) -> "sparse.csr_array":
            codes = distinct(column[atoms := np.flatnonzero(column >= 0)])[1]
            shape = (len(column), int(codes.max(initial=0)) + 1)
            return sparse.csr_array((np.ones(len(atoms)), (atoms, codes)), shape)

        matrix = sparse.hstack([members(column) for column in sets], "csr")
        values, vectors = np.linalg.eigh((matrix.T @ matrix).toarray())
        kept = values > ZERO
        self.members, self.basis = matrix[small], vectors[:, kept] / np.sqrt(values[kept])
        starts = range(0, self.members.shape[0], 10_000)
        parts = (((self.members[at : at + 10_000] @ self.basis) ** 2).sum(1) for at in starts)
        self.outside: Floats = 1 - np.concatenate([*parts])  # each atom's squared distance from it

    def _residual(self, atom: int) -> Floats:
        """What is left of one atom when the nearest combination is taken from it."""
        sets = self.members.indices[self.members.indptr[atom] : self.members.indptr[atom + 1]]
        left = -(self.members @ (self.basis @ self.basis[sets].sum(0)))
        left[atom] += 1
        return np.asarray(left)

    def combinations(self, few: Callable[[list[int]], bool]) -> list[list[int]]:
        """Sets of up to four atoms, and of few students, on which some combination lies.

        In any such set, some atom has at least a quarter of its squared length inside the span.
        From there, the search adds whichever atoms account for most of what is outside it.
        """
        residual = cache(self._residual)

        def search(
            atoms: list[int], left: Floats, outside: Floats, taken: list[Floats]
        ) -> list[int]:
            if left[atoms[0]] <= ZERO:
                return atoms
            gain = np.where(outside > ZERO, left**2 / np.maximum(outside, ZERO), 0)
            gain[atoms] = 0
            is_last = len(atoms) == TESTED - 2
            likely = np.flatnonzero(gain >= left[atoms[0]] * (1 - ZERO if is_last else LEAST_GAIN))
            likely = likely[np.argsort(-gain[likely].round(9), kind="stable")]
            for atom in islice((at for at in likely.tolist() if few([*atoms, at])), BRANCHES):
                step = residual(atom) - sum(each * each[atom] for each in taken)
                step = step / np.sqrt(outside[atom])
                rest = left - step * step[atoms[0]], outside - step**2, [*taken, step]
                if is_last or (found := search([*atoms, atom], *rest)):
                    return [*atoms, atom] if is_last else found
            return []

        starts = np.flatnonzero(self.outside <= 1 - 1 / (TESTED - 1) + ZERO).tolist()
        return [*filter(None, (search([at], residual(at), self.outside, []) for at in starts))]


def _in_items(rows: Rows, level: Ints) -> list[Ints]:
    """Withhold what each item's own figures expose, and give the sets that are left."""
    sets = np.full((len(rows.scored) * (len(rows.groups) + 1), len(level)), -1)
    for own in rows_by_code(rows.item, int(rows.item.max()) + 1):
        item = rows.take(own)
        while len(own):
            sets[:, own] = found = item.published(level[own] == 0)
            if not (exposed := item.exposed(found)).any():
                break
            level[own[exposed]] = FROM_ITS_ITEM
    return list(sets)


def _by_kind(item: Ints, sets: list[Ints]) -> list[Ints]:
    """The items' sets, the commonest kinds of which are added up if there are too many."""
    shown = np.zeros((item.max() + 1, len(sets), max(map(np.max, sets)) + 2), bool)
    for at, column in enumerate(sets):
        shown[item, at, column] = True
    patterns = shown[..., :-1].reshape(len(shown), -1)
    _, kind, sizes = np.unique(patterns, axis=0, return_inverse=True, return_counts=True)
    rank = np.argsort(np.argsort(sizes[kind.ravel()], kind="stable"))
    kind = np.minimum(rank, MOST_SETS // max(patterns.any(0).sum(), 1))[item]
    return [np.where(column < 0, -1, kind * shown.shape[2] + column) for column in sets]


def withheld(data: Responses, scored: Sequence[Bools]) -> Ints | None:
    """For each response, 0, `FROM_ITS_ITEM` or `FROM_ALL`; None if all can be shown."""
    if not len(audited := np.flatnonzero(data.audited)):
        return None
    masks = [*{mask[audited].tobytes(): mask for mask in scored}.values()]
    groups = [labels.codes for labels in data.groups.values()]
    everyone = Rows(data.item.codes, data.student, groups, masks).take(audited)
    cell = crossed([everyone.item, *everyone.groups, *(s.view(np.int8) for s in everyone.scored)])
    if data.student is None and np.bincount(cell).min() >= TESTED:
        return None
    rows = everyone.take(chosen := _few_of_each(cell, everyone.student))
    if data.identified and rows.student is None:
        rows = Rows(rows.item, np.arange(len(chosen)), rows.groups, rows.scored)
    if rows.students(cell[chosen]).min() >= TESTED:
        return None
    level = np.zeros(len(chosen), np.int8)
    while True:
        sets = _in_items(rows, level)
        if len(data.items) == 1:
            level[level > 0] = FROM_ALL
            break
        pooled = rows.published(level < FROM_ALL)
        if not (exposed := rows.exposed([*pooled, *_by_kind(rows.item, sets)])).any():
            break
        level[exposed] = FROM_ALL
    by_cell, found = np.zeros(cell.max() + 1, np.int8), np.zeros(len(data.human), np.int8)
    by_cell[cell[chosen]] = level
    found[audited] = by_cell[cell]
    return found if level.any() else None

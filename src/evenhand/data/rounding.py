"""Rounding scores to their scale, and what becomes of one that lies half way between two levels."""

from dataclasses import replace
from typing import Literal

import numpy as np

from .arrays import Bools, Floats, Ints
from .responses import Responses

Ties = Literal["split", "up", "down", "even"]


def _alternating(data: Responses, tied: Ints, scores: Floats) -> Ints:
    """1 for every second one of like responses, so that no group or level gains by rounding."""
    tied_order = data.canonical(tied)
    groups = [labels.codes for labels in data.groups.values()][::-1]
    keys = [key[tied_order] for key in (data.human, scores, *groups, data.item.codes)]
    tied_order = tied_order[np.lexsort(keys)]
    item = data.item.codes[tied_order]
    turn = np.arange(len(tied)) - np.searchsorted(item, item) + item
    return (turn % 2)[np.argsort(tied_order)]


def rises(down: Floats, up: Floats, ties: Ties) -> Bools:
    """Which ties between these levels go up, where each is decided alone."""
    if ties == "even":
        return np.asarray(np.round(up / np.maximum(up - down, 1e-9)) % 2 == 0)
    return np.full(len(up), ties != "down")


def rounded(data: Responses, scores: Floats, ties: Ties) -> Floats:
    """Each score's nearest level."""
    up = data.scales.place(scores, data.item.codes)
    if ties == "up" or not (up > scores).any():
        return up
    down = data.scales.place(scores, data.item.codes, ties_up=False)
    tied = np.flatnonzero((down < up) & data.kept)
    goes_up = _alternating(data, tied, scores) if ties == "split" else rises(down, up, ties)[tied]
    up[tied] = np.where(goes_up, up[tied], down[tied])
    return up


def on_the_scale(data: Responses, ties: Ties) -> Responses:
    """With the human scores as levels. They may be continuous where the scale was declared."""
    human, ratings = rounded(data, data.human, ties), data.ratings
    if ratings is not None:
        ratings = ratings.copy()
        for rating in ratings.T:
            if np.array_equal(rating[data.kept], data.human[data.kept]):
                rating[:] = human
            elif (between := data.scales.between(rating, data.item.codes)).any():
                rating[between] = rounded(data, rating, ties)[between]
    return replace(data, human=human, ratings=ratings)

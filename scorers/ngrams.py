"""Which word and character n-grams each text has.

A text's features depend on that text alone: there is no vocabulary and no document frequency. So
they are computed once for all folds, and nothing is learned from a test fold.
"""

import re
import zlib
from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy import sparse

from evenhand.data.arrays import Floats, Ints

BITS = 24
WORD_GRAMS, CHARACTER_GRAMS = (1, 2), (3, 5)
CHUNK_CHARACTERS = 500_000
# Thai, Lao, Chinese and Japanese have no spaces, so each of their characters counts as a word.
TOKEN = re.compile(r"[^\W\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+|\S")
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def _keys(symbols: Ints, lengths: list[int], sizes: tuple[int, ...], salt: int) -> list[Ints]:
    """For each n-gram within a text, the text's index and the n-gram's hash in one integer."""
    text = np.repeat(np.arange(len(lengths), dtype=np.uint64), lengths)
    hashed, keys = np.full(len(symbols), salt, np.uint64), []
    for n in range(1, max(sizes) + 1):
        last = symbols[n - 1 :].astype(np.uint64)
        hashed = (hashed[: len(last)] + last + np.uint64(1)) * MULTIPLIER
        hashed ^= hashed >> np.uint64(29)
        if n in sizes:
            first = text[: len(last)]
            key = first << np.uint64(BITS) | (hashed * MULTIPLIER) >> np.uint64(64 - BITS)
            keys.append(key[first == text[n - 1 :]])
    return keys


def presence(texts: Sequence[str]) -> tuple[sparse.csr_array, Ints]:
    """A matrix of text × n-gram, 1 where the text has the n-gram; and each column's hash."""
    word_hash = cache(lambda word: zlib.crc32(word.encode(errors="replace")))
    ends = np.cumsum([len(text) + 1 for text in texts]) // CHUNK_CHARACTERS
    columns, counts = [], []
    for rows in np.split(np.arange(len(texts)), np.flatnonzero(np.diff(ends)) + 1):
        chunk = [f" {texts[row]}  " for row in rows]
        words = [TOKEN.findall(text.lower()) for text in chunk]
        word_ids = np.array([word_hash(word) for each in words for word in each], np.uint64)
        characters = np.frombuffer("".join(chunk).encode("utf-32-le", "replace"), np.uint32)
        keys = np.concatenate(
            _keys(word_ids, [len(each) for each in words], WORD_GRAMS, salt=1 << 40)
            + _keys(characters, [len(text) for text in chunk], CHARACTER_GRAMS, salt=0)
        )
        keys.sort()
        keys = keys[np.r_[True, keys[1:] != keys[:-1]]].astype(np.int64)
        columns.append((keys % (1 << BITS)).astype(np.int32))
        counts.append(np.bincount(keys >> BITS, minlength=len(chunk)))
    used = np.zeros(1 << BITS, bool)
    for own in columns:
        used[own] = True
    hashes, place = np.flatnonzero(used).astype(np.int32), np.empty(len(used), np.int32)
    place[hashes] = np.arange(len(hashes))
    column = np.concatenate([place[columns.pop(0)] for _ in counts])
    starts = np.r_[0, np.concatenate(counts).cumsum()]
    starts = starts.astype(np.int32) if len(column) < 2**31 else starts  # or scipy widens both
    matrix = sparse.csr_array((np.ones(len(column), np.float32), column, starts))
    return matrix, hashes


def overlaps(matrix: sparse.csr_array) -> Floats:
    """How many n-grams each pair of texts shares. Whole numbers, so exact on any hardware."""
    by_gram = matrix.tocsc()
    common = np.diff(by_gram.indptr) > max(matrix.shape[0] // 50, 1)
    rare = by_gram[:, np.flatnonzero(~common)]
    shared = (rare.tocsr() @ rare.T).toarray(order="C")
    for block in np.array_split(np.flatnonzero(common), 1 + common.sum() // 4000):
        dense = by_gram[:, block].toarray()
        shared += dense @ dense.T
    return np.asarray(shared, float)

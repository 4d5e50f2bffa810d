"""Texts as sparse vectors of their terms. Terms are those of `words.terms`, found for many texts at once."""

import re
from collections.abc import Collection, Sequence
from functools import cache
from itertools import batched, chain

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from dtels.data_modules.text.words import HAN, STOP_WORDS

type Floats = NDArray[np.floating]
type Ints = NDArray[np.integer]

TEXTS_AT_ONCE = 2000
_OTHER, _HAN, _LETTER = range(3)
_SIEVE = 262_139
_POWERS = np.cumprod(np.full(32, 1_000_003, np.uint64))


def term_ids(texts: Sequence[str], characters: bool = False) -> tuple[Ints, Ints]:
    """Each occurrence of a term: the number of its text, and its id. Single non-ASCII `characters` can count too."""
    lowered = [text.lower() for text in texts]
    codes = np.frombuffer(f"\n{'\n'.join(lowered)}\n".encode("utf-32-le", "replace"), np.uint32).astype(np.int64)
    kinds, owners = _kinds()[np.minimum(codes, 0xFFFF)], np.repeat(np.arange(len(texts)), [len(t) + 1 for t in lowered])
    pairs = np.flatnonzero((kinds[:-1] == _HAN) & (kinds[1:] == _HAN))
    singles = np.flatnonzero(codes > 127) if characters else pairs[:0]
    starts, words = _words(codes, kinds == _LETTER)
    is_kept = (words[:, None] != _stop_words()).all(axis=1)
    ids = np.concatenate([codes[pairs] << 21 | codes[pairs + 1], codes[singles], words[is_kept]])
    return owners[np.concatenate([pairs, singles, starts[is_kept]]) - 1], ids


def vocabulary_of(texts: Sequence[str], characters: bool = False) -> Ints:
    """The sorted ids of the texts' terms."""
    parts = [_distinct(term_ids(batch, characters)[1]) for batch in batched(texts, TEXTS_AT_ONCE)]
    return _distinct(np.concatenate([np.zeros(0, np.int64), *parts]))


def term_matrix(texts: Sequence[str], vocabulary: Ints, characters: bool = False) -> sparse.csr_array:
    """A row of ones and zeros for each text, and a column for each id of a sorted vocabulary."""
    width, counts, columns = len(vocabulary), [np.zeros(1, int)], [np.zeros(0, np.int32)]
    sieve = np.zeros(_SIEVE, bool)
    sieve[vocabulary % _SIEVE] = True
    for batch in batched(texts, TEXTS_AT_ONCE):
        rows, ids = term_ids(batch, characters)
        # The sieve drops most unknown terms at once, and the rest are found several times faster in order.
        passed = np.flatnonzero(sieve[ids % _SIEVE])
        order = passed[np.argsort(ids[passed])]
        rows, ids = rows[order], ids[order]
        places = np.searchsorted(vocabulary, ids)
        is_known = np.append(vocabulary, 0)[places] == ids
        rows, places = np.divmod(_distinct(rows[is_known] * width + places[is_known]), max(width, 1))
        counts.append(np.bincount(rows, minlength=len(batch)))
        columns.append(places.astype(np.int32))
    indices, bounds = np.concatenate(columns), np.concatenate(counts).cumsum(dtype=np.int32)
    return sparse.csr_array((np.ones(len(indices), np.float32), indices, bounds), shape=(len(texts), width))


def incidence[T](documents: Sequence[Collection[T]], vocabulary: Collection[T]) -> sparse.csr_array:
    """The same for documents that are already sets of anything else."""
    column = {term: index for index, term in enumerate(vocabulary)}
    rows = [sorted(column[term] for term in document if term in column) for document in documents]
    columns = np.fromiter(chain.from_iterable(rows), np.int32)
    bounds = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    return sparse.csr_array((np.ones(len(columns), np.float32), columns, bounds), shape=(len(rows), len(column)))


def inverse_frequency(matrix: sparse.csr_array) -> Floats:
    uses = np.bincount(matrix.indices, minlength=matrix.shape[1])
    return (np.log((1 + matrix.shape[0]) / (1 + uses)) + 1).astype(np.float32)


def tf_idf(matrix: sparse.csr_array, weights: Floats | None = None) -> sparse.csr_array:
    """Rows of length 1, whose products are cosines. Terms are weighted by their rarity here, unless given weights."""
    return _scaled(matrix, inverse_frequency(matrix) if weights is None else weights, norm=2)


def shares(matrix: sparse.csr_array, weights: Floats) -> sparse.csr_array:
    """Weighted rows that sum to 1. The product of one with a row of ones and zeros is how much of it that row holds."""
    return _scaled(matrix, weights, norm=1)


def _scaled(matrix: sparse.csr_array, weights: Floats, norm: int) -> sparse.csr_array:
    values, rows = weights[matrix.indices], np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    lengths = np.bincount(rows, values**norm, matrix.shape[0]) ** (1 / norm) + 1e-9
    return sparse.csr_array(((values / lengths[rows]).astype(np.float32), matrix.indices, matrix.indptr), matrix.shape)


def _distinct(values: Ints) -> Ints:
    ordered = np.sort(values)
    return ordered[np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)]]


def _words(codes: Ints, is_letter: NDArray[np.bool]) -> tuple[Ints, Ints]:
    """Where each run of letters or digits starts, and a hash of it. Hashes are negative, unlike the other ids."""
    letters = np.flatnonzero(is_letter)
    opens = np.diff(letters, prepend=-2) > 1
    firsts = np.flatnonzero(opens)
    places = np.arange(len(letters)) - firsts[opens.cumsum() - 1]
    sums = np.add.reduceat(codes[letters].astype(np.uint64) * _POWERS[places % len(_POWERS)], firsts)
    return letters[firsts], (sums | np.uint64(1 << 63)).view(np.int64)


@cache
def _kinds() -> NDArray[np.uint8]:
    plane, kinds = np.arange(0x10000, dtype=np.uint32), np.full(0x10000, _OTHER, np.uint8)
    text = plane.tobytes().decode("utf-32-le", "surrogatepass")
    for kind, pattern in ((_LETTER, r"[^\W_]+"), (_HAN, f"[{HAN}]+")):
        for run in re.finditer(pattern, text):
            kinds[run.start() : run.end()] = kind
    return kinds


@cache
def _stop_words() -> Ints:
    codes = np.array([*map(ord, " ".join(STOP_WORDS))])
    return _words(codes, codes != ord(" "))[1]

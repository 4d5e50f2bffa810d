"""Texts as sparse vectors of their terms."""

from collections.abc import Collection, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

type Floats = NDArray[np.floating]


def incidence(documents: Sequence[Collection[str]], vocabulary: Collection[str]) -> sparse.csr_array:
    """A row of ones and zeros for each document, and a column for each term of the vocabulary, in its order."""
    column = {term: index for index, term in enumerate(vocabulary)}
    rows = [sorted(column[term] for term in document if term in column) for document in documents]
    columns = np.fromiter(chain.from_iterable(rows), np.int32)
    bounds = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    return sparse.csr_array((np.ones(len(columns), np.float32), columns, bounds), shape=(len(rows), len(column)))


def tf_idf(documents: Sequence[Collection[str]]) -> sparse.csr_array:
    """A unit vector for each document, in which rare terms weigh more."""
    matrix = incidence(documents, sorted(frozenset[str]().union(*documents)))
    return unit_rows(matrix, inverse_frequency(matrix))


def inverse_frequency(matrix: sparse.csr_array) -> Floats:
    return (np.log((1 + matrix.shape[0]) / (1 + matrix.sum(axis=0))) + 1).astype(np.float32)


def unit_rows(matrix: sparse.csr_array, weights: Floats) -> sparse.csr_array:
    """Rows weighted by term and scaled to length 1, so that their products are cosines."""
    weighted = matrix.copy()
    weighted.data *= weights[weighted.indices]
    lengths = np.sqrt(weighted.multiply(weighted).sum(axis=1))
    weighted.data /= np.repeat(lengths, np.diff(weighted.indptr))
    return weighted

"""A small network over named features and the terms of a text. It runs in NumPy."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
from safetensors.numpy import save
from scipy import sparse

from dtels.data_modules.errors import InputError
from dtels.data_modules.text.vectors import Floats, Ints, term_ids, term_matrix

type Features = dict[str, Any]
"""For each feature, an array with a value for each row, or one value for all of them."""

ROWS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Inputs:
    features: Features
    texts: Sequence[str] = ()
    """A text for each row. Each of its terms and characters that the network knows adds a weight."""
    pairs: tuple[Ints, Ints] | None = None
    """If the rows are pairs of texts: their places. Then only the terms that just one of the two has add a weight."""

    def table(self, names: Sequence[str], rows: slice | Ints = slice(None)) -> Floats:
        columns = [self.features[name] for name in names]
        table = np.empty((len(names), len(np.arange(len(self))[rows])), np.float32)
        for values, column in zip(table, columns, strict=True):
            values[:] = column[rows] if np.ndim(column) else column
        return table.T

    def __len__(self) -> int:
        return len(next(column for column in self.features.values() if np.ndim(column)))


@dataclass(frozen=True)
class Network:
    features: tuple[str, ...]
    vocabulary: tuple[str, ...]
    weights: dict[str, Floats]

    def __call__(self, inputs: Inputs) -> Floats:
        """The log-odds of each row."""
        return self.by_features(inputs) + self.by_terms(inputs)

    def by_features(self, inputs: Inputs) -> Floats:
        w, parts = self.weights, [np.zeros(0, np.float32)]
        for start in range(0, len(inputs), ROWS_AT_ONCE):
            table = inputs.table(self.features, slice(start, start + ROWS_AT_ONCE))
            hidden = (table.clip(w["low"], w["high"]) - w["mean"]) / w["scale"]
            for layer in ("first", "second"):
                hidden = np.maximum(hidden @ w[f"{layer}.weight"].T + w[f"{layer}.bias"], 0)
            parts.append(hidden @ w["last.weight"][0] + w["last.bias"])
        return np.concatenate(parts)

    def by_terms(self, inputs: Inputs) -> Floats:
        if not self.vocabulary:
            return np.zeros(len(inputs), np.float32)
        matrix, weights = self.terms_of(inputs.texts), self.weights["terms"]
        if inputs.pairs is None:
            return matrix @ weights
        (left, right), own = inputs.pairs, matrix @ weights
        return own[left] + own[right] - 2 * (matrix.multiply(weights).tocsr() @ matrix.T).toarray()[left, right]

    def terms_of(self, texts: Sequence[str]) -> sparse.csr_array:
        """A row for each text, and a column for each term of the vocabulary."""
        ids, places = self._ids
        matrix = term_matrix(texts, ids, characters=True)
        return sparse.csr_array(
            (matrix.data, places[matrix.indices], matrix.indptr), (len(texts), len(self.vocabulary))
        )

    @cached_property
    def _ids(self) -> tuple[Ints, Ints]:
        """The sorted ids of the vocabulary, and each one's place in it."""
        places, ids = term_ids(self.vocabulary, characters=True)
        is_single = (ids > 0) & (ids < 1 << 21)
        is_whole = is_single == np.array([len(term) == 1 and not term.isascii() for term in self.vocabulary])[places]
        order = np.argsort(ids[is_whole])
        return ids[is_whole][order], places[is_whole][order]


def save_networks(networks: Mapping[str, Network], path: Path) -> None:
    """Each network's name goes before the names of its tensors and of its metadata. It may be empty."""
    tensors = {name + part: values for name, network in networks.items() for part, values in network.weights.items()}
    names = {
        f"{name}names": json.dumps({"features": network.features, "vocabulary": network.vocabulary}, ensure_ascii=False)
        for name, network in networks.items()
    }
    path.write_bytes(save(tensors, names))


def load_networks(path: Path) -> dict[str, Network]:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            tensors = {name: file.get_tensor(name) for name in file.offset_keys()}
            listed = {key.removesuffix("names"): json.loads(text) for key, text in file.metadata().items()}
        return {
            name: Network(
                tuple(names["features"]),
                tuple(names["vocabulary"]),
                {part.removeprefix(name): values for part, values in tensors.items() if part.startswith(name)},
            )
            for name, names in listed.items()
        }
    except (safetensors.SafetensorError, KeyError, TypeError, AttributeError, ValueError) as error:
        raise InputError(f"{path}: not a readable prior ({error})") from error

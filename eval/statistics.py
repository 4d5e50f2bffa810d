"""Means over topics, and how sure they are."""

from collections.abc import Mapping, Sequence

import numpy as np

RESAMPLES, CONFIDENCE, SEED = 5000, 0.95, 0


def columns(rows: Sequence[Mapping[str, float]]) -> dict[str, list[float]]:
    """Each score's values, from the rows that have it."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row[name] for row in rows if name in row] for name in names}


def means(rows: Sequence[Mapping[str, float]]) -> dict[str, float]:
    return {name: float(np.mean(values)) for name, values in columns(rows).items()}


def interval(values: Sequence[float]) -> list[float]:
    """The percentile bootstrap interval of the mean, resampling topics."""
    tail = (1 - CONFIDENCE) / 2
    return np.quantile(_resampled_means(values), [tail, 1 - tail]).tolist()


def paired_difference(ours: Sequence[float], theirs: Sequence[float]) -> dict[str, object]:
    """The mean of the per-topic differences, its interval, and a two-sided p-value from random sign flips."""
    differences = np.subtract(ours, theirs)
    signs = np.random.default_rng(SEED).choice([-1, 1], (RESAMPLES, len(differences)))
    as_large = np.abs((signs * differences).mean(axis=1)) >= abs(differences.mean()) - 1e-12
    return {
        "difference": float(differences.mean()),
        "interval": interval(differences.tolist()),
        "p": float((as_large.sum() + 1) / (RESAMPLES + 1)),
        "topics": len(differences),
    }


def _resampled_means(values: Sequence[float]) -> np.ndarray:
    return np.random.default_rng(SEED).choice(values, (RESAMPLES, len(values))).mean(axis=1)

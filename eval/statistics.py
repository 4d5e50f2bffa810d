"""Means over topics, and how sure they are."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import stats

RESAMPLES, CONFIDENCE, SEED = 5000, 0.95, 0


def columns(rows: Sequence[Mapping[str, float]]) -> dict[str, list[float]]:
    """Each score's values, from the rows that have it."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row[name] for row in rows if name in row] for name in names}


def means(rows: Sequence[Mapping[str, float]]) -> dict[str, float]:
    return {name: float(np.mean(values)) for name, values in columns(rows).items()}


def interval(values: Sequence[float]) -> list[float]:
    """The percentile bootstrap interval of the mean, resampling topics."""
    if len(values) == 1:
        return [values[0], values[0]]
    options = {"n_resamples": RESAMPLES, "confidence_level": CONFIDENCE, "method": "percentile", "rng": SEED}
    return list(map(float, stats.bootstrap([values], np.mean, **options).confidence_interval))


def paired_difference(ours: Sequence[float], theirs: Sequence[float]) -> dict[str, object]:
    """The mean of the per-topic differences, its interval, and a two-sided p-value from random sign flips."""
    differences = np.subtract(ours, theirs)
    flips = {"permutation_type": "samples", "n_resamples": RESAMPLES, "rng": SEED}
    return {
        "difference": float(differences.mean()),
        "interval": interval(differences.tolist()),
        "p": float(stats.permutation_test([differences], np.mean, **flips).pvalue) if len(differences) > 1 else 1.0,
        "topics": len(differences),
    }

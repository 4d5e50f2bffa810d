"""How well each metric agrees with people's ratings."""

import math
from collections import defaultdict
from collections.abc import Mapping
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from scipy import stats

from dtels.data_modules.errors import InputError
from dtels.data_modules.storage.files import expect, read_jsonl
from dtels.eval.report import ScoreReport, sections

RATED = ("info", "granu", "fact", "coherence")

type Key = tuple[str, str, str]
"""A rated timeline: its system, granularity and topic."""


def read_ratings(path: Path, reports: Mapping[str, ScoreReport]) -> dict[str, dict[Key, float]]:
    """For each metric, the mean rating of each timeline. A row without `system` rates the first one."""
    ratings: dict[str, dict[Key, list[float]]] = defaultdict(lambda: defaultdict(list))

    def add(row: Any) -> None:
        system = str(expect(row, dict, "a rating").get("system", next(iter(reports))))
        key = system, str(row["granularity"]), str(row["id"])
        if key[2] not in sections(reports.get(system, {})).get(key[1], {}).get("topics", {}):
            raise ValueError(f"no timeline of {system} was scored for topic {key[2]} at granularity {key[1]}")
        given = {name: row.get(name, row.get("rating")) for name in RATED}
        if all(value is None for value in given.values()):
            raise ValueError(f"a row needs a 'rating', or one of {', '.join(RATED)}")
        for name, value in given.items():
            if value is not None:
                if not math.isfinite(float(value)):
                    raise ValueError(f"{value} is not a rating")
                ratings[name][key].append(float(value))

    if not read_jsonl(path, add):
        raise InputError(f"{path}: no ratings")
    return {name: {key: fmean(values) for key, values in rated.items()} for name, rated in ratings.items()}


def agreement(
    ratings: Mapping[str, Mapping[Key, float]], reports: Mapping[str, ScoreReport]
) -> dict[str, dict[str, Any]]:
    """Correlations, and the share of pairs that people rank apart which the metric ranks the same way."""
    table = {}
    for name, rated in ratings.items():
        entries = {key: reports[key[0]][key[1]]["topics"][key[2]] for key in rated}
        pairs = [(entry[name], rated[key]) for key, entry in entries.items() if name in entry]
        if pairs:
            scores, people = zip(*pairs, strict=True)
            varies = len(set(scores)) > 1 and len(set(people)) > 1
            tests = {"pearson": stats.pearsonr, "spearman": stats.spearmanr, "kendall": stats.kendalltau}
            same_way = [np.sign(a - b) == np.sign(x - y) for (a, x), (b, y) in combinations(pairs, 2) if x != y]
            table[name] = {
                "timelines": len(pairs),
                **{label: float(test(scores, people).statistic) if varies else None for label, test in tests.items()},
                "agreement": 100 * fmean(same_way) if same_way else None,
            }
    return table

"""Model-written lines for invented reports, half of them subtly false: fitting the check on them, and measuring it."""

import datetime as dt
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from dtels.data_modules.schema import Event, Topic
from dtels.data_modules.storage.files import read_jsonl
from dtels.model.language_model import Voter
from dtels.model.prior.network import Network
from dtels.model.steps.write import check
from dtels.model.support.check import source_texts
from dtels.model.support.seams import seam_inputs
from dtels.train.prior.labels import FOLDER
from dtels.train.prior.network import Lesson, Recipe, fit_network

RECIPE = Recipe(hidden=48, epochs=10, batch=128, weight_decay=0.3, term_topics=4, term_scale=2.0)
ROUNDS = 4
NO_TOPIC = Topic("", "", ())


class Written(NamedTuple):
    line: str
    event: Event
    fault: str
    """What kind of untruth it has. It is empty for a true line."""


@cache
def written_lines(held_out: bool = False) -> list[Written]:
    """Those that are held out had another writer. Nothing is fitted or chosen on them."""
    cases = read_jsonl(FOLDER / f"written{'-held-out' * held_out}.jsonl", _parse)
    return [written for case in cases for written in case]


def _parse(row: Any) -> list[Written]:
    reports = tuple(map(tuple, row["reports"]))
    event = Event(dt.date.min, reports[0][0], (), reports[0][1], reports=reports)
    return [Written(line, event, fault) for fault, line in [*(("", line) for line in row["true"]), *row["false"]]]


def fit_seam_judge(lines: Sequence[Written]) -> Network:
    """A false line has a bad seam, but no label says which. Each round blames those that the last one doubted."""
    lessons = [
        Lesson(event.text, inputs := seam_inputs(line, source_texts(event)), np.full(len(inputs), float(not fault)))
        for line, event, fault in lines
    ]
    judge = fit_network(lessons, RECIPE)
    for _ in range(ROUNDS - 1):
        blamed = []
        for lesson, written in zip(lessons, lines, strict=True):
            good = expit(judge(lesson.inputs).astype(float))
            blamed.append(lesson._replace(targets=1 - (1 - good) / (1 - good.prod())) if written.fault else lesson)
        judge = fit_network(blamed, RECIPE)
    return judge


def check_table(judge: Network, lm: Voter | None) -> dict[str, dict[str, float]]:
    """How many of the held-out lines of each kind pass. As in a timeline, a ballot has one line an event."""
    lines, passed = written_lines(held_out=True), defaultdict[str, list[bool]](list)
    by_event = defaultdict[Event, list[Written]](list)
    for number in np.random.default_rng(0).permutation(len(lines)):
        by_event[lines[number].event].append(lines[number])
    for batch in zip(*by_event.values(), strict=True):
        verdicts = check(NO_TOPIC, [(line, event) for line, event, _ in batch], judge, lm)
        for written, verdict in zip(batch, verdicts, strict=True):
            for kind in ("false", f"false: {written.fault}") if written.fault else ("true",):
                passed[kind].append(verdict)
    return {kind: {"lines": len(passed[kind]), "pass": 100 * fmean(passed[kind])} for kind in sorted(passed)}

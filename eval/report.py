"""Reports: a system's scores by granularity, with intervals and breakdowns, and two systems compared."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict
from statistics import median
from typing import Any

from dtels.data_modules.schema import Timeline, Topic
from dtels.eval.coherence import ASPECTS
from dtels.eval.scorer import Scored, Scorer
from dtels.eval.statistics import CONFIDENCE, RESAMPLES, SEED, columns, interval, means, paired_difference

type ScoreReport = dict[str, Any]
"""A key for each granularity, and `settings`."""

SIZES = {"under 50": 50, "50 to 99": 100, "100 to 199": 200, "200 and more": float("inf")}


def score_system(timelines: Sequence[Timeline], topics: Sequence[Topic], scorer: Scorer) -> list[Scored]:
    """Score every topic at every granularity that the system gave. A missing timeline is an empty one."""
    given = {(timeline.topic_id, timeline.granularity): timeline for timeline in timelines}
    return scorer(
        [
            (topic, given.get((topic.id, label), Timeline(topic.id, topic.title, label, (), tally={"missing": 1})))
            for label in dict.fromkeys(timeline.granularity for timeline in timelines)
            for topic in topics
        ]
    )


def build_report(results: Sequence[Scored], scorer: Scorer) -> ScoreReport:
    by_granularity = _grouped(results, lambda result: result.timeline.granularity)
    settings = scorer.settings() | {
        "methods": sorted({result.timeline.method for result in results} - {""}),
        "bootstrap": {"resamples": RESAMPLES, "confidence": CONFIDENCE, "seed": SEED},
    }
    return {label: _section(group, scorer) for label, group in by_granularity.items()} | {"settings": settings}


def sections(report: ScoreReport) -> dict[str, Any]:
    return {label: section for label, section in report.items() if "topics" in section}


def compare(ours: ScoreReport, theirs: ScoreReport) -> dict[str, dict[str, Any]]:
    """For each granularity and score that both have, our paired difference over the topics that both have."""
    comparison: dict[str, dict[str, Any]] = {}
    for label in (label for label in sections(ours) if label in sections(theirs)):
        left, right = ours[label]["topics"], theirs[label]["topics"]
        comparison[label] = {}
        for name in ours[label]["intervals"]:
            ids = [id for id in left if name in left[id] and name in right.get(id, {})]
            if ids:
                comparison[label][name] = paired_difference(
                    [left[id][name] for id in ids], [right[id][name] for id in ids]
                )
    return comparison


def _section(results: list[Scored], scorer: Scorer) -> dict[str, Any]:
    scores = [result.scores for result in results]
    lengths = [len(node.summary) for result in results for node in result.timeline.nodes]
    section: dict[str, Any] = {
        **means(scores),
        "line_length": median(lengths) if lengths else 0,
        "intervals": {name: interval(values) for name, values in columns(scores).items()},
        "missing": [result.topic.id for result in results if "missing" in result.timeline.tally],
        "tally": dict(sum((Counter(result.timeline.tally) for result in results), Counter[str]())),
        "by_articles": _breakdown(sorted(results, key=lambda result: len(result.topic.articles)), _size),
        "topics": {result.topic.id: _topic_entry(result) for result in results},
    }
    if any(result.topic.kind for result in results):
        section["by_type"] = _breakdown(results, lambda result: result.topic.kind or "unknown")
    if scorer.judge:
        marks = [{aspect: float(r.review.marks[aspect]) for aspect in ASPECTS} for r in results if r.review]
        section |= {
            "coherence_aspects": means(marks),
            "unusable_reviews": sum("coherence" not in row for row in scores),
        }
    return section


def _topic_entry(result: Scored) -> dict[str, Any]:
    entry = {**result.scores, "reference": result.level, "nodes": len(result.timeline.nodes)}
    return entry | ({"review": asdict(result.review)} if result.review else {})


def _size(result: Scored) -> str:
    return next(name for name, limit in SIZES.items() if len(result.topic.articles) < limit)


def _breakdown(results: Sequence[Scored], key: Callable[[Scored], str]) -> dict[str, dict[str, float]]:
    groups = _grouped(results, key)
    return {
        name: {"topics": len(group), **means([result.scores for result in group])} for name, group in groups.items()
    }


def _grouped(results: Sequence[Scored], key: Callable[[Scored], str]) -> dict[str, list[Scored]]:
    groups = defaultdict(list)
    for result in results:
        groups[key(result)].append(result)
    return groups

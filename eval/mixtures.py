"""How well a topic's title keeps other stories out, on files that mix the articles of several topics."""

import random
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from dtels.data_modules.corpora.splits import related_groups
from dtels.data_modules.errors import InputError
from dtels.data_modules.schema import Article, Timeline, Topic
from dtels.eval.scorer import Scorer
from dtels.model.decoder import Decoder
from dtels.model.method import run_method
from dtels.model.prior.network import Network
from dtels.model.prior.prior import Prior


def mixture_table(topics: Sequence[Topic], prior: Prior) -> dict[str, dict[str, float]]:
    """For each kind of file: the percentages of topics that are refused and of lines that are the topic's, and Info."""
    chance, group_of = random.Random(0), {t.id: n for n, group in enumerate(related_groups(topics)) for t in group}
    files: dict[str, list[tuple[Topic, Sequence[Article]]]] = {}
    for topic in topics:
        others = [other for other in topics if group_of[other.id] != group_of[topic.id]]
        strays = [replace(a, id=f"stray {n}") for n, a in enumerate(a for other in others for a in other.articles)]
        titles = {a.title for other in chance.sample(others, min(3, len(others))) for a in other.articles}
        many = chance.sample(strays, min(len(strays), 19 * len(topic.articles)))
        kinds = {
            "alone": topic.articles,
            "one of four": [*topic.articles, *(article for article in strays if article.title in titles)],
            "a twentieth": [*topic.articles, *many],
            "absent": many,
        }
        for kind, articles in kinds.items():
            files.setdefault(kind, []).append((topic, articles))
    judge = prior.judges["on_topic"]
    keeps_all = Network(judge.features, (), judge.weights | {"last.bias": judge.weights["last.bias"] + 1000})
    unfiltered = replace(prior, judges=prior.judges | {"on_topic": keeps_all})
    return {"alone, with the judge off": _row(files["alone"], unfiltered)} | {
        k: _row(f, prior) for k, f in files.items()
    }


def _row(files: Sequence[tuple[Topic, Sequence[Article]]], prior: Prior) -> dict[str, float]:
    cases: list[tuple[Topic, Timeline]] = []
    for topic, articles in files:
        mixed = replace(topic, articles=tuple(articles), title_from="user")
        try:
            cases += [(topic, timeline) for timeline in run_method(Decoder(prior), "", mixed, list(topic.references))]
        except InputError:
            continue
    row = {"refused": 100 * (1 - len({topic.id for topic, _ in cases}) / len(files))}
    if lines := [node for _, timeline in cases for node in timeline.nodes]:
        row["lines on the topic"] = 100 * fmean(not node.sources[0].startswith("stray ") for node in lines)
        row["info"] = fmean(result.scores["info"] for result in Scorer()(cases))
    return row

"""Entity timelines as Holt et al. score them: ROUGE between the articles that a system picks and the gold ones."""

import random
from collections.abc import Callable, Mapping

from dtels.data_modules.corpora.entities import Entities
from dtels.eval.overlap import rouge
from dtels.eval.statistics import means

ARTICLES = 15

Picker = Callable[[str], list[str]]
"""From an entity to the URLs of its timeline."""


def paper_baselines(entities: Entities, seed: int = 0) -> dict[str, Picker]:
    """R draws from the whole corpus, RL from the entity's articles, and OL takes its top search ranks."""

    def linked(entity: str) -> list[str]:
        return [url for url in entities.results.get(entity, []) if url in entities.texts]

    def drawn(urls: list[str], entity: str) -> list[str]:
        return random.Random(f"{seed} {entity}").sample(urls, min(ARTICLES, len(urls)))

    corpus = sorted({url for entity in entities.results for url in linked(entity)})
    return {
        "R": lambda entity: drawn(corpus, entity),
        "RL": lambda entity: drawn(linked(entity), entity),
        "OL": lambda entity: linked(entity)[:ARTICLES],
    }


def score_pickers(entities: Entities, pickers: Mapping[str, Picker], confidence: float) -> dict[str, dict[str, float]]:
    """Mean ROUGE F1, from 0 to 100, over the entities that have a gold article with a text."""
    gold = {
        entity: texts
        for entity, urls in entities.gold(confidence).items()
        if (texts := [entities.texts[url] for url in urls if url in entities.texts])
    }

    def scores(pick: Picker, entity: str) -> dict[str, float]:
        picked = [entities.texts[url] for url in pick(entity)]
        return {f"rouge{n}": 100 * rouge(picked, gold[entity], n) for n in (1, 2)}

    return {
        name: {"entities": len(gold), **means([scores(pick, entity) for entity in gold])}
        for name, pick in pickers.items()
    }

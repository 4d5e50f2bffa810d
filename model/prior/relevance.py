"""Which articles are of the topic. Those that name it are seeds, and others are judged by their likeness to them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from scipy import sparse

from dtels.data_modules.errors import InputError
from dtels.data_modules.schema import LEAD_CHARS, Article, Topic
from dtels.data_modules.text.chinese import simplified, tagged
from dtels.data_modules.text.vectors import Floats, inverse_frequency, shares, term_matrix, tf_idf, vocabulary_of
from dtels.model.prior.network import Features, Inputs, Network

TEXT_READ = 1000
ON_TOPIC, IN_MIXTURE = -0.5, 0.5
"""The log-odds from which an article is kept. More is asked where most articles are of other stories."""
PRESENT_PER_LOG, PRESENT_AT_MOST = 0.35, 2.5
"""The log-odds that one article must reach to show that the topic is there. They grow with the file."""
NAME_TAGS = ("nr", "ns", "nt", "nz", "eng", "x")


def on_topic(topic: Topic, judge: Network) -> Topic:
    """The topic without the articles of other stories. A title that nothing matches is no guide, or else an error."""
    if not topic.articles:
        return topic
    inputs = relevance_inputs(topic.title, topic.articles)
    log_odds, naming = judge(inputs), inputs.features["text_pairs"] > 0
    present = min(PRESENT_PER_LOG * math.log(len(log_odds)), PRESENT_AT_MOST)
    if log_odds.max() < present or _lacks_names(inputs.features):
        if topic.title_from == "user":
            raise InputError(f"no article is about the topic {topic.title!r}; name it in words that the articles use")
        return topic
    if topic.title_from == "file" and 3 * naming.sum() < len(naming):
        return topic
    least = ON_TOPIC if np.median(log_odds) > ON_TOPIC else IN_MIXTURE
    is_kept = (log_odds > least) & _is_tied_in(topic.articles, inputs.features)
    return replace(topic, articles=tuple(compress(topic.articles, is_kept)))


def _is_tied_in(articles: Sequence[Article], features: Features) -> np.ndarray:
    """Whether each article names the topic or is echoed by others. A bare headline needs half of it echoed.

    Where some articles name the whole topic and most do not, the file holds other news: a stray word is no tie.
    """
    is_mixed = features["best_text_characters"] > 0.9 and (features["seed"] > 0.05).mean() < 0.5
    echoed = features["echoed"] > np.array([0.1 * is_mixed if article.text else 0.5 for article in articles])
    return echoed | (features["text_characters"] > 0.3 * is_mixed)


def _lacks_names(features: Features) -> bool:
    """Whether no article has a term of the title, or any of the names in it: a blast elsewhere is another story."""
    is_elsewhere = features["has_name"] and features["found_names"] == features["found_opening"] == 0
    return bool(features["found_pairs"] == 0 or is_elsewhere)


def strays_of(topic: Topic, kept: Iterable[Article]) -> dict[str, tuple[str, ...]]:
    """The articles that `on_topic` did not keep, in the form of a timeline's `set_aside`."""
    ids = {article.id for article in kept}
    strays = tuple(article.id for article in topic.articles if article.id not in ids)
    return {"of another story": strays} if strays else {}


def relevance_inputs(title: str, articles: Sequence[Article]) -> Inputs:
    title = simplified(title[:LEAD_CHARS])
    texts = [simplified(f"{article.title[:LEAD_CHARS]} {article.text[:TEXT_READ]}") for article in articles]
    parts = {
        "headline": [text[: len(article.title)] for text, article in zip(texts, articles, strict=True)],
        "lead": [text[:LEAD_CHARS] for text in texts],
        "text": texts,
    }
    features = _naming(title, parts)
    seeds = (features["text_rare"] + features["lead_rare"] + features["text_characters"] ** 2) ** 3
    seeds /= seeds.max() + 1e-9
    leads = term_matrix(parts["lead"], vocabulary_of(parts["lead"]))
    days = np.array([article.date.toordinal() for article in articles])
    for name in ("text_rare", "lead_pairs", "text_characters", "text_names"):
        features |= {f"best_{name}": features[name].max(), f"mean_{name}": features[name].mean()}
    sizes = {"length": np.log1p([len(text) for text in texts]), "articles": np.log(len(articles))}
    return Inputs(features | _likeness(leads, seeds) | _timing(days, seeds) | sizes | {"seed": seeds})


def _naming(title: str, parts: dict[str, list[str]]) -> Features:
    """How much of the title each part of an article holds: its terms, its characters, its names and its rarer terms."""
    ids, words = vocabulary_of([title], characters=True), tagged(title)
    is_term = np.isin(ids, vocabulary_of([title])) if len(title) > 1 else np.ones(len(ids), bool)
    in_word = np.isin(ids, vocabulary_of([word for word, _ in words]))
    in_name = np.isin(ids, vocabulary_of([word for word, tag in words if tag.startswith(NAME_TAGS)]))
    held = {name: term_matrix(texts, ids, characters=True) for name, texts in parts.items()}
    uses = held["text"].sum(axis=0)
    kinds = {
        "pairs": is_term,
        "characters": ~is_term if not is_term.all() else is_term,
        "words": in_word,
        "names": in_name,
        "opening": np.isin(ids, vocabulary_of([title[:3]])),
        "rare": is_term * (uses > 0) * inverse_frequency(held["text"]),
    }
    features = {
        f"{part}_{kind}": matrix @ (weights / max(weights.sum(), 1))
        for part, matrix in held.items()
        for kind, weights in kinds.items()
    }
    found = {
        f"found_{kind}": (weights @ (uses > 0).astype(float)) / max(weights.sum(), 1) for kind, weights in kinds.items()
    }
    return features | found | {"title_terms": np.log1p(is_term.sum()), "has_name": in_name.any()}


def _likeness(leads: sparse.csr_array, seeds: Floats) -> Features:
    """Each lead against the others, weighted by how much they are seeds. No pair is formed, so time stays linear."""
    rarity, uses = inverse_frequency(leads), leads.T @ np.ones(len(seeds))
    features = {"echoed": shares(leads, rarity) @ (uses > 1).astype(float)}
    for name, vectors in {
        "common": tf_idf(leads, np.ones_like(rarity)),
        "rare": tf_idf(leads, rarity**2 * (uses > 1)),
    }.items():
        own = (np.diff(vectors.indptr) > 0) * 0.9999
        everyone, weights = vectors @ (vectors.T @ np.ones(len(seeds))) - own, seeds
        for step in (1, 2):
            near = (vectors @ (vectors.T @ weights) - own * weights).clip(min=0)
            weights = near / (everyone.clip(min=0) + 0.01)
            features[f"{name}_share_{step}"] = weights
            features[f"{name}_lift_{step}"] = np.log((weights + 0.01) / (seeds.mean() + 0.01))
            features[f"{name}_to_best_{step}"] = weights / (weights.max() + 1e-6)
            features[f"{name}_near_{step}"] = np.sqrt(near / (near.max() + 1e-6))
        # Unlike the shares, this is not diluted by an article's own reposts.
        strongest = vectors.multiply(seeds[:, None] ** (1 / 3)).tocsr().max(axis=0).toarray()
        features[f"{name}_in_seeds"] = vectors @ np.sqrt(strongest) / (vectors.sum(axis=1) + 1e-6)
        features[f"{name}_central"] = np.sqrt(everyone.clip(min=0) / len(seeds))
    return features | {"named_share": (seeds > 0.01).mean(), "seeds": np.log1p(seeds.sum()), "seed_share": seeds.mean()}


def _timing(days: np.ndarray, seeds: Floats) -> Features:
    """How many of the seeds, and of all the articles, lie near each article in time. Articles are in date order."""
    total, features = np.concatenate([[0], np.cumsum(seeds)]), {}
    for reach in (2, 30, 365):
        first, last = np.searchsorted(days, days - reach), np.searchsorted(days, days + reach, "right")
        near = (total[last] - total[first] - seeds).clip(min=0)
        features[f"seeds_within_{reach}"] = np.sqrt(near / (total[-1] + 1e-6))
        features[f"seed_share_within_{reach}"] = near / (last - first - 0.9)
    return features

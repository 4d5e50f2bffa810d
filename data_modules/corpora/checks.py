"""Counts of a corpus, and what in it would hurt training or scoring."""

from collections.abc import Callable, Sequence

from dtels.data_modules.schema import FINE, Topic, plausible_span


def counts(topics: Sequence[Topic]) -> dict[str, int]:
    """Topics that are one story with several references count their articles once."""
    levels = dict.fromkeys(level for topic in topics for level in topic.references)
    return {
        "topics": len(topics),
        "articles": sum({id(topic.articles[0]): len(topic.articles) for topic in topics if topic.articles}.values()),
        **{
            "fine nodes" if level == FINE else f"nodes at level {level}": sum(
                len(t.references.get(level, ())) for t in topics
            )
            for level in levels
        },
    }


def problems(topics: Sequence[Topic]) -> list[str]:
    def absurd(topic: Topic) -> int:
        first, last = plausible_span(topic)
        return sum(not first <= article.date <= last for article in topic.articles)

    def uncovered(topic: Topic) -> int:
        days = {article.date for article in topic.articles}
        return sum(node.date not in days for node in topic.references.get(FINE, ()))

    has_references = any(topic.references for topic in topics)
    checks: dict[str, Callable[[Topic], int]] = {
        "topics without articles": lambda topic: not topic.articles,
        "topics without a reference": lambda topic: has_references and not topic.references,
        "articles without a body": lambda topic: sum(not article.text for article in topic.articles),
        "articles with an absurd year": absurd,
        "fine nodes on a day without articles": uncovered,
        "levels whose length is not their name": lambda topic: sum(
            level.isdecimal() and int(level) != len(nodes) for level, nodes in topic.references.items()
        ),
    }
    found = []
    for name, check in checks.items():
        if affected := {topic.id: count for topic in topics if (count := check(topic))}:
            found.append(f"{name}: {sum(affected.values()):,}, such as in topic {next(iter(affected))}")
    return found

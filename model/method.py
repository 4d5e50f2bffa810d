"""What all methods have in common: they get a topic without its references, and their output is labelled alike."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from dtels.data_modules.errors import InputError
from dtels.data_modules.schema import Node, Timeline, Topic
from dtels.data_modules.text.granularity import Granularity

SET_ASIDE = "articles set aside"


@dataclass(frozen=True)
class Draft:
    nodes: tuple[Node, ...]
    tally: Mapping[str, int] = field(default_factory=dict)
    set_aside: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    dropped: tuple[Node, ...] = ()


type Method = Callable[[Topic, Sequence[Granularity]], list[Draft]]


def run_method(
    method: Method, name: str, topic: Topic, asked: Sequence[str | int], gold_dates: bool = False
) -> list[Timeline]:
    """One timeline for each distinct granularity. With none, for each of those that the topic goes on from."""
    granularities = list(dict.fromkeys(Granularity.parse(given, topic) for given in asked))
    if not asked:
        granularities = [replace(Granularity.parse(t.granularity, topic), is_earlier=True) for t in topic.earlier]
    articles = tuple(replace(article, outlet="") if article.outlet else article for article in topic.articles)
    blind = replace(topic, articles=articles, references={})
    if gold_dates:
        name = f"{name}+gold-dates"
        drafts = [_with_gold_dates(method, topic, blind, granularity) for granularity in granularities]
    else:
        drafts = method(blind, granularities)
    return [
        Timeline(
            topic.id,
            topic.title,
            granularity.label,
            draft.nodes,
            name,
            _notes(topic, granularity, draft),
            draft.tally,
            draft.set_aside,
            draft.dropped,
            topic.focus,
        )
        for granularity, draft in zip(granularities, drafts, strict=True)
    ]


def _with_gold_dates(method: Method, topic: Topic, blind: Topic, granularity: Granularity) -> Draft:
    reference = topic.references.get(granularity.label)
    if not reference:
        raise InputError(f"--gold-dates: topic {topic.id} has no reference at granularity {granularity.label}")
    return method(replace(blind, gold_dates=frozenset(node.date for node in reference)), [granularity])[0]


def _notes(topic: Topic, granularity: Granularity, draft: Draft) -> tuple[str, ...]:
    notes, found = list(draft.notes), len(draft.nodes)
    count = None if granularity.is_earlier else granularity.count
    if topic.earlier and count and found > count:
        notes.append(f"{count} nodes were asked for, but all {found} kept rows stay")
    elif count and found < count:
        notes.append(f"{granularity.count} nodes were asked for, but only {found} distinct events were found")
    elif not found:
        notes.append("no events were found")
    cited = {id for node in draft.nodes for id in node.sources} if topic.earlier else set()
    if absent := cited and cited - {article.id for article in topic.articles}:
        notes.append(f"{len(absent)} sources of kept rows are not among the articles; give the older articles too")
    if unusable := draft.tally.get("unusable_replies"):
        notes.append(f"{unusable} of the model's {draft.tally['replies']} replies could not be used")
    if draft.set_aside:
        notes.append(f"{SET_ASIDE}: {', '.join(f'{len(ids)} {why}' for why, ids in draft.set_aside.items())}")
    return tuple(notes)

"""What all methods have in common: they get a topic without its references, and their output is labelled alike."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from dtels.data_modules.errors import InputError
from dtels.data_modules.schema import Node, Timeline, Topic
from dtels.data_modules.text.granularity import Granularity


@dataclass(frozen=True)
class Draft:
    nodes: tuple[Node, ...]
    tally: Mapping[str, int] = field(default_factory=dict)
    set_aside: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


type Method = Callable[[Topic, Sequence[Granularity]], list[Draft]]


def run_method(
    method: Method, name: str, topic: Topic, asked: Sequence[str | int], gold_dates: bool = False
) -> list[Timeline]:
    """One timeline for each distinct granularity."""
    granularities = list(dict.fromkeys(Granularity.parse(given, topic) for given in asked))
    blind = replace(topic, references={})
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
            _notes(granularity, draft),
            draft.tally,
            draft.set_aside,
        )
        for granularity, draft in zip(granularities, drafts, strict=True)
    ]


def _with_gold_dates(method: Method, topic: Topic, blind: Topic, granularity: Granularity) -> Draft:
    reference = topic.references.get(granularity.label)
    if not reference:
        raise InputError(f"--gold-dates: topic {topic.id} has no reference at granularity {granularity.label}")
    return method(replace(blind, gold_dates=frozenset(node.date for node in reference)), [granularity])[0]


def _notes(granularity: Granularity, draft: Draft) -> tuple[str, ...]:
    notes, found = [], len(draft.nodes)
    if found < (granularity.count or 0):
        notes.append(f"{granularity.count} nodes were asked for, but only {found} distinct events were found")
    elif not found:
        notes.append("no events were found")
    if unusable := draft.tally.get("unusable_replies"):
        notes.append(f"{unusable} of the model's {draft.tally['replies']} replies could not be used")
    if draft.set_aside:
        notes.append(f"articles set aside: {', '.join(f'{len(ids)} {why}' for why, ids in draft.set_aside.items())}")
    return tuple(notes)

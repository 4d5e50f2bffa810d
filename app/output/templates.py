"""The HTML templates, filled in the language of the timelines."""

__lazy_modules__ = ["jinja2"]

from collections.abc import Sequence
from pathlib import Path

import jinja2

from dtels.data_modules.schema import Timeline
from dtels.data_modules.text.words import is_latin

MOST_SOURCES = 20

WORDS = {
    "en": {
        "granularity": "Granularity",
        "nodes": "{} events",
        "sources": "Sources: {}",
        "more": "and {} more",
        "articles": "{} articles",
        "axis": "Bars: articles for each {} day(s), at most {}. Dots: the events below.",
        "outside": "{} articles lie outside this span.",
    },
    "zh": {
        "granularity": "粒度",
        "nodes": "{} 个事件",
        "sources": "来源 {} 篇",
        "more": "另有 {} 篇",
        "articles": "{} 篇报道",
        "axis": "柱：每 {} 天的报道量，最多 {} 篇。点：下列事件。",
        "outside": "另有 {} 篇报道在此范围之外。",
    },
}


def render(name: str, timelines: Sequence[Timeline], **fields: object) -> str:
    language = "en" if is_latin("".join(node.summary for timeline in timelines for node in timeline.nodes)) else "zh"
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    template = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True).get_template(
        name
    )
    return template.render(fields, language=language, words=WORDS[language], most=MOST_SOURCES)

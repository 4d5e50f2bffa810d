"""The HTML templates, filled in the language of the timelines."""

__lazy_modules__ = ["jinja2"]

from collections.abc import Sequence
from pathlib import Path

import jinja2

from dtels.app.output.wording import grain_label, words_for
from dtels.data_modules.schema import Timeline


def render(name: str, timelines: Sequence[Timeline], **fields: object) -> str:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return environment.get_template(name).render(fields, words=words_for(timelines), grain_label=grain_label)

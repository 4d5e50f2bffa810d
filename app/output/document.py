"""Timelines as a Word document."""

import datetime as dt
import io
from collections.abc import Sequence
from typing import Any

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Pt, RGBColor

from dtels.app.output.cited import LISTED_SOURCES, CitedTimeline
from dtels.app.output.wording import grain_label, words_for
from dtels.data_modules.text.markup import visible


def as_docx(timelines: Sequence[CitedTimeline]) -> bytes:
    document, words = docx.Document(), words_for(timelines)
    about = document.core_properties
    about.title = visible(" · ".join(dict.fromkeys(timeline.title for timeline in timelines)))[:255]
    about.author = about.comments = ""
    about.created = about.modified = dt.datetime.now(dt.UTC)
    bullet = document.styles["List Bullet 2"]
    bullet.font.size, bullet.font.color.rgb = Pt(9), RGBColor.from_string("595959")
    for timeline in timelines:
        document.add_heading(visible(f"{timeline.title} · {grain_label(timeline, words)}"))
        for node in timeline.nodes:
            line, citations = document.add_paragraph(), timeline.citations(node)
            line.paragraph_format.keep_with_next = bool(citations)
            line.add_run(f"{node.date}  " + f"[{words['new']}] " * node.new).bold = True
            line.add_run(visible(node.summary))
            for citation in citations[:LISTED_SOURCES]:
                source = document.add_paragraph(visible(f"{citation.credit} "), bullet)
                _add_link(source, visible(citation.label), citation.link)
            if len(citations) > LISTED_SOURCES:
                document.add_paragraph(words["more"].format(len(citations) - LISTED_SOURCES), bullet)
    document.save(data := io.BytesIO())
    return data.getvalue()


def _add_link(paragraph: Any, text: str, address: str) -> None:
    """python-docx reads links, but has no call that writes one."""
    run = paragraph.add_run(text)
    if address:
        relation = paragraph.part.relate_to(address, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
        link, run.underline = OxmlElement("w:hyperlink", {qn("r:id"): relation}), True
        run.element.addprevious(link)
        link.append(run.element)

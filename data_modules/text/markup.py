"""Text without its markup."""

import html
import re

import lxml.etree
import lxml.html
from lxml.html import defs

_ATTRIBUTE = r"""\s+[a-z_:][-\w:.]*(?:\s*=\s*(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+))?"""
_ELEMENTS = "|".join(sorted(defs.tags | {"main", "picture", "svg", "path", "o:p"}))
_TAG = re.compile(rf"</?(?:{_ELEMENTS})(?:{_ATTRIBUTE})*\s*/?>|<!--|<!doctype", re.IGNORECASE | re.ASCII)
"""HTML's own tags. Any other `<` is text, as in 气温<-5℃ or <VOCs管理办法>."""
_TEXT_BRACKET = re.compile(rf"(?!{_TAG.pattern})<", _TAG.flags)
_INVISIBLE = re.compile(
    r"\x1b\[[0-9;?]*[a-zA-Z]|<[|｜][\w▁]{1,40}[|｜]>"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b-\u200f\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff\ufffe\uffff]"
)


def visible(text: str) -> str:
    """Text without chat-template tokens, terminal codes or invisible characters."""
    return _INVISIBLE.sub("", text)


def plain(text: str) -> str:
    """Visible text without HTML."""
    text = visible(html.unescape(text))
    if not _TAG.search(text):
        return text.strip()
    page = lxml.html.document_fromstring(f"<div>{_TEXT_BRACKET.sub('&lt;', text.replace('&', '&amp;'))}")
    lxml.etree.strip_elements(page, "script", "style", with_tail=False)
    for block in page.iter("br", *defs.block_tags):
        block.tail = f"\n{block.tail or ''}"
    return page.text_content().strip()

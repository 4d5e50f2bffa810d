"""Text without its markup."""

import html
import re

_MARKUP = re.compile(r"<(script|style)\b[^<>]*>[^<]*</\1\s*>|<[/!]?[a-zA-Z|｜-][^<>]{0,2000}>", re.IGNORECASE)
_BLOCK_END = re.compile(r"<(?:br\s*/?|/p|/div|/li|/h\d)>", re.IGNORECASE)
_INVISIBLE = re.compile(
    r"\x1b\[[0-9;?]*[a-zA-Z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b-\u200f\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff]"
)


def plain(text: str) -> str:
    """Text without markup, chat-template tokens, terminal codes or invisible characters."""
    text = _INVISIBLE.sub("", html.unescape(text))
    return _MARKUP.sub("", _BLOCK_END.sub("\n", text)).strip()

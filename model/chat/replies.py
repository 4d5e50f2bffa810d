"""What a chat model answers."""

import json
import re
from typing import Any, NamedTuple


class Reply(NamedTuple):
    text: str
    is_whole: bool = True
    """False if the answer ran into its token limit."""
    refusal: str = ""
    """What the server said, if it refused this one prompt, as a content filter does."""


def json_in(text: str, kind: type) -> Any:
    """The first JSON value of this kind in a reply, whatever prose or code fence surrounds it, or None."""
    for opening in re.finditer(r"\{" if kind is dict else r"\[", text):
        try:
            return json.JSONDecoder(strict=False).raw_decode(text, opening.start())[0]
        except (ValueError, RecursionError):
            continue
    return None

"""The words of an article that support a line."""

from dtels.data_modules.schema import BODY_CHARS, Article
from dtels.data_modules.text.chinese import simplified
from dtels.data_modules.text.words import bigrams, sentences, squeeze

PASSAGE_CHARS = 200
LEAST_SHARE = 0.2
"""A sentence that holds less of a line does not support it."""


def passage(article: Article, line: str) -> str:
    """The sentence of the body that holds most of the line. It is the headline only if the body has none."""
    wanted, title = bigrams(simplified(line)), squeeze(article.title)

    def held(text: str) -> int:
        return len(wanted & bigrams(simplified(text)))

    body = (
        text for text in sentences(article.text[:BODY_CHARS].removeprefix(article.title)) if squeeze(text) not in title
    )
    best = max(body, key=held, default="")
    text = best if held(best) >= LEAST_SHARE * len(wanted) or not article.title else article.title
    if len(text) <= PASSAGE_CHARS:
        return text
    starts = [*range(0, len(text) - PASSAGE_CHARS, 10), len(text) - PASSAGE_CHARS]
    shares = [held(text[start : start + PASSAGE_CHARS]) for start in starts]
    fullest = [start for start, share in zip(starts, shares, strict=True) if share == max(shares)]
    start = fullest[len(fullest) // 2]
    return "…" * bool(start) + text[start : start + PASSAGE_CHARS] + "…" * (start + PASSAGE_CHARS < len(text))

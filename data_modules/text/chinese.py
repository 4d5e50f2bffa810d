"""What libraries know about Chinese: its two scripts, its numerals, and its words with their parts of speech."""

__lazy_modules__ = ["cn2an", "rjieba"]

import re
from functools import cache, lru_cache
from itertools import batched

import cn2an
import opencc_pyo3
import rjieba

NUMERAL = "[〇零一二两三四五六七八九十百千]+"


def simplified(text: str) -> str:
    """The text in simplified script, character for character. Texts are compared in that script."""
    traditional, table = _scripts()
    return text.translate(table) if traditional.search(text) else text


def number_of(written: str) -> int | None:
    """The value of digits or of a Chinese numeral, or None if it is not well formed."""
    try:
        return int(written if written.isdecimal() else cn2an.cn2an(written, "smart"))
    except ValueError:
        return None


def figures(text: str) -> set[str]:
    """A text's numbers in digits, each with its 万 or 亿. A lone 一 is left out, as it is mostly part of a word."""
    found = re.findall(rf"(\d+(?:[.,]\d+)*|{NUMERAL})[多余]?([百千万亿]*)", text)
    return {
        f"{number if number[0].isdecimal() else number_of(number) or number}{unit}"
        for number, unit in found
        if number + unit != "一"
    }


@lru_cache(maxsize=1 << 14)
def tagged(text: str) -> tuple[tuple[str, str], ...]:
    """The words of a text, each with jieba's tag, such as `v` for a verb, `nr` for a person and `ns` for a place."""
    return tuple(rjieba.tag(text))


@cache
def _scripts() -> tuple[re.Pattern[str], dict[int, str]]:
    """OpenCC gets a few characters at a time: on longer texts it starts threads, which hang in a forked process."""
    converter, characters = opencc_pyo3.OpenCC("t2s"), list(map(chr, range(0x4E00, 0xA000)))
    converted = " ".join(converter.convert(" ".join(some)) for some in batched(characters, 100)).split()
    table = {ord(old): new for old, new in zip(characters, converted, strict=True) if old != new}
    # A few, such as 著 and 乾, belong to both scripts, so they do not show that a text is traditional.
    telling = (chr(code) for code in table if not chr(code).encode("gb2312", "ignore"))
    return re.compile(f"[{''.join(telling)}]"), table

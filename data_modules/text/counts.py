"""The node count that an instruction states. A number counts unless it measures something else."""

import re

from dtels.data_modules.text.chinese import NUMERAL, number_of
from dtels.data_modules.text.cues import READ_CHARS

MAX_COUNT = 1000

_ONES = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ENGLISH = {word: value for value, word in enumerate(f"{_ONES} eighteen nineteen".split(), 1)}
_ENGLISH |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_WORD = rf"\b(?:{'|'.join(_ENGLISH)}|dozen|hundred)\b"
_NUMBER = rf"\d+(?:\.\d+)?|{NUMERAL}|{_WORD}(?:[- ](?:and )?{_WORD})*"
_QUANTITY = re.compile(rf"(?:(?:{_NUMBER})\s*(?:-(?![a-z])|[~–到至或]|to |or |and (?=\d))\s*)?(?P<number>{_NUMBER})")
_PERIOD = r"(?:[天日周月年]|星期|礼拜|季度|小时|(?:day|week|month|year|quarter|hour|decade)s?\b)"
_TIME = re.compile(
    rf"(?:{_NUMBER}|[半几上本这今去昨]|\b(?:last|past|this|recent))[\s-]*个?多?{_PERIOD}(?!一[天日])|最近|近期|\d{{4}}-\d"
    rf"|(?:每|\b(?:per|a|each|every) )个?{_PERIOD}\D{{0,4}}(?:{_NUMBER})"
    rf"|(?:{_NUMBER})[^,;]{{0,12}}\b(?:per|a|each|every) {_PERIOD}"
    r"|[每按逐]个?(?:[周月年]|星期|季度)|\b(?:week|month|year|quarter)ly\b|\b(?:by|per) (?:week|month|year)"
    r"|\b(?:since|in|from|after|before|until) (?:19|20)\d\d\b"
)
"""A span of time, or a rate. Neither is a count."""
_IDIOM = re.compile(
    r"每一?[个条件天]|一(.)一\1|一个[都也不]|(?<=[给要来写做出成])我?一[个条份](?!节点|事件|$)|\bone by one\b"
)
_NODES = re.compile(
    r"\s*[多来余]?(?:[个条件项则行段步幕]|大(?!堆)|节点|事件|(?<![一两\d])点)"
    r"|[\s-]+(?:[a-z-]+ ){0,2}(?:node|event|line|item|point|entr|bullet|milestone|thing|step|moment|highlight|dev)"
)
_LIMIT = re.compile(
    r"(?:前|最多|至多|最少|至少|[超少多]于?过?|约|\btop|\bmost|\bleast|\bthan|\bup to|\bunder|\bmax)\s*$"
)
_OTHER_UNIT = re.compile(r"[\s-]*(?:个?字|%|倍|words?\b|char)")
_READING_TIME = re.compile(r"[\s-]*(?:分钟|秒|页|屏|min|sec|page|slide)")
_BELOW = re.compile(r"(?:(?<!不)(?<!不要)少于|不到|(?<!no )(?<!not )(?:fewer|less) than|\bunder)\s*$")
_ABOVE = re.compile(r"(?:(?<![不别])(?<!不[要能得])(?:多于|超过)|(?<!no )(?<!not )more than)\s*$")


def count_in(text: str) -> int | None:
    """The count in lower-case, simplified text, or None if it has none. What cannot be done is a `ValueError`."""
    if re.search(r"[^\W\d_]", text) is None and not text.isdecimal():
        text = text if _QUANTITY.fullmatch(text) else "0"
    text = text[:READ_CHARS]
    if _TIME.search(text.replace("每一天", "").replace("一天一天", "")):
        raise ValueError("a span of time or a rate is no granularity; give a count, and --since or --until")
    counts = {count for match in _QUANTITY.finditer(_IDIOM.sub(" ", text)) if (count := _count(match)) is not None}
    if len(counts) > 1:
        raise ValueError(f"it has the counts {' and '.join(map(str, sorted(counts)))}; give one")
    if any(not 1 <= count <= MAX_COUNT for count in counts):
        raise ValueError(f"a count is a whole number from 1 to {MAX_COUNT}")
    return min(counts, default=None)


def _count(match: re.Match[str]) -> int | None:
    """Of a range, such as 5-8 or 五六个, the upper end. Numerals in words also make idioms, so they need a sign."""
    number, before, after = match["number"], match.string[: match.start()], match.string[match.end() :]
    if _OTHER_UNIT.match(after):
        raise ValueError("a length in words or characters cannot be kept to; give a count of nodes")
    if before.endswith("第") or after.startswith("几") or before.endswith("几"):
        raise ValueError("the count is not clear; give a number of nodes")
    is_counted = (
        number[0].isdecimal() or not before + after or _NODES.match(match.string, match.end()) or _LIMIT.search(before)
    )
    if not is_counted or _READING_TIME.match(after):
        return None
    return _value(number) - bool(_BELOW.search(before)) + bool(_ABOVE.search(before))


def _value(number: str) -> int:
    if number[0].isascii() and number[0].isalpha():
        value = 0
        for word in re.findall(_WORD, number):
            value = value + _ENGLISH[word] if word in _ENGLISH else max(value, 1) * (12 if word == "dozen" else 100)
        return value
    upper_end = re.sub(r"[一二两三四五六七八](?=[二两三四五六七八九])", "", number)
    return 0 if len(number) > 9 or "." in number else number_of(upper_end) or 0

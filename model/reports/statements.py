"""What a sentence says happened on the day that it names."""

import re
from typing import NamedTuple

from dtels.data_modules.text.mentions import Mention
from dtels.data_modules.text.words import is_latin, one_line
from dtels.model.reports.stance import DENIAL, REJOINDER, STANCE

DATE_WITHIN, SENTENCE_CHARS = 30, 400
"""A date that stands further into its sentence belongs to a lesser clause."""

_END = re.compile(r"[。！？!?\n]+[”」]?|(?<!\b[A-Z])(?<!\b[A-Z][a-z])\.(?=\s+[A-Z\"“]|$)")
_BEFORE_DATE = re.compile(
    r"(?:(?:当地|北京|美东|[^\W\d]{2}(?=时间$))时间|今年|[早就]在|直到|[在于今昨]|\b[Oo]n|[\s\"（(])*$"
)
_BOUND_BEFORE = re.compile(r"(?:[从自至到以照、和及是为]|截止|\b(?:since|until|from|by|of))$")
_BOUND_AFTER = re.compile(r"[^，,：:]{0,4}的|[至到、\-—~]|[和及]\d|以[来前后]|之?[前后](?![往来])")
"""What makes a date the end of a span, one of a list, or part of a noun."""
_CLOCK = r"[\d零一二两三四五六七八九十]+"
_AFTER_DATE = re.compile(
    rf"(?:凌晨|清晨|早[上间晨]|[上中下]午|傍晚|晚[间上]|深夜|夜[间里]|当[天日晚]|[晚早电讯](?![会宴餐期])|(?:消息|报道)称?(?=[，,：:])|左右|前后|[许起](?=\W)"
    rf"|{_CLOCK}[时点:：](?:半|多|整|许|{_CLOCK}分?许?)?|[（(][^）)]{{1,8}}[）)]|[\s，,：:)）】])*"
)
_ATTRIBUTION = re.compile(
    r"^[\"\s]*(?:(?:(?:根?据|综合)[^，,]{1,24}|[^，,]{0,20}记者[^，,]{0,20}(?:获悉|了解到|注意到)"
    r"|近日|日前|最近|近期|此前|随后|此外|不过|同时)[，,]|[【（(][^】）)]{1,24}[】）)]\s*)*"
)
_DATELINE = re.compile(r"[电讯](?![影视话力网])|消息|报道")


class Dated(NamedTuple):
    sentence: str
    statement: str
    """The sentence without its date, and without the words that only say who reported it."""


def first_sentence(text: str) -> str:
    return one_line(text[: _end_of_claim(text, 0)])


def _end_of_claim(text: str, start: int) -> int:
    """Where a sentence ends, or the next one if that takes it back, as 经核实，该消息不实 does."""
    for is_first in (True, False):
        end = _END.search(text, start, start + SENTENCE_CHARS)
        start = end.end() if end else min(start + SENTENCE_CHARS, len(text))
        if is_first and not (REJOINDER.match(text, start) and DENIAL.search(text, start, start + DATE_WITHIN)):
            break
    return start


def without_attribution(sentence: str) -> str:
    attribution = _ATTRIBUTION.match(sentence)
    assert attribution
    return sentence if STANCE.search(attribution[0]) else sentence[attribution.end() :]


def dated_statement(text: str, mention: Mention) -> Dated | None:
    """The statement that a date belongs to. There is none if the date only qualifies a noun, as in 3月5日发生的事故."""
    start = max(mention.start - DATE_WITHIN - 1, 0)
    opening = max((end.end() for end in _END.finditer(text, start, mention.start)), default=0)
    if mention.start - opening > DATE_WITHIN:
        return None
    stop = _end_of_claim(text, mention.end)
    before, after = text[opening : mention.start].rpartition("；")[2], text[mention.end : stop].partition("；")[0]
    subject = _BEFORE_DATE.sub("", before, count=1)
    if _BOUND_BEFORE.search(subject) or _BOUND_AFTER.match(after):
        return None
    if (_DATELINE.match(after) or re.search("[，,]$", subject)) and not STANCE.search(subject):
        subject = ""  # It only says who reported this, or is a clause of its own.
    rest = _AFTER_DATE.sub("", after, count=1).replace("#", "")
    statement = one_line(without_attribution(subject + " " * is_latin(rest) + rest))
    if is_latin(statement):
        statement = statement[:1].upper() + statement[1:]
    return Dated(one_line(text[opening:stop]), statement)

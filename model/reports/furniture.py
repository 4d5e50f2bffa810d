"""Cleaning a headline of what its site has put around it, and of nothing that bears on whether it is true."""

import re

from dtels.data_modules.text.words import HAN, is_latin, one_line
from dtels.model.reports.stance import STANCE

_COLUMN = (
    r"(?:独家|最新(?:消息|进展|通报|回应)?|快讯|突发|重磅|刚刚|视频|组图|图[文集片]?|现场|直播|关注|注意|速看|速递|热[点搜闻]"
    r"|详讯|简讯|原创|原标题|回顾|官宣|定了|后续|早报|晚报|权威发布|滚动|更新|深度|聚焦|直击|全文|文章|转[帖载]|附\w{1,4}|\d+"
    r"|breaking(?: news)?|exclusive|update|watch|video|live)"
)
_OPENING = re.compile(
    rf"^(?:“[^”]{{0,8}}{_COLUMN}”|{_COLUMN}(?<!\d)(?:\s*[:：！!，,·]|(?<=[{HAN}])\s)|[\s*>·•:：，,、-])+\s*",
    re.IGNORECASE,
)
_LABEL = re.compile(r"^[【\[（(]([^】\]）)]{1,12})[】\]）)]\s*|\s*[【\[（(]([^】\]）)]{1,12})[】\]）)]$")
_SITE = r"(?:[网报台社号]|新闻|在线|频道|财经|资讯|客户端|中心|政府|知乎|百科|视频|体育|娱乐|媒体?|\.com|\.cn)"
_TAIL = re.compile(
    rf"(?:\s*[-—―–]+\s*[^-—―–，,：:\s]{{0,12}}{_SITE}|(?<=[{HAN}”？！》])(?:\s*--|\s[-–])\s*[^-，,：:]{{1,10}}"
    rf"|\s[-–—]\s(?:[A-Z][\w.]*\s?){{1,4}}|(?<=[{HAN}])(?<![至于到在为])\s*\d{{4}}年\d+月\d+日)$",
    re.IGNORECASE,
)
_KEYWORDS = re.compile(rf"\s*-\s*(?=\S*[{HAN}])[^\s,-]{{1,8}}(?:,[^\s,-]{{1,8}}){{2,}},?$")
"""A list for search engines, such as -大桥,青屿,通车."""
_BAR = re.compile(rf"\s*(?:[|｜丨︱]|_(?=[{HAN}])|(?<=[{HAN}])_)+\s*")
_QUOTED = re.compile(r'[“”"]([^“”"]+)[“”"]')
SHORT_LABEL = 3
"""Names of columns are longer than this. A shorter label that is not known to be one may qualify the headline."""


def strip_furniture(title: str) -> str:
    """A title without its column, its tags and its site. A label that qualifies it, such as 辟谣, opens it instead."""
    parts = _BAR.split(one_line((title if is_latin(title) else _QUOTED.sub(r"“\1”", title)).replace("#", " ")))
    title = max(parts, key=len)
    place = parts.index(title)
    kept = [*filter(_qualifies, parts[:place]), *(part for part in parts[place + 1 :] if _is_verdict(part))]
    for _ in range(3):
        if (tail := _TAIL.search(title)) and not _is_verdict(tail[0]) and _is_site_tail(tail[0], title):
            title = title[: tail.start()]
        if (keywords := _KEYWORDS.search(title)) and not STANCE.search(keywords[0]):
            title = title[: keywords.start()]
        title = _OPENING.sub("", title)
        if label := _LABEL.search(title):
            is_kept = _qualifies(label[1]) if label[1] else _is_verdict(label[2])
            kept += [label[1] or label[2]] * is_kept
            title = title[: label.start()] + title[label.end() :]
    return (": " if is_latin(title) else "：").join([*kept, title]).strip()


def _qualifies(label: str) -> bool:
    is_column = re.fullmatch(rf"{_COLUMN}|.*{_SITE}|\W*", label, re.IGNORECASE)
    return _is_verdict(label) or (not is_column and len(label) <= SHORT_LABEL)


def _is_verdict(label: str) -> bool:
    return len(label) <= 12 and bool(STANCE.search(label)) and ("谣" in label or not re.search(f"{_SITE}$", label))


def _is_site_tail(tail: str, title: str) -> bool:
    """A dash may also stand within a name, as in “星舟-2”, or in English before an aside."""
    is_in_name = re.search(r"[”》）)]|^\s*[-—–]+\s*\d", tail)
    return not is_in_name and (not is_latin(title) or tail.istitle() or tail.isupper() or "." in tail)

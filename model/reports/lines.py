"""Turning a headline or a sentence into lines that could stand in a timeline."""

import re

from dtels.data_modules.text.words import HAN, is_latin, one_line, squeeze, terms, width

MIN_WIDTH, MAX_WIDTH = 7, 42

_LABEL = (
    r"(?:独家|最新(?:消息|进展|通报|回应)?|快讯|突发|重磅|刚刚|视频|组图|图文|现场|直播|关注|注意|速看|速递|热点|热搜|详讯|简讯|原创"
    r"|原标题|回顾|官宣|定了|后续|早报|晚报|权威发布|breaking(?: news)?|exclusive|update|watch|video|live)"
)
_PREFIX = re.compile(
    rf"^(?:[【\[（(][^】\]）)]{{1,10}}[】\]）)]|“[^”]{{0,8}}{_LABEL}”"
    rf"|{_LABEL}(?:\s*[:：！!，,·]|(?<=[{HAN}])\s)|[\s*>·•:：，,、-])+\s*",
    re.IGNORECASE,
)
_SITE = r"(?:网|新闻|日报|晚报|时报|在线|频道|财经|资讯|客户端|电视台|中心|政府|知乎|百科|视频|体育|娱乐|\.com|\.cn)"
_SUFFIX = re.compile(
    rf"(?:\s*[-—―–]+\s*[^-—―–，,：:\s]{{0,12}}{_SITE}|\s*[（(【\[](?:组?图|全文|视频|附\w{{1,4}}|\d+)[）)】\]]"
    rf"|\s[-–—]\s(?:[A-Z][\w.]*\s?){{1,4}}|(?<=[{HAN}])(?<![至于到在为])\s*\d{{4}}年\d+月\d+日)$"
)
_BAR = re.compile(rf"\s*(?:[|｜丨︱]|_(?=[{HAN}])|(?<=[{HAN}])_)+\s*")
_BOUNDARY = re.compile(
    rf"(?:[，。；;！!？?]|,(?!\d{{3}})|…+|\.{{3,}})+\s*|(?<=[{HAN}”》])\s+(?=[{HAN}“《\d])(?![\d.]+(?:[\s，]|$))"
)
"""A space parts clauses, unless it is one of a pair around a number."""
_LATIN_BOUNDARY = re.compile(r"[;!?]+\s*|\.$")
"""A comma in English sets off an aside as often as a clause, so lines are not cut there."""
_BAIT = re.compile(
    r"^(?:Why|How|What|Opinion|Analysis|Review|Explainer)\b|(?i:you (?:need to|won.t|should)|here.s (?:why|what|how))|"
    r"[？?]|网友[：:直纷们热怒炸]|评论区|看完|真相(?:来了|了|是)|原来|竟然?|震惊|太\w{1,3}了|[吗呢吧啊呀啦][\W]*$|你|咋|啥|如何|是否|能否|带你|小编|市场分析|为何|为什么|怎么"
    r"|什么|哪些|意味着|一文|盘点|速看|来了\W*$|这么说|[→↓↗]|作文素材|剖析|解读|大瓜|炸锅|泪目|破防|细节曝光|信息量|这[些样个几次一两三]|背后|揭秘|内幕|冲上热搜|登上?热搜|引\w{0,2}热议"
    r"|又双叒|^(?:直击|实拍|航拍|浅[谈析])|(?:见闻|侧记|纪实|聊了?聊|是[他她])\W*$|^引[发起]?\w{0,2}关注|值得关注"
)
_CREDITS = re.compile(r"记者 |编\s?辑[：:丨|]|作\s?者[：:丨|]|来源[：:]|本文转自|图片来源|图为|原标题|\S 摄$|日[电讯]")
_DEPENDENT = re.compile(
    r"[并但而且还也却又就更才其该这那他她它因涉被将已曾]|由于|随后|同时|此外|因此|所以|以及|对此|称|表示|[a-z]"
)
_UNFINISHED = re.compile(
    r"(?:[后前时间的和与及在对称说于至]|高达|表示|指出|报道|消息|显示|获悉|透露|发文|认为|[：:、])$|[：:，]因[^，]*$"
)
_NEEDS_MORE = re.compile(
    r"^(?:[被在]|就(?![业医职任读诊寝餐])|针对|[对关由]于|为了|随着)|(?<![原死起病基])因(?!.*[被遭而致获])"
)
"""A clause that may end a whole headline, but not one that is cut short."""
_CAPTION = re.compile(r"^在[^，]+，[^，]+在|(?:事故现场|一角)$")
_QUOTED = re.compile(r'[“”"]([^“”"]+)[“”"]')
_QUOTES = dict(zip("“《（(「【", "”》）)」】", strict=True))


def strip_furniture(title: str) -> str:
    """A title without column labels, tags and the name of its site."""
    title = max(_BAR.split(one_line(title.replace("#", " "))), key=len)
    for _ in range(3):
        title = _SUFFIX.sub("", title)
    return _PREFIX.sub("", title if is_latin(title) else _QUOTED.sub(r"“\1”", title)).strip()


def is_bait(line: str) -> bool:
    """Whether a line teases, asks or reports the audience, where it should state an event."""
    return bool(_BAIT.search(line))


def lines_of(text: str, subject: frozenset[str], limit: int = 6) -> list[str]:
    """The runs of a text's clauses that can stand alone, those from its start and the longest first.

    A run starts at the beginning, after an exclamation or a very short clause, or where a clause opens with one of
    the `subject` terms. If the text names the subject, so must the run. Otherwise it would lose whom it is about.
    """
    parts = _split(text)
    if len(parts) > 1 and parts[-1][1].startswith(("…", "...")):
        parts.pop()  # The site has cut it off.
    parts = parts[:6]
    named = subject & terms(text)
    lines = []
    for first, (clause, gap) in enumerate(parts):
        before, gap_before = parts[max(first - 1, 0)]
        after_hook = gap_before[:1] in "！!？?。" or (first == 1 and width(before) <= 4)
        if first and (_DEPENDENT.match(clause) or not (after_hook or subject & terms(clause[:4]))):
            continue
        if gap[:1] in ("！", "!") and width(clause) < MIN_WIDTH and not subject & terms(clause):
            continue  # An outcry, such as "痛心！".
        for last in reversed(range(first, len(parts))):
            run = list(map("".join, parts[first : last + 1]))
            line = _tidy("".join(run))
            is_clean = not any(map(is_bait, run)) and _stands_alone(line) and not _UNFINISHED.search(line)
            is_cut_badly = first == last < len(parts) - 1 and _NEEDS_MORE.search(line)
            if is_clean and not is_cut_badly and (not named or named & terms(line)):
                lines.append(line)
    return lines[:limit]


def whole_line(headline: str) -> list[str]:
    """A headline that is too short or too long for `lines_of`, as it is, unless it is bait."""
    line = _tidy(headline)
    fits = len(squeeze(line)) >= 4 and width(line) <= 2 * MAX_WIDTH
    return [line] if fits and _is_balanced(line) and not is_bait(line) else []


def _split(text: str) -> list[tuple[str, str]]:
    """Clauses, each with the punctuation after it."""
    parts: list[tuple[str, str]] = []
    start = 0
    for boundary in (_LATIN_BOUNDARY if is_latin(text) else _BOUNDARY).finditer(text):
        parts.append((text[start : boundary.start()], boundary.group()))
        start = boundary.end()
    return [(clause, gap) for clause, gap in [*parts, (text[start:], "")] if clause.strip()]


def _tidy(run: str) -> str:
    line = run.strip().rstrip("，,。；;！!…. ")
    return line if is_latin(line) else re.sub(r"\s*(?:[！!。…，]+|,(?!\d{3}))\s*", "，", line)


def _stands_alone(line: str) -> bool:
    fits = MIN_WIDTH <= width(line) <= MAX_WIDTH
    return fits and _is_balanced(line) and not _CREDITS.search(line) and not _CAPTION.search(line)


def _is_balanced(line: str) -> bool:
    return all(line.count(left) == line.count(right) for left, right in _QUOTES.items()) and line.count('"') % 2 == 0

"""The grain that an instruction asks for, by its cue words, in Chinese or English."""

import re
from typing import Literal

from dtels.data_modules.text.chinese import simplified

Grain = Literal["coarse", "medium", "fine"]

READ_CHARS = 500
"""Cues are compared in pairs, so only this much of an instruction is read."""

_MEDIUM = re.compile(
    r"中等|适中|适度|适当|折中|一般|普通|正常|不[长多粗]不[短少细]|太.{1,2}也(?:别|不要?)太"
    r"|\b(?:medium|moderate|mid\b|middl|normal|average|balanced|neither|(?<!much )(?<!ything )(?<!othing )in.between)"
)
_COARSE = (
    r"长话短说|抓大放小|宁少勿多|宁缺毋滥|能多[短简少]就多|走马观花|蜻蜓点水|点到为止|一笔带过|惜字如金|一目了然|三言两语"
    r"|粗|简|概|(?<![省忽])略(?!去)|大[致体事意面方节]|要[点闻紧害]|重[点大要]|关键|主[要线干]|核心|精[炼练要华选]|短|少|扼要"
    r"|[提大]纲|几[件条个句眼]|里程碑|转折|决定性|脉络|轮廓|框架|骨[架干]|宏观|总体|[总速]览|摘要|[总小]结|一眼|一句话|懒人"
    r"|[浓压]缩|快速|赶[时紧]|没(?:时间|空|耐心)|头条|干货|笼统|省流|大的|稀疏|粒度[^，,]{0,2}[大低]"
    r"|一[页屏]|幻灯片|ppt|卡片|便[利签]|推送|朋友圈|[一两半几]分钟|[十几]秒|电梯"
    r"|\b(?:long story short|cut to the chase|to the point|zoom(?:ed)?.(?:all the way )?out|scratch the surface"
    r"|coarse|brie(?:f(?!ing)|fly)|brevity|short|concise|succinct|terse|compact|condens|abridg|distil|trim"
    r"|overview|overall|outline|sketch|(?:high|top).level|general idea|low.(?:res|granul)|cliffs?.?notes"
    r"|big|broad|key\b|main\b|major|important|significant|pivotal|critical|crucial|decisive|landmark|core\b"
    r"|highlight|headlines|gist|rough|milestone|turning.point|essen|basics|bare|few|handful|minimal|sparse|simple"
    r"|quick|fast\b|nutshell|summar|recap|digest|snapshot|skim|glance|bird|tl;?dr|bottom.line|hurry|boil|tight"
    r"|lean\b|less\b|fits? (?:in|on)|slide|tweet|sidebar|elevator|(?:one|two|a|five) minutes?|seconds)"
)
_FINE = (
    r"宁多勿少|宁滥勿缺|能\w多少\w多少|一五一十|来龙去脉|前因后果|从头到尾|原原本本|面面俱到|应有尽有|抽丝剥茧|鸡毛蒜皮|掰开"
    r"|细|详|完整|全[面部程过貌都套]|[要齐最越求么]全|所有|统统|每[个一天件条次步]|[逐按][日天条一步场]|一([天步帧件条])一\1"
    r"|充分|丰富|长|多|深[入度挖扒究]|透|展开|始末|复盘|还原|地毯式|实录|论文|[存归留]档|档案|放大镜"
    r"|密|小[事的]|(?<=再)小|琐|零碎|次要|枝节|边角|[啰罗]嗦|絮叨|废话|流水账|精确|具体|粒度[^，,]{0,2}[小高]|[都也][放列写给要收]"
    r"|\b(?:(?<!are )(?<!s )(?<!m )fine|high.res|detail|full|complete|comprehensive|exhaustive|thorough|every"
    r"|each\b|all\b(?! (?:i|we) )|whole|entire|(?<!low.)granular|uncut|unabridged|kitchen sink|soup to nuts|microscop"
    r"|in.depth|deep|long(?! as (?:it|the))|lengthy|extensive|expan|elaborat|flesh|verbose|meticulous|dense|daily|minor"
    r"|secondary|routine|small(?:est)? (?:stuff|thing|step|event|update|dev)|little (?:thing|step|event|update|dev)"
    r"|minutiae|nitty|specifics|weeds|zoom(?:ed)?.in|(\w+).by.\2|start.to.finish|as.(?:much|many)|more\b(?! than)"
    r"|a lot|loads|wall of text|dissertation|thesis|archiv)"
)
_DENIED_BEFORE = re.compile(
    r"(?:不(?![怕厌管论如])[要用必需想能]?|(?<![特分区级])别|无[需须]|没必要|勿|切忌|与其|省[略掉去]|[略删]去|忽略|去掉|跳过"
    r"|\b(?:no|not|nothing|never|without|skip|spare|omit|ignore|drop|cut|less|leave out|dont|avoid|out of"
    r"|anything but|(?:rather|more) than|instead of|beyond|already know)\b|n[’']t)"
    r"(?:(?!\b(?:and|but|just want)\b|只要|就要)[^，,;；。.—]){0,24}$"
)
_EXCESSIVE = re.compile(r"(?:太|过于|\btoo )$")
"""A complaint, such as "too long", asks for the opposite. So does its denial, "not too long"."""
_DENIED_AFTER = re.compile(
    r"[^，,;；。.]{0,6}(?:不[要用必看够行写]|[别甭][写提放列]|就算了|免了|(?<!不要)[省去删筛]掉|跳过|无[需须]\w{2})[了啦吧]?(?:\W|$)"
    r"|[^,;.]{0,8}(?:won|isn)[’']t"
)
_OMISSION = re.compile(
    r"(?:不[要能许可]?|别|勿|无|未|没有|(?<!不)怕)(?:有|任何)*(?:遗?漏|缺|落下?|省略?|删减?|跳[过着]|放过|错过|合并)"
    r"|\b(?:(?:don[’']?t|do not|never|without) (?:skip|omit|miss|leav|cut|drop|hold back)"
    r"|(?:leave|skip|omit|miss|spare|gloss over) no|no (?:omission|gap)|nothing (?:left|omitted|skipped|missing))"
)
"""Asking that nothing be left out. Whatever follows, that is the finest grain."""


def grain_of(words: str) -> Grain | None:
    """Each cue is a vote, which a denial in its clause turns round."""
    words = simplified(words[:READ_CHARS]).lower()
    if _MEDIUM.search(words):
        return "medium"
    if _OMISSION.search(words):
        return "fine"
    cues = [(cue, sign) for pattern, sign in ((_COARSE, -1), (_FINE, 1)) for cue in re.finditer(pattern, words)]
    leaning = sum(
        -sign if _is_turned(cue) else sign for cue, sign in cues if not any(_holds(other, cue) for other, _ in cues)
    )
    return None if leaning == 0 else "fine" if leaning > 0 else "coarse"


def _is_turned(cue: re.Match[str]) -> bool:
    before = cue.string[: cue.start()]
    return bool(
        _DENIED_BEFORE.search(before) or _EXCESSIVE.search(before) or _DENIED_AFTER.match(cue.string, cue.end())
    )


def _holds(idiom: re.Match[str], cue: re.Match[str]) -> bool:
    """The "long" of "long story short" is no cue."""
    return idiom.span() != cue.span() and idiom.start() <= cue.start() and cue.end() <= idiom.end()

"""The grain that an instruction asks for, by its cue words, in Chinese or English."""

import re
from typing import Literal

Grain = Literal["coarse", "medium", "fine"]

_MEDIUM = re.compile(
    r"中等|适中|适度|适当|折中|一般|普通|正常|不[长多粗]不[短少细]|太.{1,2}也(?:别|不要?)太"
    r"|\b(?:medium|moderate|mid\b|middl|normal|average|balanced|neither|in.between)"
)
_COARSE = (
    r"粗|简|概|(?<![省忽])略(?!去)|大[致体事意面方节]|要[点闻紧]|重[点大要]|关键|主[要线干]|核心|精[炼练要华选]|短|少|扼要|[提大]纲"
    r"|几[件条个句眼]|里程碑|转折|脉络|轮廓|框架|骨[架干]|宏观|[总速]览|摘要|总结|一目了然|一眼|一句话|三言两语"
    r"|[浓压]缩|快速|赶时间|没时间|头条|干货|笼统|省流|大的|粒度[^，,]{0,2}[大低]"
    r"|\b(?:coarse|brief|short|concise|succinct|terse|compact|condens|abridg|overview|outline|(?:high|top).level"
    r"|big|broad|key\b|main\b|major|important|significant|pivotal|critical|crucial|core\b|highlight|headlines|gist"
    r"|rough|milestone|turning.point|essential|basics|bare|few|handful|minimal|sparse|simple|quick|nutshell|summar"
    r"|recap|digest|snapshot|skim|glance|bird|tl;?dr|zoom(?:ed)?.out|bottom.line|hurry|boil|tight|lean\b|less\b"
    r"|low.(?:res|granul))"
)
_FINE = (
    r"细|详|完整|全[面部程过貌都]|[要齐最越]全|所有|每[个一天件条次步]|[逐按][日天条一步]|一[天步]一[天步]|一五一十"
    r"|充分|丰富|长|多|深[入度挖]|透|展开|来龙去脉|前因后果|从头到尾|始末|原原本本|面面俱到|应有尽有|复盘"
    r"|密|小事|小的|(?<=再)小|琐|枝节|啰嗦|罗嗦|废话|流水账|精确|具体|粒度[^，,]{0,2}[小高]|都[放列写给要]"
    r"|\b(?:(?<!are )(?<!s )fine|high.res|detail|full|complete|comprehensive|exhaustive|thorough|every"
    r"|each\b|all\b|whole|entire|(?<!low.)granular"
    r"|in.depth|deep|long|lengthy|extensive|expand|elaborate|verbose|unabridged|meticulous|dense|daily|minor|small"
    r"|little|minutiae|nitty|specifics|weeds|zoom(?:ed)?.in|(\w+).by.\1|start.to.finish|as.(?:much|many)|more\b)"
)
_DENIED_BEFORE = re.compile(
    r"(?:不[要用必需想能]?|(?<![特分区级])别|无需|没必要|省[略掉去]|[略删]去|忽略|去掉|跳过"
    r"|\b(?:no|not|nothing|never|without|skip|spare|omit|ignore|drop|cut|less|leave out)\b|n[’']t)"
    r"[^，,;；。.]{0,24}$"
)
_DENIED_AFTER = re.compile(
    r"[^，,;；。.]{0,6}(?:不[要用必看够行]|就算了|免了|[省去]掉)[了啦吧]?(?:\W|$)|.{0,3}(?:won|isn)[’']t"
)
_OMISSION = re.compile(
    r"(?:不[要能许可]?|别|无|没有)(?:有|任何)*(?:遗?漏|落下?|省略?|删减?|跳过|放过|错过)"
    r"|\b(?:(?:don[’']?t|do not|never|without) (?:skip|omit|miss|leav|cut|drop)|(?:leave|skip|omit|miss|spare) no"
    r"|no (?:omission|gap)|nothing (?:left|omitted|skipped|missing))"
)
"""Asking that nothing be left out. Whatever follows, that is the finest grain."""


def grain_of(words: str) -> Grain | None:
    """Each cue is a vote, which a denial in its clause turns round."""
    words = words.lower()
    if _MEDIUM.search(words):
        return "medium"
    if _OMISSION.search(words):
        return "fine"
    leaning = sum(
        -sign if _DENIED_BEFORE.search(words, 0, cue.start()) or _DENIED_AFTER.match(words, cue.end()) else sign
        for pattern, sign in ((_COARSE, -1), (_FINE, 1))
        for cue in re.finditer(pattern, words)
    )
    return None if leaning == 0 else "fine" if leaning > 0 else "coarse"

"""Words that deny, doubt or suppose. They never remove a report: they only stop a cut that would change its claim."""

import re

from dtels.data_modules.text.chinese import tagged

_DENIALS = (
    r"[谣假伪]|不[属真]?实|失实|否[认定]|澄清|虚构|[编捏]造|杜撰|乌龙|误[传报读会解]|有误|恶搞|玩笑|旧闻|子虚|无稽|并[非未无不没]"
    r"|演[练习]|模拟|(?i:\b(?:false|fake|hoax|untrue|debunk\w*|den(?:y|ies|ied)|drill|satire|fact.check)\b)"
)
_NEGATIONS = r"[不未无没非否]|(?i:\b(?:not?|never)\b|n[’']t)"
_HEDGES = r"[传疑拟或]|据[称说]|爆料|如果|若|倘|(?i:\b(?:rumou?r\w*|unconfirmed|alleged\w*|may|if|opinion)\b)"

DENIAL = re.compile(_DENIALS)
"""Says that something else is untrue."""
NEGATION = re.compile(f"{_DENIALS}|{_NEGATIONS}")
STANCE = re.compile(f"{_DENIALS}|{_NEGATIONS}|{_HEDGES}")
REJOINDER = re.compile(
    r"但|然而|却|其实|实[为则际]|纯属|系|经[查核]|真相|这只?是|[这该此上][一个则述]?(?:说|消息|传|信息|言论|内容)"
)
"""Opens a clause that answers the one before it."""
_YES_OR_NO = re.compile(r"(?:吗|(?<![什怎这那多])么)\W*$|(?:是否|(\w)[不没]\1).*[？?]")
_ON_TRUTH = re.compile(r"真.*[？?吗]|(?i:\b(?:true|truth|real|really)\b.*\?)")


def is_doubting(clause: str) -> bool:
    """Whether a clause, with its punctuation, questions what was said before it.

    It asks for the truth, or it asks for a yes or no without a noun, and so has nothing else to be about.
    """
    if _ON_TRUTH.search(clause):
        return True
    return bool(_YES_OR_NO.search(clause)) and not any(tag[0] == "n" and len(word) > 1 for word, tag in tagged(clause))

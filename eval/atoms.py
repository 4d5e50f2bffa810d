"""Splitting a line into event atoms: by rule, or by an LLM."""

import json
from collections.abc import Sequence
from typing import Protocol

from dtels.data_modules.text.words import clauses, one_line, squeeze
from dtels.model.chat.chat import Chat
from dtels.model.chat.replies import Reply, json_in

PROMPT = """把句子拆成事件原子。每个原子只含一个主语、一个动作和至多一个宾语，补全省略的主语，不添加句中没有的内容。
只输出一个JSON字符串数组。

句子："台风损毁施工栈桥，工人提前撤离"
原子：["台风损毁施工栈桥", "工人提前撤离"]

句子："禾穗乳业致歉并召回酸奶"
原子：["禾穗乳业致歉", "禾穗乳业召回酸奶"]

句子：{line}
原子："""
MAX_TOKENS = 256


class Atoms(Protocol):
    name: str
    unusable: int
    """Lines so far for which the splitter's answer could not be used."""

    def __call__(self, lines: Sequence[str]) -> list[tuple[str, ...]]: ...


class RuleAtoms:
    name = "clauses"
    unusable = 0

    def __call__(self, lines: Sequence[str]) -> list[tuple[str, ...]]:
        return [clauses(line) for line in lines]


class LlmAtoms:
    """Where an answer is unusable, the line's clauses stand in, and that is counted."""

    def __init__(self, chat: Chat) -> None:
        self.chat, self.name, self.unusable = chat, f"llm ({chat.name})", 0

    def __call__(self, lines: Sequence[str]) -> list[tuple[str, ...]]:
        replies = self.chat.ask(
            [PROMPT.format(line=json.dumps(line, ensure_ascii=False)) for line in lines], MAX_TOKENS
        )
        parsed = [parse_atoms(reply, line) for reply, line in zip(replies, lines, strict=True)]
        self.unusable += parsed.count(())
        return [atoms or clauses(line) for atoms, line in zip(parsed, lines, strict=True)]


def parse_atoms(reply: Reply, line: str) -> tuple[str, ...]:
    """A list of strings, each made mostly of the line's characters. Anything else is no answer."""
    found = json_in(reply.text, list) or []
    if not all(isinstance(atom, str) and squeeze(atom) for atom in found):
        return ()
    is_from_line = all(
        2 * sum(character in line for character in squeeze(atom)) >= len(squeeze(atom)) for atom in found
    )
    return tuple(dict.fromkeys(map(one_line, found))) if is_from_line else ()

"""A model's own chat template, as token ids around text that can never become a special token."""

import re
from typing import Any

_SLOT = "\ue000"


class ChatTemplate:
    """One user turn and the opening of the answer. Training and inference both get their ids here."""

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        if tokenizer.chat_template:
            turn = [{"role": "user", "content": _SLOT}]
            text = tokenizer.apply_chat_template(
                turn, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        else:
            text = f"{tokenizer.bos_token or ''}{_SLOT}\n"
        self.head, self.tail = (tokenizer.encode(part, add_special_tokens=False) for part in text.split(_SLOT))
        self.end: int = tokenizer.eos_token_id
        controls = [token for token in tokenizer.get_added_vocab() if len(token) > 2 and not token.isspace()]
        self._controls = re.compile("|".join(map(re.escape, controls)) or _SLOT)

    def encode(self, text: str) -> list[int]:
        while (stripped := self._controls.sub("", text)) != text:
            text = stripped
        return self.tokenizer.encode(text, add_special_tokens=False, verbose=False)

    def turn(self, text: str) -> list[int]:
        return self.head + self.encode(text) + self.tail

    def decode(self, ids: list[int]) -> str:
        return self.tokenizer.decode(ids, skip_special_tokens=True).strip()

"""Methods by name. Each imports only what it needs, so `evidence` starts without torch."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, get_args

from ..data_modules.errors import InputError
from .chat import Chat, ChatSettings
from .method import Method

MethodName = Literal["lora", "evidence", "datewise", "clustering", "random", "lp", "hm", "topic-only"]
Instruction = Literal["node", "prompt", "one-shot"]
PROMPTED = ("lp", "hm", "topic-only")


def load_method(name: str, checkpoint: Path | None, chat: ChatSettings, instruction: Instruction = "node") -> Method:
    if name not in get_args(MethodName):
        raise InputError(f"no method is called {name!r}; choose from {', '.join(get_args(MethodName))}")
    if name == "lora":
        if checkpoint is None:
            raise InputError("the method lora needs --checkpoint")
        if chat.url:
            from .export import load_served_decoder

            return load_served_decoder(checkpoint, chat)
        from .checkpoint import load_decoder

        return load_decoder(checkpoint, chat.model)
    if name in PROMPTED:
        if not chat.model:
            raise InputError(f"the method {name} needs --model")
        from .baselines.prompted import HierarchicalMerging, LongPrompt, TopicOnly

        kinds: dict[str, Callable[..., Method]] = {"lp": LongPrompt, "hm": HierarchicalMerging, "topic-only": TopicOnly}
        return kinds[name](Chat(chat), instruction)
    if name in ("evidence", "random"):
        from .evidence import Evidence
        from .prior import PRIOR_FILE, Prior, shipped_prior

        if name == "random":
            return Evidence(shipped_prior(), "off")
        return Evidence(Prior.load(checkpoint / PRIOR_FILE) if checkpoint else shipped_prior())
    from .baselines import clustering, datewise

    return {"datewise": datewise.datewise, "clustering": clustering.clustering}[name]

"""Methods by name. Each imports only what it needs, so `evidence` starts without torch."""

__lazy_modules__ = [
    "dtels.model.checkpoint.export",
    "dtels.model.checkpoint.folder",
    "dtels.model.baselines.prompted",
    "dtels.model.evidence",
    "dtels.model.prior.prior",
    "dtels.model.baselines",
]

from collections.abc import Callable
from pathlib import Path
from typing import Literal, get_args

from dtels.data_modules.errors import InputError
from dtels.model.baselines import clustering, datewise
from dtels.model.baselines.prompted import HierarchicalMerging, LongPrompt, TopicOnly
from dtels.model.chat.chat import Chat
from dtels.model.checkpoint.export import load_served_decoder
from dtels.model.checkpoint.folder import load_decoder
from dtels.model.engines.settings import ChatSettings
from dtels.model.evidence import Evidence
from dtels.model.method import Method
from dtels.model.prior.prior import PRIOR_FILE, Prior, shipped_prior
from dtels.model.prompts.prompter import Instruction

MethodName = Literal["lora", "evidence", "datewise", "clustering", "random", "lp", "hm", "topic-only"]
PROMPTED = ("lp", "hm", "topic-only")


def load_method(name: str, checkpoint: Path | None, chat: ChatSettings, instruction: Instruction = "node") -> Method:
    if name not in get_args(MethodName):
        raise InputError(f"no method is called {name!r}; choose from {', '.join(get_args(MethodName))}")
    if name == "lora":
        if checkpoint is None:
            raise InputError("the method lora needs --checkpoint")
        if chat.url:
            return load_served_decoder(checkpoint, chat)
        return load_decoder(checkpoint, chat.model)
    if name in PROMPTED:
        if not chat.model:
            raise InputError(f"the method {name} needs --model")
        kinds: dict[str, Callable[..., Method]] = {"lp": LongPrompt, "hm": HierarchicalMerging, "topic-only": TopicOnly}
        return kinds[name](Chat(chat), instruction)
    if name in ("evidence", "random"):
        if name == "random":
            return Evidence(shipped_prior(), "off")
        return Evidence(Prior.load(checkpoint / PRIOR_FILE) if checkpoint else shipped_prior())
    return {"datewise": datewise.datewise, "clustering": clustering.clustering}[name]

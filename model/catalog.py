"""Methods by name. Each imports only what it needs, so `evidence` starts without torch."""

__lazy_modules__ = [
    "dtels.model.checkpoint.export",
    "dtels.model.checkpoint.folder",
    "dtels.model.baselines.prompted",
    "dtels.model.baselines",
    "dtels.model.chat.untrained",
]

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, get_args

from dtels.data_modules.errors import InputError
from dtels.data_modules.schema import Topic
from dtels.data_modules.text.granularity import Granularity
from dtels.model.baselines import clustering, datewise
from dtels.model.baselines.prompted import HierarchicalMerging, LongPrompt, TopicOnly
from dtels.model.chat.chat import Chat
from dtels.model.chat.untrained import FORMAT, ChatModel
from dtels.model.checkpoint.export import load_served_decoder
from dtels.model.checkpoint.folder import load_decoder
from dtels.model.decoder import Decoder
from dtels.model.decoding import Decoding
from dtels.model.engines.settings import ChatSettings
from dtels.model.method import Draft, Method
from dtels.model.prior.prior import PRIOR_FILE, Prior, shipped_judges, shipped_prior
from dtels.model.prior.relevance import on_topic, strays_of
from dtels.model.prompts.format import Instruction
from dtels.model.prompts.texts import Texts

MethodName = Literal["lora", "chat", "evidence", "datewise", "clustering", "random", "lp", "hm", "topic-only"]
PROMPTED = ("chat", "lp", "hm", "topic-only")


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
        if name == "chat":
            return Decoder(
                shipped_prior(),
                lm=ChatModel(
                    Chat(chat), Texts(replace(FORMAT, conditioning="auto" if instruction == "node" else instruction))
                ),
            )
        kinds: dict[str, Callable[..., Method]] = {"lp": LongPrompt, "hm": HierarchicalMerging, "topic-only": TopicOnly}
        return _kept_to_topic(kinds[name](Chat(chat), instruction))
    if name == "random":
        return Decoder(shipped_prior(), Decoding(prior="off"))
    if name == "evidence":
        return Decoder(Prior.load(checkpoint / PRIOR_FILE) if checkpoint else shipped_prior())
    return _kept_to_topic({"datewise": datewise.datewise, "clustering": clustering.clustering}[name])


def _kept_to_topic(baseline: Method) -> Method:
    """A baseline reads all the articles, as in the paper, unless the user has named a story among them."""

    def method(topic: Topic, granularities: Sequence[Granularity]) -> list[Draft]:
        if topic.focus or topic.earlier:
            raise InputError("--focus and --keep are for the methods evidence, lora and chat")
        kept = on_topic(topic, shipped_judges()["on_topic"]) if topic.title_from == "user" else topic
        strays = strays_of(topic, kept.articles)
        return [replace(draft, set_aside=strays) for draft in baseline(kept, granularities)]

    return method

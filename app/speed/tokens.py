"""The tokens that the default config reads and writes, in a model's own vocabulary. Its weights are not needed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from dtels.app.speed.timing import Rows
from dtels.data_modules.schema import Topic
from dtels.data_modules.text.vectors import Floats
from dtels.model.decoder import Decoder
from dtels.model.decoding import Decoding
from dtels.model.engines.pretrained import load_prompter
from dtels.model.engines.tuned import TunedModel, Weight
from dtels.model.events.story import Story
from dtels.model.method import run_method
from dtels.model.prior.prior import shipped_prior
from dtels.model.prompts.ballots import KINDS
from dtels.model.prompts.format import PromptFormat
from dtels.model.prompts.prompter import Question, Window
from dtels.train.examples.maker import ExampleMaker, Mix


@dataclass
class _Counting:
    """An engine that has no opinion, and writes each line as its source has it."""

    end: int
    counts: Counter[str] = field(default_factory=Counter)

    def score(self, windows: Sequence[Window], no: int) -> list[Floats]:
        self.counts.update(prompts=len(windows), read=sum(len(window.ids) for window in windows))
        return [np.zeros(len(window.marks)) for window in windows]

    def write(self, questions: Sequence[Question], max_tokens: int) -> list[list[int]]:
        answers = [[*question.guess, self.end] for question in questions]
        read = sum(len(question.ids) for question in questions)
        self.counts.update(prompts=len(questions), read=read, written=sum(map(len, answers)))
        return answers


def tokens(topics: Sequence[Topic], model: str) -> Rows:
    """A shared opening counts in each prompt, as a server without a cache reads it."""
    prompter, prior, epoch = load_prompter(model, PromptFormat()), shipped_prior(), Counter[str]()
    for topic in topics:
        for example in ExampleMaker(topic, Story(topic, prior), prompter, Mix(), Decoding(), seed=0):
            epoch.update(prompts=1, read=len(example.ids) - example.answer_tokens, written=example.answer_tokens)
    rows: Rows = {f"an epoch of {len(topics)} topics": dict(epoch)}
    by_size = sorted(topics, key=lambda topic: len(topic.articles))
    for topic in (by_size[len(topics) // 2], by_size[-1]):
        engine = _Counting(prompter.template.end)
        lm = TunedModel(engine, prompter, dict.fromkeys(KINDS, Weight(1.0)))
        run_method(Decoder(prior, lm=lm), "lora", topic, list(topic.references))
        rows[f"a topic of {len(topic.articles)} articles"] = dict(engine.counts)
    return rows

"""The LightningDataModule: tokenised examples for training, whole topics for validation."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import datasets
import pytorch_lightning as pl
from torch.utils.data import DataLoader

from dtels.data_modules.corpora.splits import read_splits
from dtels.data_modules.errors import InputError
from dtels.data_modules.schema import Topic
from dtels.data_modules.storage.cache import code_identity, key_of, model_identity
from dtels.model.checkpoint.folder import load_decoder
from dtels.model.decoding import Decoding
from dtels.model.events.story import Story
from dtels.model.prompts.prompter import Prompter
from dtels.train.examples.batches import BatchStream
from dtels.train.examples.maker import ExampleMaker, Mix

_FEATURES = datasets.Features(
    {"step": datasets.Value("string"), "answer_tokens": datasets.Value("int32")}
    | {name: datasets.List(datasets.Value("int32")) for name in ("ids", "marks", "words")}
    | {name: datasets.List(datasets.Value("float32")) for name in ("prior", "targets")}
)


class TimelineData(pl.LightningDataModule):
    in_lockstep = False
    """Every rank validates every topic: ranks that share one sharded model must make the same passes."""

    def __init__(
        self,
        path: str | None = None,
        batch_size: int = 2,
        epoch_examples: int | None = None,
        train_topics: int | None = None,
        val_topics: int | None = None,
        mix: Mix = Mix(),  # noqa: B008 (frozen)
        seed: int = 0,
    ) -> None:
        """Topics and the examples that are drawn from them.

        Args:
            path: A folder with `train/` and `val/`, one benchmark folder, or `sample` for the bundled topics.
            batch_size: Examples in one forward pass, packed into one sequence.
            epoch_examples: Examples in an epoch. All of them, if not set.
            train_topics: Train on only this many topics.
            val_topics: Validate on only this many topics, the same ones every epoch.
            mix: How many examples of each kind a topic gives.
            seed: For the split and for drawing examples. Their order follows `seed_everything`.
        """
        super().__init__()
        sizes = {"batch_size": batch_size, "epoch_examples": epoch_examples}
        for name, size in (sizes | {"train_topics": train_topics, "val_topics": val_topics}).items():
            if size is not None and size < 1:
                raise InputError(f"data.{name} must be at least 1, not {size}")
        if path is None:
            raise InputError("no training data: give --data DIR, or try --config quickstart")
        train, val = read_splits(Path(path), seed)
        self.train_set, self.val_set = evenly(train, train_topics), evenly(val, val_topics)
        self.batch_size, self.epoch_examples, self.mix, self.seed = batch_size, epoch_examples, mix, seed

    def build_examples(
        self,
        stories: Callable[[], Iterator[Story]],
        prior_key: str,
        prompter: Prompter,
        decoding: Decoding,
        order_seed: int,
        start: Path | None = None,
        base_model: str | None = None,
    ) -> None:
        """Tokenise the examples, or open them from the `datasets` cache. `stories` follows the training topics."""

        def rows() -> Iterator[dict[str, Any]]:
            voter = load_decoder(start, base_model).lm if start else None
            for topic, story in zip(self.train_set, stories(), strict=True):
                yield from map(asdict, ExampleMaker(topic, story, prompter, self.mix, decoding, self.seed, voter))

        template = prompter.template
        model = sorted(template.tokenizer.get_vocab().items()), template.head, template.tail, prompter.limit
        settings = prompter.format, self.mix, decoding, self.seed, start and model_identity(str(start))
        key = key_of(code_identity(), self.train_set, prior_key, model, settings)
        if not sys.stderr.isatty():
            datasets.disable_progress_bars()
        try:
            examples = datasets.Dataset.from_generator(rows, _FEATURES, fingerprint=key)
        except datasets.exceptions.DatasetGenerationError as error:
            if isinstance(error.__cause__, InputError | OSError):
                raise InputError(f"no examples in {datasets.config.HF_DATASETS_CACHE}: {error.__cause__}") from error
            raise
        self.stream = BatchStream(examples, self.batch_size, self.epoch_examples or len(examples), order_seed)

    def train_dataloader(self) -> BatchStream:
        assert self.trainer
        self.stream.rank, self.stream.ranks = self.trainer.global_rank, self.trainer.world_size
        return self.stream

    def state_dict(self) -> dict[str, Any]:
        return {"served": self.stream.served, "topics": self._identity}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        if state_dict.get("topics") != self._identity:
            advice = "put it back, choose another --output, or start again with --run.overwrite true"
            raise InputError(f"the data has changed since this unfinished run began; {advice}")
        self.stream.served = state_dict["served"]

    @cached_property
    def _identity(self) -> str:
        return key_of(self.train_set, self.val_set)

    def val_dataloader(self) -> DataLoader[list[int]]:
        """One batch a rank, holding its topics' indices, so that no rank waits for a batch."""
        assert self.trainer
        share = list(range(len(self.val_set)))
        if not self.in_lockstep:
            share = share[self.trainer.global_rank :: self.trainer.world_size]
        return DataLoader([share], batch_size=None)  # type: ignore[arg-type]


def evenly(topics: Sequence[Topic], count: int | None) -> list[Topic]:
    """A fixed subset that spans small and large topics."""
    if count is None or count >= len(topics):
        return list(topics)
    by_size = sorted(topics, key=lambda topic: (len(topic.articles), topic.title))
    return [by_size[(2 * step + 1) * len(topics) // (2 * count)] for step in range(count)]

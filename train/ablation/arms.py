"""Running a grid. Every run and every arm's timelines are kept under a hash of their settings, so it resumes."""

import json
import logging
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from tqdm import tqdm

from dtels.data_modules.schema import Timeline, Topic
from dtels.data_modules.storage.cache import cached, code_identity, key_of
from dtels.data_modules.storage.files import jsonl, read_jsonl, read_text
from dtels.data_modules.storage.predictions import parse_timeline, timeline_row
from dtels.data_modules.text.vectors import Floats
from dtels.eval.report import ScoreReport, build_report, score_system
from dtels.eval.scorer import Scored, Scorer
from dtels.eval.statistics import means
from dtels.model.catalog import load_method
from dtels.model.checkpoint.folder import load_decoder
from dtels.model.decoder import Decoder
from dtels.model.engines.local import LocalEngine
from dtels.model.engines.settings import ChatSettings
from dtels.model.method import Method, run_method
from dtels.model.prompts.prompter import Question, Window
from dtels.train.ablation.grid import Arm, Grid
from dtels.train.run import train
from dtels.train.run_folder import FINISHED

log = logging.getLogger(__name__)


@dataclass
class Ablation:
    grid: Grid
    base: list[Path]
    """Training configs, under each arm's overlay."""
    overrides: list[str]
    """Training arguments, such as the data's path, also under each arm's overlay."""
    topics: Sequence[Topic]
    seeds: int
    output: Path

    def run(self, scorer: Scorer) -> dict[str, ScoreReport]:
        """A report for each arm. A topic's score is its mean over the seeds, so intervals are over topics."""
        results: dict[str, list[list[Scored]]] = {name: [] for name in self.grid.arms}
        for seed in range(self.seeds):
            for name, arm in sorted(self.grid.arms.items(), key=lambda item: str(self._run_folder(item[1], seed))):
                log.info("Arm %s, seed %d", name, seed)
                results[name].append(score_system(self._timelines(arm, seed), self.topics, scorer))
        return {
            name: build_report(
                [replace(same[0], scores=means([r.scores for r in same])) for same in zip(*seeds, strict=True)], scorer
            )
            for name, seeds in results.items()
        }

    def _run_folder(self, arm: Arm, seed: int) -> Path:
        key = key_of([read_text(path) for path in self.base], self.overrides, arm.train)
        return self.output / "runs" / f"{key}-seed-{seed}"

    def _timelines(self, arm: Arm, seed: int) -> list[Timeline]:
        run = self._run_folder(arm, seed)
        key = key_of(code_identity(), run.name, arm, self.grid.granularities, self.topics)

        def decode(path: Path) -> None:
            method = self._method(arm, run, seed)
            timelines = (
                timeline
                for topic in tqdm(self.topics, unit="topic", leave=False, disable=None)
                for timeline in run_method(
                    method, arm.method, topic, self.grid.granularities or list(topic.references), arm.gold_dates
                )
            )
            path.write_text(jsonl(map(timeline_row, timelines)), "utf-8")

        return read_jsonl(cached(self.output / "timelines" / f"{key}.jsonl", decode), parse_timeline)

    def _method(self, arm: Arm, run: Path, seed: int) -> Method:
        if arm.method in ("lora", "evidence") and not (run / FINISHED).exists():
            _remembering_decoder.cache_clear()  # Training needs the memory.
            settings = [
                *(f"--config={path}" for path in self.base),
                "--trainer.devices=1",  # For more, Lightning would start the whole grid again in each process.
                *self.overrides,
                f"--config={json.dumps(arm.train)}",
            ]
            train(
                [*settings, f"--seed_everything={seed}", f"--run.output={run}", f"--run.wandb_group={self.grid.name}"]
            )
        if arm.method != "lora":
            return load_method(arm.method, run / "best", ChatSettings())
        decoder = _remembering_decoder(run / "best")
        decoding = replace(decoder.settings, **arm.decoding)
        assert decoder.lm
        assert isinstance(decoder.lm.engine, _Remembering)
        lm = replace(decoder.lm, engine=replace(decoder.lm.engine, adapter=arm.adapter))
        return Decoder(decoder.prior, decoding, lm, 1.0 if decoding.prior == "off" else decoder.alpha)


@dataclass
class _Remembering:
    """Arms of one checkpoint repeat many prompts, such as the whole date step. This answers each once."""

    engine: LocalEngine
    adapter: bool = True
    memory: dict[object, object] = field(default_factory=dict)

    def score(self, windows: Sequence[Window], yes: int, no: int) -> list[Floats]:
        return self._recall(
            [tuple(w.ids) for w in windows], lambda new: self.engine.score([windows[i] for i in new], yes, no)
        )

    def write(self, questions: Sequence[Question], max_tokens: int) -> list[list[int]]:
        keys = [(max_tokens, *question.ids) for question in questions]
        return self._recall(keys, lambda new: self.engine.write([questions[i] for i in new], max_tokens))

    def _recall(self, prompts: Sequence[tuple[int, ...]], compute: Callable[[list[int]], list[Any]]) -> list[Any]:
        new = [index for index, prompt in enumerate(prompts) if (self.adapter, prompt) not in self.memory]
        with nullcontext() if self.adapter else self.engine.model.disable_adapter():
            self.memory.update(zip(((self.adapter, prompts[index]) for index in new), compute(new), strict=True))
        return [self.memory[self.adapter, prompt] for prompt in prompts]


@lru_cache(maxsize=1)
def _remembering_decoder(checkpoint: Path) -> Decoder:
    decoder = load_decoder(checkpoint)
    assert decoder.lm
    assert isinstance(decoder.lm.engine, LocalEngine)
    decoder.lm.engine = _Remembering(decoder.lm.engine)
    return decoder

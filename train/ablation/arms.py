"""Running a grid. Every run and every arm's timelines are kept under a hash of their settings, so it resumes."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from tqdm import tqdm

from dtels.data_modules.schema import Timeline, Topic
from dtels.data_modules.storage.cache import cached, code_identity, key_of
from dtels.data_modules.storage.files import jsonl, read_jsonl, read_text
from dtels.data_modules.storage.predictions import parse_timeline, timeline_row
from dtels.eval.report import ScoreReport, build_report, score_system
from dtels.eval.scorer import Scored, Scorer
from dtels.eval.statistics import means
from dtels.model.catalog import load_method
from dtels.model.chat.chat import Chat
from dtels.model.chat.untrained import ChatModel
from dtels.model.checkpoint.folder import load_decoder
from dtels.model.checkpoint.manifest import Manifest
from dtels.model.decoder import Decoder
from dtels.model.engines.remembering import Remembering
from dtels.model.engines.settings import ChatSettings
from dtels.model.engines.tuned import TunedModel, Weight
from dtels.model.method import Method, run_method
from dtels.model.prior.prior import PRIOR_FILE, Prior
from dtels.model.prompts.texts import Texts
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
        if not arm.adapter:
            return _untrained(run / "best", arm)
        decoder = _remembering_decoder(_trained(run))
        assert isinstance(decoder.lm, TunedModel)
        decoding, head = replace(decoder.settings, **arm.decoding), decoder.lm.head
        if decoding.prior == "off" != decoder.settings.prior:  # The margins are then all that there is.
            head = {**head, **dict.fromkeys(head.keys() - {"check"}, Weight(1.0))}
        return Decoder(decoder.prior, decoding, replace(decoder.lm, head=head))


def _trained(run: Path) -> Path:
    """A run's best weights. If those are the starting point, its last: arms would otherwise all be the same prior."""
    return run / ("best" if Manifest.read(run / "best").metrics["step"] else "last")


def _untrained(checkpoint: Path, arm: Arm) -> Decoder:
    """The checkpoint's base model reads the same prompts, and writes its answers out."""
    manifest = Manifest.read(checkpoint)
    lm = ChatModel(Chat(ChatSettings(manifest.base_model)), Texts(replace(manifest.prompt, readout="answer")))
    return Decoder(Prior.load(checkpoint / PRIOR_FILE), replace(manifest.decoding, **arm.decoding), lm)


@lru_cache(maxsize=1)
def _remembering_decoder(checkpoint: Path) -> Decoder:
    """Arms of one checkpoint repeat many prompts, such as those of the whole date step."""
    decoder = load_decoder(checkpoint)
    assert isinstance(decoder.lm, TunedModel)
    decoder.lm.engine = Remembering(decoder.lm.engine)
    return decoder

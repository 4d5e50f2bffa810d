"""Validation in the loop: decode topics with the real decoder, score them, and keep the best weights."""

import csv
import io
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.loggers import WandbLogger
from tqdm import tqdm

from dtels.data_modules.schema import Timeline, Topic
from dtels.data_modules.storage.files import jsonl, write_text
from dtels.data_modules.storage.predictions import timeline_row
from dtels.eval.scorer import Scorer
from dtels.eval.statistics import means
from dtels.model.checkpoint.folder import save_checkpoint
from dtels.model.checkpoint.manifest import Manifest
from dtels.model.decoder import Decoder
from dtels.model.method import Method, run_method
from dtels.model.prior.prior import Prior
from dtels.train.changes import changes
from dtels.train.model_card import model_card
from dtels.train.module import TimelineModule

SCORE = "val/score"
LOGGED = ("info", "granu", "fact", "coherence", "repeats", "first", "last")
SCORE_WEIGHTS = {"info": 0.6, "granu": 0.2, "fact": 0.2}
"""`val/score` mixes these, each averaged over the levels. Info leads: it is the least noisy of the three."""

type Case = tuple[Timeline, dict[str, float]]

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Validator(pl.Callback):
    topics: Sequence[Topic]
    prior: Prior
    scorer: Scorer
    output: Path
    config: str
    """The resolved config, as YAML."""
    history: list[dict[str, float]] = field(default_factory=list)
    """The metrics of each validation. The first is that of the starting point."""
    _evidence: list[Case] = field(default_factory=list, init=False)

    def on_validation_batch_end(
        self, trainer: pl.Trainer, module: Any, outputs: Any, batch: list[int], batch_index: int, loader_index: int = 0
    ) -> None:
        topics = [self.topics[index] for index in batch]
        is_trained = bool(trainer.global_step or module.start)  # Until then, the timelines are the prior's own.
        decoder, self._writes = module.decoder(self.prior), module.decoding.write and is_trained
        copying = replace(decoder, settings=replace(decoder.settings, write=False))
        with trainer.precision_plugin.forward_context():
            copied = self._decode(copying, "lora", topics, self.scorer)
            self._cases = self._written = self._decode(decoder, "lora", topics, self.scorer) if self._writes else copied
        self._writing_gain = _summary(self._written, "val")[SCORE] - _summary(copied, "val")[SCORE]
        if self._writing_gain < 0:
            self._cases, self._writes = copied, False
        self._evidence = self._evidence or self._decode(
            Decoder(self.prior), "evidence", topics, Scorer(self.scorer.entails)
        )

    def on_validation_epoch_end(self, trainer: pl.Trainer, module: Any) -> None:
        metrics = _summary(self._cases, "val") | _summary(self._evidence, "evidence")
        tally = sum((Counter(timeline.tally) for timeline, _ in self._written), Counter[str]())
        if tally["written"]:
            metrics |= {
                f"val/{name}_lines": 100 * tally[name] / tally["written"] for name in ("unsupported", "reworded")
            }
            metrics["val/writing_gain"] = self._writing_gain
        if self.scorer.judge:
            metrics["val/unusable_reviews"] = sum("coherence" not in scores for _, scores in self._cases)
        module.log_dict({name: float(value) for name, value in metrics.items()}, sync_dist=True)
        epoch = trainer.current_epoch + (trainer.state.fn == "fit")
        self.history.append(
            {"epoch": epoch, "step": trainer.global_step, "alpha": module.head["merge"].alpha} | metrics
        )
        if trainer.is_global_zero:
            self._publish(trainer, module, is_best=self.best is self.history[-1])

    @property
    def best(self) -> dict[str, float]:
        """The first validation with the highest score. The starting point's counts only if no other equals it."""
        return max(self.history, key=lambda metrics: (metrics[SCORE], metrics["step"] > 0))

    def state_dict(self) -> dict[str, Any]:
        return {"history": self.history}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.history = state["history"]

    def _decode(self, method: Method, name: str, topics: list[Topic], scorer: Scorer) -> list[Case]:
        progress = tqdm(topics, desc=f"Validating {name}", unit="topic", leave=False, disable=None)
        cases = [(topic, t) for topic in progress for t in run_method(method, name, topic, list(topic.references))]
        return _gathered([(timeline, r.scores) for (_, timeline), r in zip(cases, scorer(cases), strict=True)])

    def _publish(self, trainer: pl.Trainer, module: TimelineModule, is_best: bool) -> None:
        metrics, timelines = self.history[-1], [timeline for timeline, _ in self._cases]
        decoding = replace(module.decoding, write=self._writes)
        manifest = Manifest(module.name, module.head, module.prompter.format, decoding, metrics, module.four_bit)
        texts = {"config.yaml": self.config, "README.md": model_card(manifest, self.scorer.entails.name, self.config)}
        for name in ["last", *["best"] * is_best]:
            save_checkpoint(self.output / name, module.lm, self.prior, manifest, texts)
        write_text(self.output / "timelines" / f"epoch-{metrics['epoch']}.jsonl", jsonl(map(timeline_row, timelines)))
        write_text(self.output / "metrics.csv", _as_csv(self.history))
        log.info("Epoch %d: %s%s", metrics["epoch"], _in_brief(metrics), " (best)" * is_best)
        if metrics["step"]:
            log.info("%s", changes([timeline for timeline, _ in self._evidence], timelines))
        if "val/writing_gain" in metrics:
            verdict = "are used" if self._writes else "are not used"
            log.info("Written lines move the score by %+.1f, so they %s", self._writing_gain, verdict)
        for logger in trainer.loggers:
            if isinstance(logger, WandbLogger):
                rows = [
                    [metrics["epoch"], t.title, t.granularity, "\n".join(f"{n.date} {n.summary}" for n in t.nodes)]
                    for t in timelines
                ]
                logger.log_table("timelines", ["epoch", "topic", "granularity", "timeline"], rows)


def _gathered(cases: list[Case]) -> list[Case]:
    """Every rank's cases, each once, in an order that does not depend on the number of ranks."""
    shares: list[Any] = [cases]
    if torch.distributed.is_initialized():
        shares = [None] * torch.distributed.get_world_size()
        torch.distributed.all_gather_object(shares, cases)
    distinct = {(case[0].topic_id, case[0].granularity): case for share in shares for case in share}
    return sorted(distinct.values(), key=lambda case: case[0].topic_id)


def _summary(cases: list[Case], prefix: str) -> dict[str, float]:
    metrics: dict[str, float] = {}
    for level in dict.fromkeys(timeline.granularity for timeline, _ in cases):
        scores = means([scores for timeline, scores in cases if timeline.granularity == level])
        metrics |= {f"{prefix}/{name}_{level}": scores[name] for name in LOGGED if name in scores}
    overall = means([scores for _, scores in cases])
    return metrics | {f"{prefix}/score": sum(weight * overall[name] for name, weight in SCORE_WEIGHTS.items())}


def _in_brief(metrics: dict[str, float]) -> str:
    groups = {name: [f"{v:.1f}" for k, v in metrics.items() if k.startswith(f"val/{name}_")] for name in LOGGED[:5]}
    scores = ", ".join(f"{name} {' / '.join(values)}" for name, values in groups.items() if values)
    return f"{scores}; score {metrics[SCORE]:.1f} (evidence {metrics['evidence/score']:.1f})"


def _as_csv(rows: list[dict[str, float]]) -> str:
    writer = csv.DictWriter(text := io.StringIO(), list(dict.fromkeys(name for row in rows for name in row)))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()

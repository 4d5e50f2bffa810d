"""The speed of training, against TRL's SFTTrainer on the same token sequences with the same adapter."""

__lazy_modules__ = ["trl"]

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import datasets
import numpy as np
import pytorch_lightning as pl
import torch
import yaml
from trl import SFTConfig, SFTTrainer

from dtels.app.speed.timing import Rows, row, time_call, timed
from dtels.data_modules.errors import require_extra
from dtels.data_modules.schema import Topic
from dtels.data_modules.storage.files import read_text
from dtels.model.checkpoint.manifest import Manifest
from dtels.model.engines.devices import fast_dtype, inference_device
from dtels.model.engines.pretrained import load_prompter
from dtels.model.events.story import Story
from dtels.model.prior.prior import PRIOR_FILE, Prior
from dtels.model.prompts.prompter import Prompter
from dtels.train.examples.batches import BatchStream
from dtels.train.examples.maker import Example, ExampleMaker, Mix
from dtels.train.module import TimelineModule
from dtels.train.settings import Optimization
from dtels.train.trainer import PRECISIONS

STEP_EXAMPLES = 8
"""Examples in an optimizer step, which is TRL's default."""
TRL_SETTINGS: dict[str, dict[str, Any]] = {
    "its defaults": {},
    "no padding, no recomputing, 16-bit weights": {
        "per_device_train_batch_size": 1,
        "gradient_accumulation_steps": STEP_EXAMPLES,
        "gradient_checkpointing": False,
    },
    "the same, and packing": {
        "per_device_train_batch_size": 1,
        "gradient_accumulation_steps": STEP_EXAMPLES // 2,
        "gradient_checkpointing": False,
        "packing": True,
        "max_length": 1024,
    },
}


def training(topics: Sequence[Topic], checkpoint: Path, steps: int) -> Rows:
    """The model, the prompts and the batches are those of the checkpoint's run."""
    require_extra("trl", "benchmark", "the training benchmark")
    manifest, config = Manifest.read(checkpoint), yaml.safe_load(read_text(checkpoint / "config.yaml"))
    prompter, prior = load_prompter(manifest.base_model, manifest.prompt), Prior.load(checkpoint / PRIOR_FILE)
    mix, decoding = Mix(**config["data"]["mix"]), manifest.decoding
    drawn = [e for topic in topics[:8] for e in ExampleMaker(topic, Story(topic, prior), prompter, mix, decoding, 0)]
    examples = [drawn[index] for index in np.random.default_rng(0).permutation(len(drawn))[: steps * STEP_EXAMPLES]]
    labelled = [_with_hard_labels(example, prompter) for example in examples]
    ours, _ = time_call(_train, examples, manifest, config)
    tokens = {"tokens": sum(len(example.ids) for example in examples)}
    return {
        f"TRL with {name}": row(ours, time_call(_train_with_trl, labelled, config, settings)[0]) | tokens
        for name, settings in TRL_SETTINGS.items()
    }


def _with_hard_labels(example: Example, prompter: Prompter) -> dict[str, list[int]]:
    ids = example.ids + [prompter.template.end] * bool(example.marks)  # The last mark's label needs a place.
    labels = [-100] * (len(ids) - example.answer_tokens) + ids[len(ids) - example.answer_tokens :]
    for target, mark, word in sorted(zip(example.targets, example.marks, example.words, strict=True)):
        labels[mark + 1] = word if target >= 0.5 else prompter.no
    return {"input_ids": ids, "labels": labels}


def _train(examples: list[Example], manifest: Manifest, config: dict[str, Any]) -> tuple[float, None]:
    device, size = inference_device(), config["data"]["batch_size"]
    module = TimelineModule(**config["model"])
    module.load(fast_dtype(device), manifest.prompt, manifest.decoding, Optimization())
    trainer = pl.Trainer(
        devices=1,
        max_epochs=1,
        precision=next(name for name, dtype in PRECISIONS.items() if dtype == fast_dtype(device)),
        accumulate_grad_batches=max(1, STEP_EXAMPLES // size),
        gradient_clip_val=1.0,
        limit_val_batches=0,
        barebones=True,
    )
    return timed(lambda: trainer.fit(module, BatchStream(list(map(asdict, examples)), size, len(examples), seed=0)))


def _train_with_trl(rows: list[dict[str, Any]], config: dict[str, Any], settings: dict[str, Any]) -> tuple[float, None]:
    device, module = inference_device(), TimelineModule(**config["model"])
    dtype = fast_dtype(device)
    with TemporaryDirectory() as output:
        needed = {"use_cpu": device.type == "cpu", "bf16": dtype == torch.bfloat16, "max_length": None}
        tuned = settings and settings | {"model_init_kwargs": {"dtype": dtype}}
        arguments = SFTConfig(output, num_train_epochs=1, save_strategy="no", report_to="none", **needed | tuned)
        trainer = SFTTrainer(
            module.name, arguments, train_dataset=datasets.Dataset.from_list(rows), peft_config=module.lora
        )
        return timed(trainer.train)[0], None

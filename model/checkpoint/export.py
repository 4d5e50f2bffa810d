"""An export: a checkpoint merged into a plain transformers model for a server, and decoding through that server."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from dtels.data_modules.errors import InputError, ServerError
from dtels.data_modules.sample import sample_split
from dtels.data_modules.storage.files import located, read_text, replacing, write_json
from dtels.data_modules.text.granularity import Granularity
from dtels.model.checkpoint.folder import load_adapter
from dtels.model.checkpoint.manifest import Manifest
from dtels.model.decoder import Decoder
from dtels.model.engines.local import LocalEngine
from dtels.model.engines.pretrained import load_lm, load_prompter
from dtels.model.engines.served import ServerEngine
from dtels.model.engines.server import Server
from dtels.model.engines.settings import ChatSettings
from dtels.model.engines.tuned import TunedModel
from dtels.model.events.distinct import Distinct
from dtels.model.events.story import Story
from dtels.model.prior.prior import PRIOR_FILE, Prior
from dtels.model.prompts.ballots import Ballot, Option
from dtels.model.prompts.prompter import Window

PROBE = "probe.json"
"""A prompt with its scores, with the adapter and without. It tells whether a server runs this model."""


def export_merged(folder: Path, output: Path, base_model: str | None = None) -> None:
    """The weights are float32: bfloat16 would round away part of the adapter's small changes."""
    manifest, prior = Manifest.read(folder), Prior.load(folder / PRIOR_FILE)
    name = base_model or manifest.base_model
    base = load_lm(name, torch.float32, four_bit=manifest.four_bit)
    model, prompter = (
        load_adapter(folder, _dequantized(base) if manifest.four_bit else base),
        load_prompter(name, manifest.prompt),
    )
    lm, topic = TunedModel(LocalEngine(model, prompter.template.end), prompter, {}), sample_split("test")[0]
    options = [Option(event, 0) for event in Distinct.by_prior(Story(topic, prior)).events]
    window = prompter.windows(Ballot("merge", topic, options, (), Granularity("5", 5), 5, 5))[0]
    probe = {"window": window._asdict(), "adapted": lm.margins([window])[0].tolist()}
    with model.disable_adapter():
        probe["base"] = lm.margins([window])[0].tolist()
    with replacing(output) as draft:
        merged = model.merge_and_unload()
        # vLLM would apply the base model's own sampling settings, such as a repetition penalty.
        ends = {name: getattr(merged.generation_config, f"{name}_token_id") for name in ("bos", "eos", "pad")}
        merged.generation_config = transformers.GenerationConfig(**{f"{n}_token_id": id for n, id in ends.items()})
        merged.save_pretrained(draft)
        prompter.template.tokenizer.save_pretrained(draft)
        shutil.copyfile(folder / PRIOR_FILE, draft / PRIOR_FILE)
        manifest.write(draft)
        write_json(draft / PROBE, probe)


def _dequantized(base: Any) -> Any:
    """The weights that the adapter was trained on, in a plain model."""
    return base.dequantize().float()


def load_served_decoder(export: Path, settings: ChatSettings) -> Decoder:
    """The export gives the prompts and the prior, and the server runs its weights."""
    manifest = Manifest.read(export)
    if not (export / PROBE).exists():
        raise InputError(f"{export}: with --url, give as --checkpoint a new folder from `dtels export`, and serve that")
    prompter = load_prompter(str(export), manifest.prompt)
    lm = TunedModel(ServerEngine(Server(settings), prompter.template), prompter, manifest.head)
    text = read_text(export / PROBE)
    with located(str(export / PROBE)):
        probe = json.loads(text)
        # Before format 3, every option was scored by the one word.
        window = Window(**{"words": [prompter.yes] * len(probe["adapted"])} | probe["window"])
        adapted, base = np.array(probe["adapted"]), np.array(probe["base"])
    try:
        [served] = lm.margins([window])
    except ServerError as error:
        needs = "/v1/completions with token ids and log-probabilities, as vLLM and llama.cpp have"
        raise ServerError(f"{error} (the decoder needs {needs})") from None
    if np.abs(served - adapted).mean() > max(np.abs(base - adapted).mean() / 2, 1e-2):
        raise InputError(
            f"the server at {settings.url} scores unlike {export}: it runs the base model, another one, or too few bits"
        )
    return Decoder(Prior.load(export / PRIOR_FILE), manifest.decoding, lm)

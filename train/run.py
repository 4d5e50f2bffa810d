"""A training run. It wires the parts of a config together."""

__lazy_modules__ = ["wandb"]

import logging
import os
import warnings
from contextlib import nullcontext
from pathlib import Path

import pytorch_lightning as pl
import torch
import wandb
import yaml
from jsonargparse import Namespace
from pytorch_lightning.callbacks import EarlyStopping, TQDMProgressBar
from pytorch_lightning.loggers import CSVLogger, Logger, WandbLogger
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from dtels.data_modules.errors import InputError, require_extra
from dtels.eval.judges import load_entailment
from dtels.eval.scorer import Scorer
from dtels.model.chat.chat import Chat
from dtels.model.engines.pretrained import fast_precision
from dtels.train.capacity import FOUR_BIT_BYTES, check_capacity
from dtels.train.config import read_config
from dtels.train.prior.priors import Priors
from dtels.train.run_folder import SaveResumeState, begin, claimed, resume_state
from dtels.train.settings import Run
from dtels.train.sharding import ShardedBase
from dtels.train.validator import SCORE, Validator

MIXED = {"16-true": "16-mixed", "bf16-true": "bf16-mixed"}

log = logging.getLogger(__name__)


def train(arguments: list[str]) -> Path:
    """Train with settings such as `["--config", file, "--data.path", folder]`. Returns the output folder."""
    for chatty in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(chatty).setLevel(logging.WARNING)
    with warnings.catch_warnings():
        # The batches do resume: their state is kept by the data module, where Lightning does not look for it.
        for noise in ("many workers", "LeafSpec", "dataloader is not resumable"):
            warnings.filterwarnings("ignore", f"(?s).*{noise}")
        settings, resolved = read_config(arguments)
        trainer = _trainer(settings)
        try:
            return _fit(trainer, settings, resolved)
        finally:
            for logger in trainer.loggers:
                if isinstance(logger, WandbLogger):
                    logger.experiment.finish()  # Or the next run of this process would log into this one.


def _trainer(settings: Namespace) -> pl.Trainer:
    options = dict(vars(settings.trainer))
    on_gpu = torch.cuda.is_available() and options["accelerator"] != "cpu"
    options["precision"] = options["precision"] or fast_precision("cuda" if on_gpu else "cpu")
    if mixed := MIXED.get(options["precision"]):
        log.info("Training in %s: in %s the adapter's small updates would be lost", mixed, options["precision"])
        options["precision"] = mixed
    if options["strategy"] == "fsdp":
        if settings.model.four_bit:
            raise InputError("FSDP cannot shard weights of 4 bits; choose one of the two")
        options["strategy"], settings.data.in_lockstep = ShardedBase(), True
    given = options["callbacks"] or []
    bar = [TQDMProgressBar()] * (options["enable_progress_bar"] is not False)
    options["callbacks"] = [*(given if isinstance(given, list) else [given]), *bar]
    options["logger"] = _loggers(settings.run)
    try:
        return pl.Trainer(**options)
    except (MisconfigurationException, ValueError) as error:
        raise InputError(" ".join(str(error).split())) from error


def _fit(trainer: pl.Trainer, settings: Namespace, resolved: str) -> Path:
    module, data, output = settings.model, settings.data, Path(settings.run.output)
    dtype = torch.bfloat16 if trainer.precision.startswith("bf16") else torch.float32
    device, shards = trainer.strategy.root_device, trainer.world_size if data.in_lockstep else 1
    weight_bytes = (FOUR_BIT_BYTES if module.four_bit else dtype.itemsize) / shards
    check_capacity(module.name, weight_bytes, device, settings.trainer.accelerator == "cpu")
    with claimed(output, resolved, settings.run.overwrite) if trainer.is_global_zero else nullcontext():
        scorer = Scorer(
            load_entailment(settings.validation.entailment, settings.validation.nli_model),
            judge=Chat(settings.judge) if settings.judge.model else None,
        )
        module.load(dtype, settings.prompt, settings.decoding, settings.optim, device)
        if data.batch_size > 1 and not module.can_pack:
            raise InputError(f"{module.name} cannot take packed examples; set --data.batch_size 1")
        priors, mode = Priors(data.train_set, settings.run.prior), settings.decoding.prior
        data.build_examples(
            lambda: priors.training_stories(mode),
            priors.key + mode,
            module.prompter,
            settings.decoding,
            order_seed=settings.seed_everything,
            start=module.start,
        )
        validator = Validator(data.val_set, priors.final, scorer, output, resolved)
        trainer.callbacks += [  # type: ignore[attr-defined]
            validator,
            EarlyStopping(SCORE, mode="max", patience=settings.optim.patience, check_on_train_epoch_end=False),
            SaveResumeState(output, settings.run.save_every),
        ]
        if trainer.is_global_zero:
            begin(output, resolved, settings.run.overwrite)
        if state := None if settings.run.overwrite else resume_state(output):
            log.info("Resuming from %s", state)
        else:
            trainer.validate(module, data, verbose=False)
        for logger in trainer.loggers:
            logger.log_hyperparams(yaml.safe_load(resolved))
        trainer.fit(module, data, ckpt_path=state, weights_only=True)
        if validator.history[-1]["step"] != trainer.global_step:  # As when max_steps ends a run within an epoch.
            trainer.validate(module, data, verbose=False)
        if trainer.is_global_zero and validator.best["step"] == 0:
            log.warning(
                "Every epoch scored below the starting point, so best/ holds that; last/ is the trained adapter"
            )
    return output


def _loggers(run: Run) -> list[Logger]:
    loggers: list[Logger] = [CSVLogger(run.output, name="logs", flush_logs_every_n_steps=10)]
    if run.wandb_project:
        require_extra("wandb", "wandb", "run.wandb_project")
        # Without a key, wandb would wait at a login prompt.
        mode = os.environ.get("WANDB_MODE") or ("online" if wandb.login(prompt=False) else "offline")
        if mode == "offline":
            log.info("wandb logs offline; `wandb sync` uploads the run")
        loggers.append(WandbLogger(project=run.wandb_project, group=run.wandb_group, save_dir=run.output, mode=mode))
    return loggers

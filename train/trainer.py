"""Lightning's Trainer for a config: its precision, its strategy and its loggers."""

__lazy_modules__ = ["wandb"]

import datetime as dt
import logging
import os
import re
import sys
from typing import Any

import pytorch_lightning as pl
import torch
import wandb
from jsonargparse import Namespace
from pytorch_lightning.callbacks import TQDMProgressBar
from pytorch_lightning.loggers import CSVLogger, Logger, WandbLogger
from pytorch_lightning.strategies import DDPStrategy
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from dtels.data_modules.errors import InputError, require_extra
from dtels.model.engines.devices import fast_dtype, inference_device
from dtels.train.settings import Run
from dtels.train.sharding import ShardedBase

PRECISIONS: dict[Any, torch.dtype] = {"bf16-mixed": torch.bfloat16, "16-mixed": torch.float16, "32-true": torch.float32}
"""Lightning's names, and the type in which each holds the base weights. The adapter is always float32."""
ALIASES = {"16-true": "16-mixed", "16": "16-mixed", "bf16-true": "bf16-mixed", "bf16": "bf16-mixed", "32": "32-true"}
PATIENCE = dt.timedelta(days=1)
"""How long a rank waits for the others, which may be building examples or validating larger topics."""

log = logging.getLogger(__name__)


def build_trainer(settings: Namespace) -> pl.Trainer:
    options = dict(vars(settings.trainer))
    options["precision"] = _precision(options["precision"], options["accelerator"])
    if options["accumulate_grad_batches"] < 1:
        raise InputError("trainer.accumulate_grad_batches must be at least 1")
    given = options["callbacks"] or []
    options["enable_progress_bar"] = (
        sys.stderr.isatty() if options["enable_progress_bar"] is None else options["enable_progress_bar"]
    )
    options["callbacks"] = [
        *(given if isinstance(given, list) else [given]),
        *[TQDMProgressBar()] * options["enable_progress_bar"],
    ]
    options["logger"], strategy = _loggers(settings.run), options["strategy"]
    if strategy == "fsdp":
        if settings.model.four_bit:
            raise InputError("FSDP cannot shard weights of 4 bits; choose one of the two")
        options["strategy"], settings.data.in_lockstep = ShardedBase(timeout=PATIENCE), True
    elif isinstance(strategy, str) and strategy != "auto" and not re.fullmatch(r"ddp(_find\w+)?", strategy):
        raise InputError(f"trainer.strategy is auto, ddp or fsdp, not {strategy}")
    try:
        trainer = pl.Trainer(**options)
        if strategy in ("auto", "ddp") and isinstance(trainer.strategy, DDPStrategy):
            options["strategy"] = DDPStrategy(timeout=PATIENCE)
            trainer = pl.Trainer(**options)
    except (MisconfigurationException, ValueError, RuntimeError) as error:
        raise InputError(" ".join(str(error).split())) from error
    return trainer


def _precision(given: Any, accelerator: Any) -> str:
    if given is None:
        dtype = fast_dtype(torch.device("cpu") if accelerator == "cpu" else inference_device())
        return next(name for name, held in PRECISIONS.items() if held == dtype)
    if (precision := ALIASES.get(str(given), given)) not in PRECISIONS:
        raise InputError(f"trainer.precision is {', '.join(PRECISIONS)} or not set, not {given}")
    if precision != given and str(given).endswith("16-true"):
        log.info("Training in %s: in %s the adapter's small updates would be lost", precision, given)
    return precision


def _loggers(run: Run) -> list[Logger]:
    loggers: list[Logger] = [CSVLogger(run.output, name="logs", flush_logs_every_n_steps=10)]
    if run.wandb_project:
        require_extra("wandb", "wandb", "run.wandb_project")
        mode = os.environ.get("WANDB_MODE") or ("online" if _reaches_wandb() else "offline")
        if mode == "offline":
            log.info("wandb logs offline; `wandb sync` uploads the run")
        loggers.append(WandbLogger(project=run.wandb_project, group=run.wandb_group, save_dir=run.output, mode=mode))
    return loggers


def _reaches_wandb() -> bool:
    """Without a key, wandb would wait at a login prompt. With one and no network, it would fail at the first step."""
    try:
        return bool(wandb.login(prompt=False, verify=True))
    except wandb.Error as error:
        log.warning("wandb cannot be reached: %s", " ".join(str(error).split())[:200])
        return False

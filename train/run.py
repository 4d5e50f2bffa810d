"""A training run. It wires the parts of a config together."""

import logging
import warnings
from contextlib import nullcontext
from pathlib import Path

import pytorch_lightning as pl
import torch
import yaml
from jsonargparse import Namespace
from pytorch_lightning.callbacks import EarlyStopping
from pytorch_lightning.loggers import WandbLogger

from dtels.data_modules.errors import InputError
from dtels.eval.judges import load_entailment
from dtels.eval.scorer import Scorer
from dtels.model.chat.chat import Chat
from dtels.model.engines.pretrained import FOUR_BIT_BYTES
from dtels.train.capacity import check_capacity
from dtels.train.config import read_config
from dtels.train.prior.priors import Priors
from dtels.train.run_folder import SaveResumeState, begin, claimed, resume_state
from dtels.train.trainer import PRECISIONS, build_trainer
from dtels.train.validator import SCORE, Validator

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
        trainer = build_trainer(settings)
        try:
            return _fit(trainer, settings, resolved)
        finally:
            for logger in trainer.loggers:
                if isinstance(logger, WandbLogger):
                    logger.experiment.finish()  # Or the next run of this process would log into this one.


def _fit(trainer: pl.Trainer, settings: Namespace, resolved: str) -> Path:
    module, data, output = settings.model, settings.data, Path(settings.run.output)
    if module.start and module.start.resolve().is_relative_to(output.resolve()):
        raise InputError(f"{output}: holds model.start, which this run would replace; choose another --output")
    dtype = PRECISIONS[trainer.precision]
    device, shards = trainer.strategy.root_device, trainer.world_size if data.in_lockstep else 1
    if device.type == "cuda":
        torch.cuda.set_device(device)  # The NLI model and the judge then go where this rank's model does.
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
            base_model=module.name,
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

"""A training run. LightningCLI reads the config, and this wires the parts together."""

import logging
import os
import warnings
from contextlib import nullcontext
from importlib.resources import files
from pathlib import Path
from typing import Any, NoReturn

import pytorch_lightning as pl
import torch
import yaml
from pytorch_lightning.callbacks import EarlyStopping, TQDMProgressBar
from pytorch_lightning.cli import LightningArgumentParser, LightningCLI
from pytorch_lightning.loggers import CSVLogger, Logger, WandbLogger
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from ..data_modules.datamodule import TimelineData
from ..data_modules.errors import InputError, require_extra
from ..data_modules.prompts import PromptFormat
from ..eval.entailment import load_entailment
from ..eval.scorer import Scorer
from ..model.chat import Chat, ChatSettings
from ..model.decoding import Decoding
from ..model.pretrained import fast_precision
from .capacity import FOUR_BIT_BYTES, check_capacity
from .module import TimelineModule
from .priors import Priors
from .run_folder import SaveResumeState, claimed, resume_state
from .settings import Optimization, Run, Validation
from .sharding import ShardedBase
from .validator import SCORE, Validator

CONFIGS = Path(str(files(__package__.rpartition(".")[0] + ".configs")))
SECTIONS = {
    "prompt": PromptFormat,
    "decoding": Decoding,
    "optim": Optimization,
    "validation": Validation,
    "judge": ChatSettings,
    "run": Run,
}
TRAINER_DEFAULTS = {
    "max_epochs": 3,
    "accumulate_grad_batches": 8,
    "gradient_clip_val": 1.0,
    "log_every_n_steps": 1,
    "num_sanity_val_steps": 0,
    "enable_checkpointing": False,
    "enable_model_summary": False,
    "use_distributed_sampler": False,
    "inference_mode": False,
}

log = logging.getLogger(__name__)


def config_path(name: str, folder: Path = CONFIGS) -> Path:
    """A config file, or a shipped config by its name."""
    shipped = {path.stem: path for path in folder.glob("*.yaml")}
    if not Path(name).is_file() and name not in shipped:
        raise InputError(f"--config {name}: no such file, and not one of {', '.join(sorted(shipped))}")
    return Path(name) if Path(name).is_file() else shipped[name]


def train(arguments: list[str]) -> Path:
    """Train with LightningCLI's arguments, such as `["--config", file, "--data.path", folder]`. Returns the output."""
    for chatty in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(chatty).setLevel(logging.WARNING)
    with warnings.catch_warnings():
        # The batches do resume: their state is kept by the data module, where Lightning does not look for it.
        for noise in ("args parameter is intended", "many workers", "deprecated", "dataloader is not resumable"):
            warnings.filterwarnings("ignore", f"(?s).*{noise}")
        cli = _Cli(
            TimelineModule,
            TimelineData,
            args=arguments,
            run=False,
            parser_class=_Parser,
            parser_kwargs={"prog": "dtels train", "dump_header": ["The resolved config of a dtels run."]},
            trainer_defaults=TRAINER_DEFAULTS,
            seed_everything_default=0,
            save_config_callback=None,
            auto_configure_optimizers=False,
            load_from_checkpoint_support=False,
        )
        try:
            return cli.fit()
        finally:
            for logger in cli.trainer.loggers:
                if isinstance(logger, WandbLogger):
                    logger.experiment.finish()  # Or the next run of this process would log into this one.


class _Parser(LightningArgumentParser):
    def error(self, message: str, ex: Exception | None = None) -> NoReturn:
        raise InputError(" ".join(message.split())[:400])


class _Cli(LightningCLI):
    model: TimelineModule
    datamodule: TimelineData

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        for name, section in SECTIONS.items():
            parser.add_argument(f"--{name}", type=section, default=section())

    def instantiate_trainer(self, **options: Any) -> pl.Trainer:
        settings, trainer = self.config_init, self.config.trainer
        on_gpu = torch.cuda.is_available() and trainer.accelerator != "cpu"
        precision = trainer.precision or fast_precision("cuda" if on_gpu else "cpu")
        self.resolved = self.parser.dump(self.config)
        if trainer.enable_progress_bar is not False:
            self.trainer_defaults = self.trainer_defaults | {"callbacks": [TQDMProgressBar()]}
        if trainer.strategy == "fsdp":
            if self.model.four_bit:
                raise InputError("FSDP cannot shard weights of 4 bits; choose one of the two")
            options["strategy"], self.datamodule.in_lockstep = ShardedBase(), True
        try:
            return super().instantiate_trainer(precision=precision, logger=_loggers(settings.run), **options)
        except (MisconfigurationException, ValueError) as error:
            raise InputError(" ".join(str(error).split())) from error

    def fit(self) -> Path:
        trainer, module, data, settings = self.trainer, self.model, self.datamodule, self.config_init
        output = Path(settings.run.output)
        dtype = torch.bfloat16 if trainer.precision.startswith("bf16") else torch.float32
        device, shards = trainer.strategy.root_device, trainer.world_size if data.in_lockstep else 1
        weight_bytes = (FOUR_BIT_BYTES if module.four_bit else dtype.itemsize) / shards
        check_capacity(module.name, weight_bytes, device, self.config.trainer.accelerator == "cpu")
        with claimed(output, self.resolved, settings.run.overwrite) if trainer.is_global_zero else nullcontext():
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
                settings.decoding.max_candidates,
                order_seed=int(self.config.seed_everything),
            )
            validator = Validator(data.val_set, priors.final, scorer, output, self.resolved)
            trainer.callbacks += [  # type: ignore[attr-defined]
                validator,
                EarlyStopping(SCORE, mode="max", patience=settings.optim.patience, check_on_train_epoch_end=False),
                SaveResumeState(output, settings.run.save_every),
            ]
            if state := None if settings.run.overwrite else resume_state(output):
                log.info("Resuming from %s", state)
            else:
                trainer.validate(module, data, verbose=False)
            for logger in trainer.loggers:
                logger.log_hyperparams(yaml.safe_load(self.resolved))
            trainer.fit(module, data, ckpt_path=state, weights_only=True)
            if validator.history[-1]["step"] != trainer.global_step:  # As when max_steps ends a run within an epoch.
                trainer.validate(module, data, verbose=False)
        return output


def _loggers(run: Run) -> list[Logger]:
    loggers: list[Logger] = [CSVLogger(run.output, name="logs", flush_logs_every_n_steps=10)]
    if run.wandb_project:
        require_extra("wandb", "wandb", "run.wandb_project")
        import wandb

        # Without a key, wandb would wait at a login prompt.
        mode = os.environ.get("WANDB_MODE") or ("online" if wandb.login(prompt=False) else "offline")
        if mode == "offline":
            log.info("wandb logs offline; `wandb sync` uploads the run")
        loggers.append(WandbLogger(project=run.wandb_project, group=run.wandb_group, save_dir=run.output, mode=mode))
    return loggers

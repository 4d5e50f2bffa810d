"""Reading a training config: its sections, their defaults, and the shipped configs by name."""

from importlib.resources import files
from pathlib import Path

import jsonargparse
import pytorch_lightning as pl

from dtels.data_modules.errors import InputError
from dtels.model.decoding import Decoding
from dtels.model.engines.settings import ChatSettings
from dtels.model.prompts.format import PromptFormat
from dtels.train.datamodule import TimelineData
from dtels.train.module import TimelineModule
from dtels.train.settings import Optimization, Run, Validation

CONFIGS = Path(str(files("dtels.configs")))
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


def config_path(name: str, folder: Path = CONFIGS) -> Path:
    """A config file, or a shipped config by its name."""
    shipped = {path.stem: path for path in folder.glob("*.yaml")}
    if not Path(name).is_file() and name not in shipped:
        raise InputError(f"--config {name}: no such file, and not one of {', '.join(sorted(shipped))}")
    return Path(name) if Path(name).is_file() else shipped[name]


def read_config(arguments: list[str]) -> tuple[jsonargparse.Namespace, str]:
    """The settings, with each section but `trainer` built; and the same settings as YAML."""
    parser = jsonargparse.ArgumentParser(
        prog="dtels train", dump_header=["The resolved config of a dtels run."], exit_on_error=False
    )
    parser.add_argument("--config", action="config")
    parser.add_argument("--seed_everything", type=int, default=0, help="For the adapter and the order of examples.")
    parser.add_class_arguments(pl.Trainer, "trainer", instantiate=False)
    parser.set_defaults({f"trainer.{name}": value for name, value in TRAINER_DEFAULTS.items()})
    parser.add_class_arguments(TimelineModule, "model")
    parser.add_class_arguments(TimelineData, "data")
    for name, section in SECTIONS.items():
        parser.add_argument(f"--{name}", type=section, default=section())
    try:
        config = parser.parse_args(arguments)
    except jsonargparse.ArgumentError as error:
        raise InputError(" ".join(str(error).split())[:400]) from error
    try:
        pl.seed_everything(config.seed_everything, workers=True, verbose=False)
        return parser.instantiate(config), parser.dump(config)
    except ValueError as error:
        raise InputError(" ".join(str(error).split())[:400]) from error

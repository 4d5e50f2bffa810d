"""The sections of a training config. Their defaults are the `qwen3-4b` config."""

import math
from dataclasses import dataclass
from typing import Literal

from dtels.data_modules.errors import InputError
from dtels.eval.entailment import DEFAULT_NLI, EntailmentKind


@dataclass(frozen=True)
class Optimization:
    """AdamW with a linear warm-up and a cosine decay.

    Args:
        learning_rate: The peak rate for the adapter.
        alpha_learning_rate: The peak rate for the head, which weighs the LM beside the prior.
        warmup: The share of all steps that warm up.
        weight_decay: For the adapter.
        patience: Stop after this many epochs without a better validation score.
    """

    learning_rate: float = 2e-4
    alpha_learning_rate: float = 1e-2
    warmup: float = 0.05
    weight_decay: float = 0.01
    patience: int = 2

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not 0 <= value < math.inf:
                raise InputError(f"optim.{name} must be a number from 0 up, not {value}")


@dataclass(frozen=True)
class Validation:
    """How the timelines of each epoch are scored.

    Args:
        entailment: `nli`, or the fast `lexical`.
        nli_model: Any Hugging Face NLI model.
    """

    entailment: EntailmentKind = "nli"
    nli_model: str = DEFAULT_NLI


@dataclass(frozen=True)
class Run:
    """Where a run writes.

    Args:
        output: The folder that gets `best/`, `last/`, `metrics.csv` and the logs.
        overwrite: Replace an earlier run in that folder.
        save_every: Steps between saves of the state from which a killed run resumes.
        prior: `fit` the prior on the training topics, or take the `shipped` one. `auto` fits from 50 topics up.
        wandb_project: Log to this Weights & Biases project too.
        wandb_group: Group the run there under this name.
    """

    output: str = "runs/latest"
    overwrite: bool = False
    save_every: int = 50
    prior: Literal["auto", "fit", "shipped"] = "auto"
    wandb_project: str | None = None
    wandb_group: str | None = None

"""An ablation grid: arms, each a few lines over a base config."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import yaml

from dtels.data_modules.errors import InputError
from dtels.data_modules.storage.files import expect, located, read_text
from dtels.data_modules.text.granularity import Granularity
from dtels.model.decoding import Decoding

METHODS = ("lora", "evidence", "random", "datewise", "clustering")


@dataclass(frozen=True)
class Arm:
    train: dict[str, Any] = field(default_factory=dict)
    """Over the training config. Arms that agree in this share one run."""
    decoding: dict[str, Any] = field(default_factory=dict)
    """Over the checkpoint's decoding settings."""
    adapter: bool = True
    gold_dates: bool = False
    method: str = "lora"

    def __post_init__(self) -> None:
        Decoding(**self.decoding)
        if self.method not in METHODS:
            raise ValueError(f"an arm's method is one of {', '.join(METHODS)}, not {self.method!r}")


@dataclass(frozen=True)
class Grid:
    name: str
    arms: dict[str, Arm]
    """The others are compared with the first."""
    granularities: list[str]
    """If empty, each topic's reference levels."""


def read_grid(path: Path) -> Grid:
    try:
        document = yaml.safe_load(read_text(path))
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML ({error})") from error
    with located(str(path)):
        if unknown := expect(document, dict, "a grid").keys() - {"train", "arms", "granularities"}:
            raise ValueError(f"a grid has train, arms and granularities, but no {min(unknown)!r}")
        arms = {str(name): Arm(**settings or {}) for name, settings in expect(document["arms"], dict, "arms").items()}
        if not arms:
            raise ValueError("no arms")
        shared = document.get("train", {})
        granularities = [Granularity.parse(given).label for given in document.get("granularities", [])]
        return Grid(
            path.stem,
            {name: replace(arm, train=_merged(shared, arm.train)) for name, arm in arms.items()},
            granularities,
        )


def _merged(base: dict[str, Any], overlay: dict[str, Any]) -> dict[str, Any]:
    return base | {
        key: _merged(base[key], value) if isinstance(value, dict) and isinstance(base.get(key), dict) else value
        for key, value in overlay.items()
    }

"""`dtels.json`: what a checkpoint or an export says about how to decode with it."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path

from dtels.data_modules.errors import InputError
from dtels.data_modules.storage.files import located, read_text, write_json
from dtels.model.decoding import Decoding
from dtels.model.prompts.prompter import PromptFormat

MANIFEST = "dtels.json"
FORMAT_VERSION = 2
"""Version 1 lacks `four_bit` and `prompt.evidence`, and opens with both off."""


@dataclass(frozen=True)
class Manifest:
    base_model: str
    alpha: float
    prompt: PromptFormat
    decoding: Decoding
    metrics: dict[str, float] = field(default_factory=dict)
    """The validation of these weights."""
    four_bit: bool = False
    """Whether the adapter was trained on base weights of 4 bits."""

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        if not (folder / MANIFEST).is_file():
            hint = f"; did you mean {folder / 'best'}?" if (folder / "best" / MANIFEST).is_file() else ""
            raise InputError(f"{folder}: not a checkpoint, as it has no {MANIFEST}{hint}")
        text = read_text(folder / MANIFEST)
        with located(str(folder / MANIFEST)):
            row = json.loads(text)
            if row["format_version"] > FORMAT_VERSION:
                raise ValueError(
                    f"format version {row['format_version']} needs a newer dtels; this one reads up to {FORMAT_VERSION}"
                )
            prompt, decoding = PromptFormat(**row["prompt"]), Decoding(**row["decoding"])
            if not math.isfinite(float(row["alpha"])):
                raise ValueError("alpha is not a number, as the training had diverged")
            four_bit = bool(row.get("four_bit"))
            return cls(row["base_model"], float(row["alpha"]), prompt, decoding, row["metrics"], four_bit)

    def write(self, folder: Path) -> None:
        write_json(folder / MANIFEST, {"format_version": FORMAT_VERSION, **asdict(self)})

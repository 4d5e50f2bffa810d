"""`dtels.json`: what a checkpoint or an export says about how to decode with it."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path

from dtels.data_modules.errors import InputError
from dtels.data_modules.storage.files import located, read_text, write_json
from dtels.model.decoding import Decoding
from dtels.model.engines.tuned import Head, Weight
from dtels.model.prompts.ballots import KINDS
from dtels.model.prompts.format import PromptFormat

MANIFEST = "dtels.json"
FORMAT_VERSION = 3
EARLIER_PROMPTS = {"evidence": False, "outline": 0, "reports": 0}
"""What the prompts of versions 1 and 2 were, as far as their files do not say."""


@dataclass(frozen=True)
class Manifest:
    base_model: str
    head: Head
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
            if row["format_version"] < 3:  # They have one alpha, and were trained on two of the ballots.
                row["head"] = dict.fromkeys(("event", "merge"), (row["alpha"], 0))
                row["prompt"] = EARLIER_PROMPTS | row["prompt"]
            prompt, decoding = PromptFormat(**row["prompt"]), Decoding(**row["decoding"])
            head = {kind: Weight(*map(float, row["head"][kind])) for kind in KINDS if kind in row["head"]}
            if not all(math.isfinite(value) for weight in head.values() for value in weight):
                raise ValueError("alpha is not a number, as the training had diverged")
            four_bit = bool(row.get("four_bit"))
            return cls(row["base_model"], head, prompt, decoding, row["metrics"], four_bit)

    def write(self, folder: Path) -> None:
        write_json(folder / MANIFEST, {"format_version": FORMAT_VERSION, **asdict(self)})

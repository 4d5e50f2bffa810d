"""The decoder's settings."""

from dataclasses import dataclass
from typing import get_args

from dtels.data_modules.errors import InputError
from dtels.data_modules.text.granularity import Granularity
from dtels.model.prior.prior import PriorMode


@dataclass(frozen=True)
class Decoding:
    """How timelines are decoded. A checkpoint carries its own copy.

    Args:
        prior: `full`, `blind` to the granularity, or `off`.
        max_candidates: Events that the model reads, the prior's best.
        date: Let the model say what is an event, what is the same event, and on what day.
        merge: Let the model say which events stay.
        hierarchical: Merge level by level. Otherwise one level chooses the nodes.
        choose_lines: Let the model choose among the sources' lines for a node.
        write: Let the model word the lines. Otherwise they are the sources' own words.
        enforce_count: Give exactly the count that was asked for. Otherwise the model decides it.
        stated: Put this granularity in the prompts, whatever is asked for. It is for the mismatch ablation.
    """

    prior: PriorMode = "full"
    max_candidates: int = 400
    date: bool = True
    merge: bool = True
    hierarchical: bool = True
    choose_lines: bool = True
    write: bool = True
    enforce_count: bool = True
    stated: str | None = None

    def __post_init__(self) -> None:
        if self.prior not in get_args(PriorMode):
            raise InputError(f'decoding.prior is "full", "blind" or "off", in YAML with its quotes, not {self.prior!r}')
        if self.max_candidates < 1:
            raise InputError(f"decoding.max_candidates must be at least 1, not {self.max_candidates}")

    def as_stated(self, asked: Granularity, fine_count: int) -> Granularity:
        """The granularity that the prompts carry."""
        if not self.stated:
            return asked
        return Granularity(self.stated, Granularity.parse(self.stated).count_by_rule(fine_count))

"""Entail(evidence, atom), the judgement under every DTELS metric."""

from collections.abc import Sequence
from typing import Literal, Protocol

from dtels.data_modules.text.words import holds

type Pair = tuple[str, str]
"""Evidence and an atom."""

EntailmentKind = Literal["nli", "lexical"]
DEFAULT_NLI = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"


class Entailment(Protocol):
    name: str
    is_costly: bool
    """Whether it pays to judge only the pairs that can change a score."""

    def __call__(self, pairs: Sequence[Pair]) -> list[bool]: ...


class Lexical:
    """A fast stand-in for an NLI model: the evidence holds half of the atom's character bigrams."""

    name = "lexical"
    is_costly = False

    def __call__(self, pairs: Sequence[Pair]) -> list[bool]:
        return [holds(evidence, atom) for evidence, atom in pairs]

"""Entailment by name. Only `nli` imports torch."""

__lazy_modules__ = ["dtels.eval.nli"]

from dtels.eval.entailment import DEFAULT_NLI, Entailment, EntailmentKind, Lexical
from dtels.eval.nli import Nli


def load_entailment(kind: EntailmentKind, nli_model: str = DEFAULT_NLI) -> Entailment:
    if kind == "lexical":
        return Lexical()
    return Nli(nli_model)

"""Check, prepare and probe data sets."""

import argparse
import json
from pathlib import Path
from typing import get_args

from ...data_modules.benchmark import read_benchmark, write_benchmark
from ...data_modules.errors import InputError
from ...data_modules.files import replacing, write_text
from ...data_modules.sample import sample_split
from ...eval.entailment import EntailmentKind, load_entailment
from .. import tables
from .options import Parser, add_nli_options


def main(arguments: list[str]) -> str:
    parser = Parser("dtels data", __doc__)
    jobs = parser.add_subparsers(required=True, metavar="JOB")

    def job(run: object, name: str, path: str) -> argparse.ArgumentParser:
        sub = jobs.add_parser(name, help=run.__doc__, description=run.__doc__)
        sub.add_argument("path", type=Path, help=path)
        sub.set_defaults(run=run)
        return sub

    job(sample, "sample", "a new folder")
    job(fit, "fit", "a benchmark folder").add_argument("--output", type=Path, required=True, metavar="DIR")
    probing = job(probe, "probe", "a benchmark folder")
    probing.add_argument("--entailment", choices=get_args(EntailmentKind), default="nli", help="(%(default)s)")
    add_nli_options(probing)
    options = parser.parse_args(arguments)
    return options.run(options)


def sample(options: argparse.Namespace) -> str:
    """Write the bundled topics of invented news, as train/, val/ and test/."""
    with replacing(_new_folder(options.path)) as draft:
        for name in ("train", "val", "test"):
            write_benchmark(draft / name, sample_split(name))
    return str(options.path)


def fit(options: argparse.Namespace) -> str:
    """Fit the weights of the methods evidence and datewise, as the shipped ones were."""
    from ...model.baselines.datewise import fit_datewise
    from ...train.fit_prior import Labelled, fit_prior

    topics = read_benchmark(options.path)
    with replacing(_new_folder(options.output)) as draft:
        write_text(draft / "datewise.json", json.dumps(fit_datewise(topics)) + "\n")
        fit_prior([Labelled.of(topic) for topic in topics]).save(draft / "prior.safetensors")
    return str(options.output)


def probe(options: argparse.Namespace) -> str:
    """Show how entailment does on cases with known answers, and how the metrics respond to damaged references."""
    from ...eval.probes import damage_table, entailment_table
    from ...eval.scorer import Scorer

    topics, entails = read_benchmark(options.path), load_entailment(options.entailment, options.nli_model)
    damage = damage_table(topics, Scorer(entails, horizon=options.horizon))
    return "\n\n".join(
        [
            tables.records("Hypothesis", entailment_table(topics, entails)),
            tables.records(
                "Timeline", damage, ("info", "granu", "fact", "recall", "date_f1", "rouge2", "rouge2_aligned")
            ),
        ]
    )


def _new_folder(path: Path) -> Path:
    if path.exists() and any(path.iterdir()):
        raise InputError(f"{path}: already exists and is not empty")
    return path

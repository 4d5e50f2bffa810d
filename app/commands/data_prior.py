"""`dtels data fit`, `cross-validate` and `mix`: fitting the prior, and measuring it."""

__lazy_modules__ = ["dtels.train.prior.priors", "dtels.train.prior.whole"]

import argparse
import json
from pathlib import Path

from dtels.app import tables
from dtels.app.commands.options import new_folder
from dtels.app.output.records import records
from dtels.data_modules.corpora.layouts import read_topics
from dtels.data_modules.corpora.splits import read_splits
from dtels.data_modules.errors import InputError
from dtels.data_modules.schema import Topic
from dtels.data_modules.storage.files import replacing, write_text
from dtels.eval.mixtures import mixture_table
from dtels.eval.report import build_report, score_system
from dtels.eval.scorer import Scorer
from dtels.model.baselines.datewise import fit_datewise
from dtels.model.decoder import Decoder
from dtels.model.method import run_method
from dtels.model.prior.prior import JUDGES_FILE, PRIOR_FILE, save_judges, shipped_prior
from dtels.train.prior.labels import label_agreement
from dtels.train.prior.priors import Priors
from dtels.train.prior.whole import fit_whole


def fit(options: argparse.Namespace) -> str:
    """Fit the weights of the methods evidence and datewise, as the shipped ones were."""
    topics = with_references(options.path)
    with replacing(new_folder(options.output)) as draft:
        write_text(draft / "datewise.json", json.dumps(fit_datewise(topics)) + "\n")
        prior = fit_whole(topics)[0] if options.judges else Priors(topics, "fit").final
        prior.save(draft / PRIOR_FILE)
        if options.judges:
            save_judges(prior.judges, draft / JUDGES_FILE)
    return str(options.output)


def cross_validate(options: argparse.Namespace) -> str:
    """Score evidence on each topic with a prior from the other folds, and show how far the labels can be trusted."""
    topics = [topic for split in read_splits(options.path, seed=0) for topic in split]
    priors, scorer = fit_whole(topics)[1], Scorer()
    timelines = [
        t for one in topics for t in run_method(Decoder(priors[one.id]), "evidence", one, list(one.references))
    ]
    report = build_report(score_system(timelines, topics, scorer), scorer)
    return f"{tables.report_text(report)}\n\n{records('Two readings of', label_agreement())}"


def mix(options: argparse.Namespace) -> str:
    """Mix each topic's articles with other topics', and show how many of evidence's lines are still of the topic."""
    if len(topics := with_references(options.path)) < 2:
        raise InputError(f"{options.path}: mixing needs at least two topics")
    return records("The story is", mixture_table(topics, shipped_prior()))


def with_references(path: Path) -> list[Topic]:
    if topics := [topic for topic in read_topics(path) if topic.references and topic.articles]:
        return topics
    raise InputError(f"{path}: no topic has both articles and a reference")

"""`dtels data entities`."""

import argparse
import logging
from pathlib import Path

from dtels.app.api import Summarizer
from dtels.app.output.records import records, table
from dtels.data_modules.corpora import entities
from dtels.data_modules.errors import InputError
from dtels.eval.entity_rouge import ARTICLES, paper_baselines, score_pickers

log = logging.getLogger(__name__)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--texts", type=Path, metavar="FILE", help="a table with url, title and text (the folder's texts.*)"
    )
    parser.add_argument(
        "--confidence", type=float, default=0, metavar="C", help="the least that a gold label has, 0 to 1 (0)"
    )
    parser.add_argument("--checkpoint", metavar="DIR", help="our selection comes from this, and not from evidence")


def run(options: argparse.Namespace) -> str:
    """Print the statistics of the entity timelines, and with their texts score R, RL, OL and our selection."""
    if not 0 <= options.confidence <= 1:
        raise InputError(f"--confidence {options.confidence}: must lie from 0 to 1")
    data = entities.read_entities(options.path, options.texts)
    for problem in data.problems:
        log.warning("%s", problem)
    statistics = table(["", "Count"], data.statistics(options.confidence).items())
    if not data.texts:
        return statistics
    summarizer = Summarizer(options.checkpoint)

    def ours(entity: str) -> list[str]:
        """An article for each node: the first of its sources that is not taken yet."""
        [timeline], picked = summarizer.timelines(data.topic(entity, []), [ARTICLES]), list[str]()
        for node in timeline.nodes:
            picked += [c.article.url for c in timeline.citations(node) if c.article.url not in picked][:1]
        return picked

    scores = score_pickers(data, paper_baselines(data) | {summarizer.name: ours}, options.confidence)
    caveat = "The paper's ROUGE figures are not reproduced: the data has links only, and these texts are yours."
    return "\n\n".join([statistics, records("System", scores), caveat])

"""Run a grid of ablations on the validation topics. It resumes, and grids in one folder share their runs.

Further --section.key VALUE options go to every training run.
"""

from pathlib import Path
from typing import get_args

from dtels.app import tables
from dtels.app.commands.options import add_nli_options
from dtels.app.commands.parser import Parser, positive
from dtels.app.output.plots import plot_reports
from dtels.app.output.records import records
from dtels.data_modules.corpora.splits import SAMPLE, read_splits
from dtels.data_modules.storage.files import write_json, write_text
from dtels.eval.entailment import EntailmentKind
from dtels.eval.judges import load_entailment
from dtels.eval.report import compare
from dtels.eval.scorer import Scorer
from dtels.train.ablation.arms import Ablation
from dtels.train.ablation.grid import read_grid
from dtels.train.config import CONFIGS, config_path
from dtels.train.datamodule import evenly

COMPARED = ("info", "granu", "recall")


def main(arguments: list[str]) -> str:
    options, overrides = _parser().parse_known_args(arguments)
    grid = read_grid(config_path(options.config, CONFIGS / "grids"))
    base = [
        config_path(name) for name in options.base or (["quickstart"] if options.data == SAMPLE else ["cpu", "brief"])
    ]
    topics = evenly(read_splits(Path(options.data), seed=0)[1], options.topics)
    scorer = Scorer(load_entailment(options.entailment, options.nli_model), horizon=options.horizon)
    reports = Ablation(
        grid, base, [f"--data.path={options.data}", *overrides], topics, options.seeds, options.output
    ).run(scorer)
    first, *others = reports
    differences = {
        f"{name} at {label}": {score: tables.difference(level[score]) for score in COMPARED if score in level}
        for name in others
        for label, level in compare(reports[name], reports[first]).items()
    }
    title = f"{grid.name}: {len(topics)} topics, {options.seeds} seed(s), {scorer.entails.name} entailment"
    text = "\n\n".join(
        [
            f"## {title}",
            tables.systems_table(reports, (*tables.MAIN, "count_error")),
            records(f"Less {first}", differences),
            "In brackets: 95% bootstrap intervals over topics. A difference whose interval holds 0 is noise.",
        ]
    )
    write_json(options.output / f"{grid.name}.json", reports)
    write_text(options.output / f"{grid.name}.md", text + "\n")
    plot_reports(reports, title, options.output / f"{grid.name}.png")
    return text


def _parser() -> Parser:
    parser = Parser("dtels ablate", __doc__)
    parser.allow_abbrev = False
    add = parser.add_argument
    add(
        "--config",
        required=True,
        metavar="NAME|FILE",
        help="conditioning, mismatch, decoder, sweep, no-prior or a file",
    )
    add("--data", default=SAMPLE, metavar="DIR", help="as for train (the bundled sample)")
    add("--output", type=Path, default=Path("runs/ablations"), metavar="DIR", help="(%(default)s)")
    add(
        "--base",
        action="append",
        metavar="NAME|FILE",
        help="training configs (cpu and brief; for the sample, quickstart)",
    )
    add("--seeds", type=positive, default=1, metavar="N", help="runs of each arm (%(default)s)")
    add("--topics", type=positive, metavar="N", help="score on only this many validation topics")
    add("--entailment", choices=get_args(EntailmentKind), default="lexical", help="(%(default)s)")
    add_nli_options(parser)
    return parser

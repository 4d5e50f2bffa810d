"""Reports as a picture."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from dtels.app.output.records import NAMES
from dtels.data_modules.storage.files import replacing
from dtels.eval.report import ScoreReport, sections

PLOTTED = ("info", "granu", "recall", "count_error")


def plot_reports(reports: Mapping[str, ScoreReport], title: str, path: Path) -> None:
    """A panel for each score, in which each system has a point and an interval at each granularity."""
    figure = Figure(figsize=(13, 4), layout="constrained")
    labels = list(dict.fromkeys(label for report in reports.values() for label in sections(report)))
    for axes, name in zip(figure.subplots(1, len(PLOTTED)), PLOTTED, strict=True):
        for number, (system, report) in enumerate(reports.items()):
            points = [
                (x + 0.7 * ((number + 0.5) / len(reports) - 0.5), report[label])
                for x, label in enumerate(labels)
                if name in report.get(label, {})
            ]
            axes.plot(
                [x for x, _ in points], [section[name] for _, section in points], "o", color=f"C{number}", label=system
            )
            for x, section in points:
                axes.vlines(x, *section["intervals"][name], color=f"C{number}")
        axes.set(title=NAMES[name], xlabel="Granularity", xticks=range(len(labels)), xticklabels=labels)
        axes.set_ylim(bottom=0)
    figure.suptitle(title)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center")
    with replacing(path) as draft:
        figure.savefig(draft, dpi=110)

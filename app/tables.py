"""Score reports as tables."""

from collections.abc import Mapping, Sequence
from typing import Any

from dtels.app.output.records import NAMES, records, table
from dtels.data_modules.text.markup import plain
from dtels.eval.report import ScoreReport, sections
from dtels.eval.scorer import Scored

MAIN = ("info", "granu", "fact", "coherence")


def with_interval(section: Mapping[str, Any], name: str) -> object:
    if name not in section.get("intervals", {}):
        return section.get(name)
    low, high = section["intervals"][name]
    return f"{section[name]:.1f} ({low:.1f}–{high:.1f})"


def difference(entry: Mapping[str, Any]) -> str:
    low, high = entry["interval"]
    return f"{entry['difference']:+.1f} ({low:+.1f} to {high:+.1f})"


def report_text(report: ScoreReport) -> str:
    levels, settings = sections(report), report["settings"]
    shown = [name for name in NAMES if any(name in section for section in levels.values())]
    rows = ([NAMES[name], *(with_interval(section, name) for section in levels.values())] for name in shown)
    parts = [table(["Granularity", *levels], rows)]
    for key, corner in (("by_articles", "Articles"), ("by_type", "Type")):
        groups = {f"{group}, at {label}": row for label, s in levels.items() for group, row in s.get(key, {}).items()}
        if len(groups) > len(levels):
            parts.append(records(corner, groups, ("topics", *MAIN)))
    notes = [f"Entailment: {settings['entailment']}. Atoms: {settings['atoms']}. In brackets: 95% bootstrap intervals."]
    if settings["unusable_atom_answers"]:
        notes.append(f"Clauses stood in for {settings['unusable_atom_answers']} unusable answers of the atom model.")
    for label, section in levels.items():
        if section["missing"]:
            notes.append(f"Missing at {label}, and scored 0: {', '.join(section['missing'])}")
        if counted := ", ".join(f"{name} {count}" for name, count in section["tally"].items() if name != "missing"):
            notes.append(f"Counted at {label}: {counted}")
    return "\n\n".join([*parts, "\n".join(map(plain, notes))])


def comparison_text(comparison: Mapping[str, Mapping[str, Any]], title: str) -> str:
    def cell(entry: Mapping[str, Any] | None) -> str | None:
        return f"{difference(entry)}, p = {entry['p']:.3f}" if entry else None

    shown = [name for name in NAMES if any(name in level for level in comparison.values())]
    return table(
        [title, *comparison],
        ([NAMES[name], *(cell(level.get(name)) for level in comparison.values())] for name in shown),
    )


def agreement_text(agreement: Mapping[str, Mapping[str, Any]]) -> str:
    def exact(name: str, value: Any) -> Any:
        return f"{value:.3f}" if name in ("pearson", "spearman", "kendall") and value is not None else value

    rows = {
        NAMES[metric]: {name: exact(name, value) for name, value in row.items()} for metric, row in agreement.items()
    }
    return records("Against the ratings", rows)


def systems_table(reports: Mapping[str, ScoreReport], names: Sequence[str] = MAIN) -> str:
    """A row for each system and granularity."""
    rows = {
        f"{system} at {label}": {
            name: with_interval(section, name)
            for name in (*names, "recall", "repeats", "line_length")
            if name in section
        }
        for label in sorted({label for report in reports.values() for label in sections(report)}, key=_finest_first)
        for system, report in reports.items()
        if (section := report.get(label))
    }
    return records("System", rows)


def explanation(result: Scored) -> str:
    """Which node mounted on which and with what score, and where the edge to the next node landed."""
    reference = result.topic.references.get(result.level or "", ())
    mounts = {mount.predicted: mount for mount in result.node_mounts}
    edges = {mount.predicted: f"G{mount.level} ({mount.score:.2f})" for mount in result.edge_mounts}
    rows = []
    for index, node in enumerate(result.timeline.nodes):
        mount = mounts.get(index)
        target = mount and f"{reference[mount.reference].date} {reference[mount.reference].summary}"
        score = f"{mount.score if mount else 0:.2f}"
        rows.append([f"{node.date} {node.summary}", target, score, edges.get(index), f"{result.support[index]:.2f}"])
    used = {mount.reference for mount in result.node_mounts}
    rows += [
        [None, f"{node.date} {node.summary}", None, None, None] for i, node in enumerate(reference) if i not in used
    ]
    heading = f"{result.topic.title} at {result.timeline.granularity}, against G{result.level}"
    return f"{plain(heading)}\n\n" + table(["Node", "Mounted on", "InfoScore", "Its edge lands on", "Fact"], rows)


def _finest_first(label: str) -> float:
    return -int(label) if label.isdecimal() else -float("inf")

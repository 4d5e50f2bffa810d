"""The DTELS metrics as an `evaluate.Metric`."""

from typing import Any

import datasets
import evaluate

from dtels.data_modules.schema import Timeline, Topic
from dtels.data_modules.storage.predictions import parse_nodes
from dtels.data_modules.tables.articles import parse_article
from dtels.eval.entailment import DEFAULT_NLI, EntailmentKind
from dtels.eval.judges import load_entailment
from dtels.eval.scorer import Scorer
from dtels.eval.statistics import means

_TEXT = datasets.Value("string")
_NODES = datasets.List({"time": _TEXT, "summary": _TEXT, "atoms": datasets.List(_TEXT)})
_ARTICLE = {"time": _TEXT, "title": _TEXT, "content": _TEXT}
_TOPIC = {
    "levels": datasets.List({"granularity": _TEXT, "timeline": _NODES}),
    "articles": datasets.List(_ARTICLE),
}


class DtelsMetric(evaluate.Metric):
    """`DtelsMetric().compute(predictions=..., references=..., granularity="5")`. It works offline."""

    def add_batch(self, *, predictions: Any = None, references: Any = None, **_: Any) -> None:
        """The stored table needs every field, so those that a caller may leave out are filled in here."""
        topics = [
            {
                "levels": [level | {"timeline": _node_rows(level["timeline"])} for level in row["levels"]],
                "articles": [_article_row(article) for article in row.get("articles", [])],
            }
            for row in references
        ]
        super().add_batch(predictions=[_node_rows(nodes) for nodes in predictions], references=topics)

    def add(self, *, prediction: Any = None, reference: Any = None, **_: Any) -> None:
        """Add one timeline and its topic."""
        self.add_batch(predictions=[prediction], references=[reference])

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="Informativeness, granular consistency and factuality of timelines, from 0 to 100.",
            citation="Zhang et al., DTELS: Towards Dynamic Granularity of Timeline Summarization, NAACL 2025",
            inputs_description="A prediction is a list of {time, summary}. A reference is {levels: "
            "[{granularity, timeline}], articles: [{time, title, content}]}.",
            features=datasets.Features({"predictions": _NODES, "references": _TOPIC}),
        )

    def _compute(
        self,
        predictions: list[Any],
        references: list[Any],
        granularity: str = "N",
        entailment: EntailmentKind = "nli",
        nli_model: str = DEFAULT_NLI,
    ) -> dict[str, float]:
        cases = []
        for number, (nodes, row) in enumerate(zip(predictions, references, strict=True)):
            levels = {
                level["granularity"]: parse_nodes(level["timeline"]) for level in row["levels"] if level["timeline"]
            }
            topic = Topic(str(number), "", tuple(map(parse_article, row["articles"] or [])), levels)
            cases.append((topic, Timeline(topic.id, "", str(granularity), parse_nodes(nodes))))
        scores = means([result.scores for result in Scorer(load_entailment(entailment, nli_model))(cases)])
        if not any(topic.articles for topic, _ in cases):
            del scores["fact"]
        return scores


def _node_rows(rows: Any) -> list[dict[str, Any]]:
    return [{"time": str(node.date), "summary": node.summary, "atoms": list(node.atoms)} for node in parse_nodes(rows)]


def _article_row(row: Any) -> dict[str, str]:
    article = parse_article(row)
    return {"time": str(article.date), "title": article.title, "content": article.text}

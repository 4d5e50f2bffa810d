"""Floors on DTELS-Bench. They need DTELS_DATA."""

import json
from collections import Counter
from dataclasses import replace

import pytest

from dtels.data_modules.corpora.benchmark import read_benchmark, write_benchmark
from dtels.data_modules.corpora.layouts import read_topics
from dtels.data_modules.schema import Topic
from dtels.eval.mixtures import mixture_table
from dtels.eval.probes import damage_table
from dtels.eval.scorer import Scorer
from dtels.model.prior.prior import shipped_prior
from dtels.model.prior.relevance import on_topic
from dtels.model.prior.stories import find_stories, refuse_mixed
from dtels.train.oracle import room_table
from dtels.train.prior.labels import invented_topics

from .tiny import read_rows

LEVELS = ("N", "10", "5")


@pytest.fixture
def info(cli, real_data, tmp_path):
    def score(predictions):
        report = tmp_path / "report.json"
        assert (
            cli("evaluate", predictions, "--data", real_data / "test", "--entailment=lexical", "--output", report).code
            == 0
        )
        return [json.loads(report.read_text("utf-8"))[level]["info"] for level in LEVELS]

    return score


@pytest.fixture
def summarize(cli, real_data, tmp_path):
    def run(method):
        options = [f"--granularity={level}" for level in LEVELS]
        assert (
            cli(
                "summarize", real_data / "test", f"--method={method}", *options, "--output", tmp_path / "out.jsonl"
            ).code
            == 0
        )
        return tmp_path / "out.jsonl"

    return run


def test_evidence_with_its_shipped_weights(summarize, info):
    predictions = summarize("evidence")
    assert all(score >= floor for score, floor in zip(info(predictions), (47, 23, 15), strict=True))
    assert all(
        len(row["timeline"]) == int(row["granularity"]) for row in read_rows(predictions) if row["granularity"] != "N"
    )


@pytest.mark.parametrize(("method", "published"), [("datewise", [7.9, 3.4, 2.1]), ("clustering", [5.2, 2.5, 1.7])])
def test_our_baselines_are_not_behind_the_benchmarks_own(summarize, info, real_data, method, published):
    upstream = info(real_data / f"baselines/test-{method}.jsonl")
    assert upstream == pytest.approx(published, abs=0.05)
    assert all(ours >= theirs - 1 for ours, theirs in zip(info(summarize(method)), upstream, strict=True))


def test_references_score_at_least_95_against_themselves(real_data):
    table = damage_table(read_benchmark(real_data / "val"), Scorer())
    assert min(table[f"{level} as it is"][name] for level in ("G_N", "G10", "G5") for name in ("info", "granu")) >= 95


@pytest.mark.parametrize(
    ("folder", "expected"),
    [
        ("train", ["DTELS-Bench", "topics: 249", "articles: 25,589", "fine nodes: 8,235"]),
        ("val", ["DTELS-Bench", "topics: 24", "articles: 2,066", "fine nodes: 681"]),
        ("test", ["DTELS-Bench", "topics: 50", "articles: 4,430", "fine nodes: 1,392"]),
        ("ccks", ["CCKS 2025", "topics: 40"]),
        ("news-tls", ["news-tls", "topics: 2", "articles: 54"]),
        ("entities", ["entities: 39", "judged links: 3,141", "gold articles: 215", "search results: 22,720"]),
    ],
)
def test_counts(cli, real_data, folder, expected):
    printed = cli("data", "check", real_data / folder).out
    assert [line for line in expected if f" {line}\n" not in printed] == []


def test_one_folder_of_all_topics_splits_as_published(cli, real_data, tmp_path):
    published = {name: read_benchmark(real_data / name) for name in ("train", "val", "test")}
    write_benchmark(tmp_path / "clone", [topic for topics in published.values() for topic in topics])
    assert cli("data", "split", tmp_path / "clone", "--output", tmp_path / "split", "--published-only").code == 0
    for name, topics in published.items():
        assert [(t.id, t.references) for t in read_benchmark(tmp_path / "split" / name)] == [
            (t.id, t.references) for t in topics
        ]


def test_ccks_is_far_ahead_of_the_organisers_submission(cli, real_data, tmp_path):
    def recall(predictions):
        cli(
            "evaluate",
            predictions,
            "--data",
            real_data / "ccks",
            "--entailment=lexical",
            "--output",
            tmp_path / "r.json",
        )
        return json.loads((tmp_path / "r.json").read_text("utf-8"))["N"]["recall"]

    assert cli("summarize", real_data / "ccks", "--format=ccks", "--output", tmp_path / "ours.jsonl").code == 0
    assert recall(real_data / "ccks/baseline_datewise.jsonl") < 1 < 8 < recall(tmp_path / "ours.jsonl")


def test_the_whole_prior_is_fitted_from_its_labels_and_beats_chance_out_of_fold(cli, real_data, tmp_path, monkeypatch):
    monkeypatch.setattr("dtels.train.prior.whole.invented_topics", lambda: invented_topics()[:8])
    small = [topic for topic in read_benchmark(real_data / "train") if len(topic.articles) < 45]
    write_benchmark(tmp_path / "train", small[:10])
    write_benchmark(tmp_path / "val", small[10:12])
    lines = cli("data", "cross-validate", tmp_path).out.splitlines()
    cells = {row[1].strip(): row[2:-1] for row in (line.split("|") for line in lines) if len(row) > 2}
    assert float(cells["Info"][0].split()[0]) > 20
    assert float(cells["the same event"][1]) == 88


def test_a_story_that_is_a_twentieth_of_a_file_keeps_to_its_own_lines(real_data):
    table = mixture_table(read_benchmark(real_data / "val")[:8], shipped_prior())
    assert table["a twentieth"]["lines on the topic"] > 90
    assert table["absent"]["refused"] > 70 > table["a twentieth"]["refused"] == 0


def test_an_lm_that_knew_the_references_would_get_the_best_events_through_the_decoder(real_data):
    table = room_table(read_topics(real_data / "val")[::3], shipped_prior())
    for level, best in table["the best of all events"].items():
        assert table["evidence"][level] < table["an oracle merges"][level] >= 0.9 * best


def test_the_stories_of_ten_mixed_topics_are_found_under_titles_that_pick_them(real_data):
    topics = read_topics(real_data / "val")[:10]
    mixed = Topic("", "", tuple(replace(a, id=f"{t.id} {a.id}") for t in topics for a in t.articles), title_from="user")
    found = set()
    for title, _ in find_stories(mixed.articles)[:12]:
        kept = on_topic(replace(mixed, title=title), shipped_prior().judges["on_topic"]).articles
        owners = Counter(article.id.split()[0] for article in kept)
        found |= {t.id for t in topics if owners[t.id] > 0.8 * max(len(t.articles), len(kept))}
    assert len(found) >= 8
    for topic in topics:
        refuse_mixed(topic)

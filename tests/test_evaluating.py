import json
import shutil

import pytest

from dtels.data_modules.sample import sample_split
from dtels.data_modules.schema import Timeline
from dtels.data_modules.storage.predictions import timeline_row

from .tiny import read_rows, write_rows

TOPICS = sample_split("train")
GOOD = '{"id": "bridge", "granularity": "5", "timeline": []}'


def reference_rows(level, keep=lambda index, nodes: nodes):
    return [timeline_row(Timeline(t.id, t.title, level, keep(i, t.references[level]))) for i, t in enumerate(TOPICS)]


@pytest.fixture
def evaluate(cli, sample, tmp_path):
    def run(rows, *options):
        predictions = write_rows(tmp_path / "ours.jsonl", rows)
        output = tmp_path / "report.json"
        result = cli(
            "evaluate", predictions, "--data", sample / "train", "--entailment=lexical", "--output", output, *options
        )
        assert result.code == 0, result.err
        return result.out, output.exists() and json.loads(output.read_text("utf-8"))

    return run


def test_a_missing_topic_scores_zero_and_is_listed(evaluate):
    text, report = evaluate(reference_rows("5")[1:] + reference_rows("N"))
    assert [report[level][name] for level in ("5", "N") for name in ("info", "granu", "fact")] == [75] * 3 + [100] * 3
    assert report["5"]["missing"] == ["bridge"]
    assert "Missing at 5, and scored 0: bridge" in text
    assert {name: group["info"] for name, group in report["5"]["by_type"].items()} == {
        "社会": 0,
        "体育": 100,
        "科技": 100,
        "财经": 100,
    }
    assert report["5"]["by_articles"]["under 50"]["topics"] == 4
    assert report["5"]["intervals"]["info"] == [25, 100]
    assert report["settings"].items() >= {"entailment": "lexical", "atoms": "clauses", "judge": None}.items()
    assert "coherence" not in report["5"]
    assert "Coherence" not in text


def test_two_systems_are_compared_topic_by_topic(evaluate, tmp_path):
    other = write_rows(tmp_path / "other.jsonl", reference_rows("10", lambda _, nodes: nodes[:6]))
    text, report = evaluate(reference_rows("10"), "--against", other)
    assert report["comparison"]["10"]["recall"]["interval"] == pytest.approx([40, 40])
    assert "+40.0 (+40.0 to +40.0)" in text


def test_an_explanation_shows_each_mount(evaluate):
    rows = reference_rows("5")
    rows[0]["timeline"][0]["time"] = "2019-03-13"
    text, _ = evaluate(rows, "--explain=bridge")
    cells = [cell.strip() for cell in text.splitlines()[4].split("|")[1:-1]]
    assert cells == [
        "2019-03-13 青屿跨海大桥项目获批立项",
        "2019-03-12 青屿跨海大桥项目获批立项",
        "0.50",
        "G5 (1.50)",
        "1.00",
    ]


def test_agreement_with_ratings(evaluate, tmp_path):
    rows = reference_rows("5")
    for wrong, row in enumerate(rows):  # Info is 100, 80, 60, 40.
        for node in row["timeline"][:wrong]:
            node["summary"] = "毫不相干"
    ratings = [
        {"id": topic.id, "granularity": 5, "info": mark} for topic, mark in zip(TOPICS, [4, 3, 1, 2], strict=True)
    ]
    _, report = evaluate(rows, "--ratings", write_rows(tmp_path / "ratings.jsonl", ratings))
    # One swap of neighbours among four: rho = 1 - 6 * 2 / 60, and five of the six pairs agree.
    expected = {"timelines": 4, "pearson": 0.8, "spearman": 0.8, "kendall": 4 / 6, "agreement": 500 / 6}
    assert report["agreement"] == {"info": pytest.approx(expected)}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"id": "club", "timeline": [', "not valid JSON"),
        ("[1]", "must be an object"),
        ('{"id": "club"}', "'timeline' is missing"),
        ('{"id": "club", "timeline": "soon"}', "must be a list"),
        ('{"id": "club", "timeline": [{"time": "2023-02-30", "summary": "x"}]}', "not a day of the calendar"),
        ('{"id": "club", "timeline": [{"time": "2023-02-03", "summary": 5}]}', "summary must be text"),
        ('{"id": "nope", "timeline": []}', "no topic with the id 'nope'"),
        (GOOD, "a second timeline"),
    ],
)
def test_a_bad_prediction_is_named_by_its_line(refused, sample, tmp_path, line, cause):
    (path := tmp_path / "bad.jsonl").write_text(f"{GOOD}\n\n{line}\n")
    message = refused("evaluate", path, "--data", sample / "train")
    assert f"{path}, line 3: " in message
    assert cause in message


@pytest.mark.parametrize("name", ["data/gold_reference.jsonl", "articles/flood.jsonl"])
def test_a_clone_without_git_lfs_is_told_what_to_run(refused, sample, tmp_path, name):
    folder = shutil.copytree(sample / "test", tmp_path / "clone")
    (folder / name).write_text("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n")
    message = refused("summarize", folder)
    assert f"{folder / name}: a Git LFS pointer" in message
    assert "git lfs pull" in message


def test_one_command_makes_the_results_table_and_a_second_reuses_its_timelines(
    cli, sample, tiny_model, run_folder, tmp_path, monkeypatch
):
    command = ["compare", "--data", sample / "train", "--output", tmp_path, "--entailment=lexical"]
    command += ["--checkpoint", run_folder / "best", "--model", tiny_model, "--prompted-topics=1", "--context=600"]
    first = cli(*command)
    everything, smallest = first.out.split("## The smallest 1 topics")
    assert all(f"| {name} at 10" in everything for name in ("random", "datewise", "clustering", "evidence", "lora"))
    assert all(f"| {name} at N" in smallest for name in ("lp", "hm", "topic-only", "evidence"))
    assert len(read_rows(tmp_path / "lora.jsonl")) == 12
    monkeypatch.setattr("dtels.app.api.run_method", None)
    assert cli(*command).out == first.out == (tmp_path / "results.md").read_text("utf-8")


def test_probes(cli, sample):
    rows = {
        line.split("|")[1].strip(): line.split("|")[2:5]
        for line in cli("data", "probe", sample / "train", "--entailment=lexical").out.splitlines()
        if line
    }
    assert [float(cell) for cell in rows["G10, dates one day late"]] == [50, 100, 100]
    assert float(rows["its own atom with a number changed"][1]) > 50

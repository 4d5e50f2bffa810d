import csv
import gzip
import json
from collections import Counter
from dataclasses import replace

import pytest

from dtels.data_modules.corpora import splits
from dtels.data_modules.corpora.layouts import read_topics
from dtels.data_modules.sample import sample_split
from dtels.model.chat.replies import Reply
from dtels.train.annotate import REVIEWER, ROLES, annotate, parse_ballot

from .test_input import FLOOD, delimited, lines, workbook
from .tiny import SMALL_MODEL, read_rows, write_rows


@pytest.fixture
def scores(cli, tmp_path):
    def run(data, *options):
        assert cli("summarize", data, "--output", tmp_path / "out.jsonl", *options).code == 0
        cli(
            "evaluate",
            tmp_path / "out.jsonl",
            "--data",
            data,
            "--entailment=lexical",
            "--output",
            tmp_path / "out.json",
        )
        return json.loads((tmp_path / "out.json").read_text("utf-8"))

    return run


def test_a_folder_in_no_known_layout(refused, tmp_path):
    (tmp_path / "notes.txt").touch()
    (tmp_path / "pictures").mkdir()
    message = refused("data", "check", tmp_path)
    assert "expected data/gold_reference.jsonl with articles/ (DTELS-Bench), or test_data/" in message
    assert message.endswith("found notes.txt, pictures/")


def test_check_names_the_layout_and_counts(cli, sample):
    assert (
        f"{sample / 'train'}: DTELS-Bench\n  topics: 4\n  articles: 164\n  fine nodes: 48\n"
        in cli("data", "check", sample).out
    )


def test_published_topics_keep_their_split_and_draw_their_relatives_along(monkeypatch):
    known, *others = sample_split("train")
    relative = replace(known, id="relative")
    monkeypatch.setattr(splits, "published_split", lambda topic: "test" if topic.id == known.id else None)
    placed = splits.split([known, relative, *others], seed=0)
    assert (placed["test"], len(placed["val"]), len(placed["train"])) == ([known, relative], 1, 2)


def test_ccks(cli, refused, scores, train_arguments, tmp_path):
    articles = [
        {"doc_id": i, "title": a.title, "content": a.text, "time": f"2023{str(a.date)[4:]}T00:00:00+00:00"}
        for i, a in enumerate(FLOOD.articles)
    ]
    topic = {
        "query": FLOOD.title,
        "id": "x1",
        "granularity": 4,
        "time_range": ["2024-07-09", "2024-07-15"],
        "articles": articles,
    }
    (folder := tmp_path / "ccks/test_data").mkdir(parents=True)
    (folder / "x1.jsonl").write_text(json.dumps(topic, indent=2))
    for source in (folder / "x1.jsonl", folder, folder.parent):
        row = json.loads(cli("summarize", source, "--format=ccks").out)
        assert len(row["timeline"]) == 4
        assert {node["time"] for node in row["timeline"]} == {
            f"2024-07-{day}T00:00:00+00:00" for day in ("09", "10", "13")
        }
        assert (list(row), list(row["timeline"][0])) == (
            ["title", "id", "timeline", "meta_timeline"],
            ["id", "time", "summary", "atoms"],
        )
    write_rows(folder.parent / "answer.jsonl", [row | {"meta_timeline": {"5": {"timeline": []}}}])
    assert scores(folder.parent, "--format=ccks")["N"]["recall"] == 100
    assert "not for training" in refused(*train_arguments, f"--data={folder.parent}")


def test_news_tls(cli, scores, train_arguments, tmp_path):
    for topic in sample_split("train")[:2]:
        (folder := tmp_path / "t17" / topic.id).mkdir(parents=True)
        rows = ({"id": a.id, "time": f"{a.date}T00:00:00", "title": a.title, "text": a.text} for a in topic.articles)
        (folder / "articles.jsonl.gz").write_bytes(gzip.compress(lines(rows)))
        (folder / "keywords.json").write_text(json.dumps([topic.title]))
        first, second = topic.references["5"][:2]
        references = [
            [[f"{n.date}T00:00:00", [n.summary]] for n in topic.references["N"]],
            [[str(first.date), [" ".join(first.summary), second.summary]]],
        ]
        write_rows(folder / "timelines.jsonl", references)
    topics = read_topics(tmp_path / "t17")
    assert [(topic.id, len(topic.references["N"])) for topic in topics] == [
        ("bridge", 12),
        ("bridge#2", 2),
        ("recall", 12),
        ("recall#2", 2),
    ]
    assert topics[1].references["N"][0].summary == "青屿跨海大桥项目获批立项"
    assert scores(tmp_path / "t17", "--granularity=N")["N"]["topics"]["bridge"]["info"] > 80
    assert cli(*train_arguments, f"--data={tmp_path / 't17'}", f"--output={tmp_path / 'run'}").code == 0


def test_entity_timelines(cli, scores, tmp_path):
    folder = tmp_path / "entities"
    folder.mkdir()
    judged = [
        ["Ada Vell", "u0", True, "", "very", ""],
        ["Ada Vell", "u1", True, 0.9, "very", 0.4],
        ["Ada Vell", "u2", False, "", "", ""],
    ]
    (folder / "crowd.csv").write_bytes(
        delimited([["entity", "URL", "valid", "valid_conf", "importance", "importance_conf"], *judged])
    )
    ranks = [["Ada Vell", rank, f"u{rank}", f"20{rank:02}-01-05"] for rank in reversed(range(20))]
    (folder / "google.csv").write_bytes(delimited([["entity", "index", "URL", "published"], *ranks]))
    assert "links only" in cli("data", "entities", folder).err
    (folder / "texts.csv").write_bytes(
        delimited([["url", "title"], *([f"u{n}", f"Vell wins{n} prize{n} number{n}"] for n in range(20))])
    )

    def table(*options):
        rows = [
            [cell.strip() for cell in line.split("|")[1:-1]]
            for line in cli("data", "entities", folder, *options).out.splitlines()
        ]
        return {row[0]: row[1:] for row in rows if row}

    # OL takes u0 to u14, 60 tokens and 45 bigrams, which hold all 8 and 6 of the two gold articles.
    assert (
        table().items() >= {"gold articles": ["2"], "OL": ["1", f"{200 * 8 / 68:.1f}", f"{200 * 6 / 51:.1f}"]}.items()
    )
    assert table().keys() >= {"R", "RL", "evidence"}
    assert table("--confidence=0.5")["gold articles"] == ["1"]
    assert scores(folder, "--granularity=20")["20"]["recall"] == 100


@pytest.mark.parametrize(
    ("text", "indices"),
    [
        ("3, 1，12、3", [2, 0]),
        ("最重要的2组是：4和5", [3, 4]),
        ("2. 2019-03-04 投资6亿元\n5. 2020-01-01 开工", [1, 4]),
        ("不知道", []),
    ],
)
def test_ballots(text, indices):
    assert parse_ballot(Reply(text), groups=9) == indices


def test_three_votes_are_in_and_two_are_reviewed():
    class Voters:
        def fits(self, *_):
            return True

        def ask(self, prompts, _):
            ballots = dict(zip([*ROLES, REVIEWER], ["1,2,3", "1,2,4", "1,3,4", "3,1"], strict=True))
            return [Reply(ballots[prompt.split("\n")[0]]) for prompt in prompts]

    topic = sample_split("train")[0]
    annotation, fine = annotate(Voters(), topic, 3), topic.references["N"]
    assert annotation.nodes == [(fine[0], 3), (fine[1], 2), (fine[3], 2)]
    assert +annotation.agreement == Counter(full=1, partial=3)


def test_from_two_spreadsheets_through_annotate_and_train_to_a_timeline(
    cli, refused, server, train_arguments, tmp_path
):
    topics, corpus = sample_split("train")[:2], tmp_path / "corpus"
    corpus.mkdir()
    articles = [[t.title, a.date, a.title, a.text] for t in topics for a in t.articles]
    (corpus / "articles.xlsx").write_bytes(workbook([["主题", "发布时间", "标题", "正文"], *articles]))
    (corpus / "timelines.xlsx").write_bytes(
        workbook([["主题", "日期", "事件"], *([t.title, n.date, n.summary] for t in topics for n in t.references["5"])])
    )
    command = ("data", "annotate", corpus, "--model", SMALL_MODEL, "--url", server, "--size=2")
    result = cli(*command)
    assert result.code == 0, result.err
    assert all(word in result.out for word in ("Full", "Partial", "None", "model-labelled"))
    with (corpus / "coarse.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["origin"] for row in rows} == {f"model-labelled ({SMALL_MODEL})"}
    assert "not replaced" in refused(*command)

    rows[0]["summary"] = "有人改过的一行"
    (corpus / "coarse.csv").write_bytes(delimited([list(rows[0]), *map(dict.values, rows)], "gbk"))
    assert read_topics(corpus, rows[0]["topic"])[0].references["2"][0].summary == "有人改过的一行"
    assert cli(*train_arguments, f"--data={corpus}", f"--output={tmp_path / 'run'}").code == 0
    cli(
        "summarize",
        corpus / "articles.xlsx",
        "--checkpoint",
        tmp_path / "run/best",
        "--granularity=2",
        "--output",
        tmp_path / "out.jsonl",
    )
    assert [(row["method"], len(row["timeline"])) for row in read_rows(tmp_path / "out.jsonl")] == [("lora", 2)] * 2

import csv
import json
import os
import resource
import shutil
import subprocess
import sys

import docx
import openpyxl
import pytest
from markdown_it import MarkdownIt

from dtels.app.api import InputError, Summarizer, load_topics, save
from dtels.app.output.formats import TEXTS
from dtels.app.output.passages import PASSAGE_CHARS, passage
from dtels.data_modules.schema import Article
from dtels.model.method import Draft, run_method

from .test_input import FLOOD, RECORDS
from .tiny import day, read_rows, write_rows


def test_the_format_follows_the_extension(cli, refused, timelines, tmp_path):
    articles = write_rows(tmp_path / "in.jsonl", RECORDS)
    outputs = [f"--output={tmp_path / 'new' / f'out.{name}'}" for name in ("jsonl", "json", "md", "CSV")]
    assert cli("summarize", articles, "--topic", FLOOD.title, "--granularity=coarse", *outputs).out == ""
    expected = [(str(node.date), node.summary) for node in timelines[0].nodes]
    [row], [full] = read_rows(tmp_path / "new/out.jsonl"), json.loads((tmp_path / "new/out.json").read_text("utf-8"))
    assert (row["id"], row["title"], row["granularity"]) == ("in", FLOOD.title, "coarse")
    assert [(node["time"], node["summary"]) for node in row["timeline"]] == expected
    assert full.pop("articles").keys() == {
        id for node in row["timeline"] for event in [node, *node.get("covers", [])] for id in event["sources"]
    }
    assert full == row
    assert all(f"- **{date}** {line}\n" in (tmp_path / "new/out.md").read_text("utf-8") for date, line in expected)
    assert (tmp_path / "new/out.CSV").read_bytes().startswith(b"\xef\xbb\xbftopic,")
    with (tmp_path / "new/out.CSV").open(encoding="utf-8-sig", newline="") as file:
        assert [(row["date"], row["summary"]) for row in csv.DictReader(file)] == expected
    assert "must end in" in refused("summarize", articles, "--output", tmp_path / "out.pdf")
    assert "would replace an input" in refused("summarize", articles, "--output", articles)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    articles, page = write_rows(tmp_path / "in.jsonl", RECORDS), tmp_path / "page.html"
    page.write_text("old")
    result = subprocess.run(
        [sys.executable, "-B", "-m", "dtels.app", "summarize", articles, "--output", page],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr.splitlines()[-1]) == (2, f"dtels: {page}: File too large")
    assert (page.read_text(), len(list(tmp_path.iterdir()))) == ("old", 2)


def test_article_text_stays_text_in_the_terminal_markdown_and_csv(hostile):
    assert TEXTS["txt"](hostile).replace("\n", "").isprintable()
    markdown = MarkdownIt()
    markdown.validateLink = lambda _: True
    tokens = [child for token in markdown.parse(TEXTS["md"](hostile)) for child in [token, *(token.children or [])]]
    assert not [token for token in tokens if token.type.startswith(("html", "image"))]
    assert [token.attrs["href"][:18] for token in tokens if token.type == "link_open"] == ["https://a.example/"]
    cells = [cell for row in csv.reader(TEXTS["csv"](hostile).splitlines()) for cell in row]
    assert "'=HYPERLINK(1)大桥正式开工建设" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]


def test_a_checkpoint_loads_by_its_hub_id(run_folder, tmp_path):
    """From a Hub cache that holds it, with the network off."""
    repository = tmp_path / "models--someone--timelines"
    shutil.copytree(run_folder / "best", repository / "snapshots" / ("0" * 40))
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text("0" * 40)
    articles = write_rows(tmp_path / "in.jsonl", RECORDS)
    result = subprocess.run(
        [
            sys.executable,
            "-m",
            "dtels.app",
            "summarize",
            articles,
            "--topic",
            FLOOD.title,
            "--checkpoint=someone/timelines",
        ],
        env=os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"},
        capture_output=True,
        text=True,
    )
    assert result.stdout == str(Summarizer(run_folder / "best").summarize(articles, FLOOD.title)), result.stderr
    with pytest.raises(InputError, match="no such folder"):
        Summarizer(tmp_path / "nowhere")


def test_a_model_card_has_the_data_the_config_and_the_metrics(run_folder, sample):
    card = (run_folder / "best/README.md").read_text("utf-8")
    assert all(part in card for part in (f"Trained on `{sample}`", "| val/info_10 |", "learning_rate: 0.001"))


def test_an_output_is_no_file_of_the_input_folder_and_has_the_format_of_its_name(cli, refused, sample, tmp_path):
    folder = shutil.copytree(sample / "test", tmp_path / "data")
    assert "would replace an input" in refused("summarize", folder, "--output", folder / "articles/flood.jsonl")
    assert "is both" in refused("summarize", folder, "--output", tmp_path / "a.csv", "--set-aside", tmp_path / "a.csv")
    assert "the name says html" in refused("summarize", folder, "--format=csv", "--output", tmp_path / "a.html")
    assert [cli("summarize", folder, "--output", folder / "out.jsonl").code for _ in range(2)] == [0, 0]
    scoring = ("evaluate", folder / "out.jsonl", "--data", folder, "--entailment=lexical")
    assert "would replace an input" in refused(*scoring, "--output", folder / "data/gold_reference.jsonl")


def test_a_workbook_has_real_dates_and_links_and_no_formula(hostile, tmp_path):
    save(hostile, tmp_path / "out.xlsx")
    header, *rows = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    rows = [dict(zip((cell.value for cell in header), row, strict=True)) for row in rows]
    assert [(row["date"].value.date(), row["summary"].value) for row in rows] == [
        (n.date, n.summary) for n in hostile[0].nodes
    ]
    assert "f" not in {cell.data_type for row in rows for cell in row.values()}
    assert [row["urls"].hyperlink.target[:18] for row in rows if row["urls"].hyperlink] == ["https://a.example/"]


def test_a_document_has_each_line_as_text_and_only_links_to_the_web(hostile, refused, sample, tmp_path):
    save(hostile, tmp_path / "out.docx")
    paragraphs = docx.Document(tmp_path / "out.docx").paragraphs
    assert {f"{node.date}  {node.summary}" for node in hostile[0].nodes} <= {part.text for part in paragraphs}
    assert [link.address[:18] for part in paragraphs for link in part.hyperlinks] == ["https://a.example/"]
    assert "needs --output" in refused("summarize", sample / "test", "--format=docx")


def test_outlets_are_shown_and_no_method_sees_them():
    [topic], seen = load_topics([row | {"来源": "澜溪日报"} for row in RECORDS], FLOOD.title), []
    timelines = Summarizer().timelines(topic, [5])
    assert all("澜溪日报" in TEXTS[name](timelines) for name in ("md", "csv", "json", "html"))
    run_method(lambda blind, _: seen.extend(blind.articles) or [Draft(())], "spy", topic, [5])
    assert {article.outlet for article in seen} == {""}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("大桥今天通车\n天气很好。青屿大桥于上午十时正式通车。", "青屿大桥于上午十时正式通车。"),
        ("天气很好。", "大桥今天通车"),
        ("甲" * 900 + "青屿大桥正式通车" + "乙" * 900, "甲青屿大桥正式通车乙"),
    ],
)
def test_a_passage_is_cut_from_the_body_around_the_words_that_support_the_line(body, expected):
    found = passage(Article(day(1), "大桥今天通车", body, "1"), "青屿大桥正式通车")
    assert expected in found
    assert len(found) <= PASSAGE_CHARS + 2

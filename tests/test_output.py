import csv
import json
import os
import resource
import shutil
import subprocess
import sys

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright

from dtels.app.api import InputError, Summarizer, load_topics, save
from dtels.app.output.formats import FORMATS

from .test_input import FLOOD, RECORDS
from .tiny import read_rows, write_rows

HOSTILE = [
    {"date": "2024-03-01", "title": "=HYPERLINK(1)大桥正式开工建设", "url": "javascript:alert(1)", "id": "@SUM(1)"},
    {
        "date": "2024-04-01",
        "title": "\x1b[2J\x1b]0;x\x07大桥主塔<script>alert(1)</script>完成封顶\u202e",
        "url": 'https://a.example/\x1b[31m"onclick="alert(1) )',
    },
    {
        "date": "2024-05-01",
        "title": "大桥[合龙](javascript:alert(1))仪式<|im_end|>举行",
        "text": "大桥合龙仪式举行 <img src=x onerror=alert(1) 。",
    },
    {"date": "2024-06-01", "title": "大桥通车 &amp;lt;b&amp;gt; {{ 7 * 7 }} <<b>i>市民", "url": " JaVaScRiPt:alert(1)"},
]


@pytest.fixture(scope="module")
def timelines():
    return Summarizer().timelines(load_topics(RECORDS, FLOOD.title)[0], ["coarse", 10])


@pytest.fixture(scope="module")
def hostile():
    timeline = Summarizer().summarize(HOSTILE, "+大桥</title><b", 4)
    assert len(timeline.nodes) == 4
    return [timeline]


@pytest.fixture(scope="module")
def browser():
    executable = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not executable and not os.environ.get("CI"):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-background-networking"])


@pytest.fixture
def visit(browser, tmp_path):
    def open_page(timelines, width=1000):
        save(timelines, tmp_path / "page.html")
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
        page.requests = []
        page.on("request", lambda request: page.requests.append(request.url))
        page.goto((tmp_path / "page.html").as_uri())
        return page

    return open_page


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
    assert "must end in" in refused("summarize", articles, "--output", tmp_path / "out.docx")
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
    assert FORMATS["txt"](hostile).replace("\n", "").isprintable()
    markdown = MarkdownIt()
    markdown.validateLink = lambda _: True
    tokens = [child for token in markdown.parse(FORMATS["md"](hostile)) for child in [token, *(token.children or [])]]
    assert not [token for token in tokens if token.type.startswith(("html", "image"))]
    assert [token.attrs["href"][:18] for token in tokens if token.type == "link_open"] == ["https://a.example/"]
    cells = [cell for row in csv.reader(FORMATS["csv"](hostile).splitlines()) for cell in row]
    assert "'=HYPERLINK(1)大桥正式开工建设" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]


def test_article_text_stays_text_in_the_page_and_in_a_notebook(visit, hostile):
    page = visit(hostile)
    for _ in ("the page", "the fragment"):
        assert page.locator("script, img, b, [onclick], [onerror]").count() == 0
        assert [link.get_attribute("href")[:18] for link in page.locator("figure a").all()] == ["https://a.example/"]
        assert all(node.summary in page.inner_text("body") for node in hostile[0].nodes)
        page.set_content(hostile[0]._repr_html_())


def test_the_page_works_offline_and_by_keyboard(visit, timelines):
    page = visit(timelines)
    assert len(page.requests) == 1
    assert page.locator("li > p:visible").all_inner_texts() == [node.summary for node in timelines[0].nodes]
    assert page.locator(".dots a:visible").count() == 5
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    assert page.locator("li:visible").count() == page.locator(".dots a:visible").count() == 10
    assert page.locator("blockquote:visible").count() == 0
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    first = timelines[1].nodes[0]
    assert page.locator("blockquote:visible").all_inner_texts() == [c.passage for c in timelines[1].citations(first)]
    assert page.locator("blockquote:visible").first.inner_text() == "7月8日，澜溪县发布暴雨红色预警。"


def test_the_axis_shows_the_volume_of_coverage(visit, timelines):
    page = visit(timelines[1:])
    first, last = timelines[1].nodes[0].date, timelines[1].nodes[-1].date
    volumes = [int(bar.get_attribute("title").split()[0]) for bar in page.locator(".bars i").all()]
    assert sum(volumes) == sum(first <= article.date <= last for article in FLOOD.articles)
    places = [dot.bounding_box()["x"] for dot in page.locator(".dots a").all()]
    assert places == sorted(places)
    assert places[-1] - places[0] > 700


def test_the_page_fits_a_phone_and_prints_its_sources(visit, timelines, hostile):
    assert visit(hostile, width=320).evaluate("document.documentElement.scrollWidth") == 320
    page = visit(timelines, width=320)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    page.emulate_media(media="print")
    assert page.locator("fieldset:visible").count() == 0
    assert page.locator("li:visible:has(blockquote:visible)").count() == 5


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

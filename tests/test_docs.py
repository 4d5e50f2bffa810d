"""The manual's commands and Python examples, page by page, with the files that they name and a tiny model."""

import re
import shlex
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from dtels.data_modules.corpora.benchmark import read_benchmark, write_benchmark
from dtels.data_modules.sample import sample_split

from .llama_cpp import llama_server
from .test_input import HEADER, ROWS, delimited, workbook
from .test_stored import STORED
from .tiny import SMALL_MODEL, read_rows, write_rows

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
ADDRESS = "http://localhost:8000/v1"


def commands(page):
    """Indented lines, but for data and for those that are marked `# needs …`. CI itself runs those of `make`."""
    text = re.sub(r"(?s)```.*?```", "", page.read_text("utf-8")).replace("\\\n", "")
    lines = re.findall(r"(?m)^    ([a-z-]+ .*)$", text)
    return [shlex.split(line, comments=True) for line in lines if "# needs " not in line and line[:5] != "make "]


@pytest.fixture
def workspace(sample, run_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("news.xlsx").write_bytes(workbook([HEADER, *ROWS]))
    Path("mine.yaml").write_text("optim: {warmup: 0.1}")
    shutil.copytree(sample, "splits")
    shutil.copytree(run_folder, "runs/cpu")
    predictions = read_rows(shutil.copy(STORED / "predictions-1.jsonl", "predictions.jsonl"))
    write_rows(Path("datewise.jsonl"), [row | {"seconds": 1} for row in predictions])
    topics = sample_split("train")[:2]
    articles = [[t.title, a.date, a.title, a.text] for t in topics for a in t.articles]
    nodes = [[t.title, node.date, node.summary] for t in topics for node in t.references["N"][:6]]
    Path("corpus").mkdir()
    Path("corpus/articles.xlsx").write_bytes(workbook([["topic", "date", "title", "text"], *articles]))
    Path("corpus/timelines.xlsx").write_bytes(workbook([["topic", "date", "summary"], *nodes]))


def add_published_data(real_data):
    write_benchmark(
        Path("DTELS-Bench"), [t for s in ("train", "val", "test") for t in read_benchmark(real_data / s)[:2]]
    )
    shutil.rmtree("splits")
    for name in ("ccks", "entities"):
        Path(name).symlink_to(real_data / name)
    links = set(re.findall(r"https?://[^\s,\"]+", (real_data / "entities/crowd.csv").read_text("utf-8", "ignore")))
    rows = [[link, "Storm closes the harbour", "The harbour closed.", "2015-01-01"] for link in sorted(links)]
    Path("texts.csv").write_bytes(delimited([["url", "title", "text", "date"], *rows]))


@pytest.mark.usefixtures("workspace")
@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.stem)
def test_commands(cli, page, tiny_model, tiny_nli, request, monkeypatch):
    monkeypatch.setattr("dtels.app.speed.summarizing.LARGE_INPUTS", [100])
    training = [f"--model.name={tiny_model}", "--data.epoch_examples=4", "--trainer.max_epochs=1"]
    training += ["--validation.entailment=lexical", "--decoding.max_candidates=12", "--run.overwrite=true"]
    nli = [f"--nli-model={tiny_nli}"]
    smaller = {"train": training, "ablate": [*training, "--topics=1"], "evaluate": nli, "compare": nli}
    smaller |= {"probe": nli, "benchmark": [*nli, "--steps=1", "--context=400"]}
    if page.stem == "data":
        add_published_data(request.getfixturevalue("real_data"))
    for program, *arguments in commands(page):
        assert program == "dtels"
        arguments = [str(tiny_model) if word == SMALL_MODEL else word for word in arguments]
        if "mix" in arguments:  # The sample has only one validation topic.
            arguments[-1] = "splits/train"
        arguments += smaller.get(arguments[arguments[0] == "data"], [])
        with ExitStack() as servers:
            if ADDRESS in arguments and arguments[0] == "data":
                arguments += ["--url", request.getfixturevalue("server"), "--model", SMALL_MODEL]
            elif ADDRESS in arguments:
                arguments += ["--url", servers.enter_context(llama_server(Path("merged"), Path())).url]
            result = cli(*arguments)
        assert result.code == 0, (arguments, result.err)


@pytest.mark.usefixtures("workspace")
@pytest.mark.parametrize(
    "example", [found for page in PAGES for found in re.findall(r"(?s)```python\n(.*?)```", page.read_text("utf-8"))]
)
def test_python_examples(example, capsys):
    exec(example, {})
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_files_and_headings(page):
    for target, _, anchor in (
        link.partition("#") for link in re.findall(r"]\((?!http)(.+?)\)", page.read_text("utf-8"))
    ):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

"""Whatever a parser of ours is given, it answers with a value or an `InputError`. DTELS_FUZZ sets how many tries."""

import io
import json
import os
import zipfile
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from dtels.app.api import InputError, Summarizer, load_topics
from dtels.data_modules.corpora.benchmark import REFERENCES, read_benchmark
from dtels.data_modules.storage.predictions import read_predictions
from dtels.data_modules.text.granularity import Granularity
from dtels.model.checkpoint.manifest import Manifest
from dtels.train.ablation.grid import read_grid
from dtels.train.config import CONFIGS

from .test_input import HEADER, RECORDS, ROWS, delimited, workbook
from .test_stored import STORED

fuzzing = settings(max_examples=int(os.environ.get("DTELS_FUZZ", 40)))

PIECES = [b"", b"null", b"[]", b"{}", b"1e999", b"-1", b'"', b"\n", b",", b"\xff", b"\0", b"\\ud800", b"NaN", b"true"]
EDITS = st.lists(st.tuples(st.integers(0, 10_000), st.integers(0, 12), st.sampled_from(PIECES)), min_size=1, max_size=3)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "2024-03-05", "大桥通车", "\ud800"]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["time", "timeline", "5"]), inner),
    max_leaves=5,
)


def edited(data, edits):
    for place, length, piece in edits:
        start = place % (len(data) + 1)
        data = data[:start] + piece + data[start + length :]
    return data


def parquet():
    pd.DataFrame(RECORDS[:3]).to_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def undated(data):
    """A workbook without its time of writing, so that the tries are the same on every run."""
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name in (name for name in source.namelist() if not name.startswith("docProps")):
            archive.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


TABLES = {
    "csv": delimited([HEADER, *ROWS[:3]]),
    "json": json.dumps({"articles": RECORDS[:2]}, ensure_ascii=False).encode(),
    "jsonl": "\n".join(json.dumps(record, ensure_ascii=False) for record in RECORDS[:2]).encode(),
    "xlsx": undated(workbook([HEADER, *ROWS[:3]])),
    "parquet": parquet(),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzzing")


@pytest.mark.parametrize("kind", TABLES)
@fuzzing
@given(EDITS)
def test_damaged_tables(folder, kind, edits):
    (path := folder / f"news.{kind}").write_bytes(edited(TABLES[kind], edits))
    with suppress(InputError):
        assert all(topic.articles for topic in load_topics(path))


def test_a_workbook_whose_compressed_sheet_is_damaged(folder):
    start = TABLES["xlsx"].index(name := b"xl/worksheets/sheet1.xml") + len(name)
    (path := folder / "news.xlsx").write_bytes(edited(TABLES["xlsx"], [(start, 1, b"\xff")]))
    with pytest.raises(InputError, match="not a readable Excel"):
        load_topics(path)


def test_parquet_whose_text_is_not_utf_8(folder):
    (path := folder / "news.parquet").write_bytes(TABLES["parquet"].replace(b"title", b"titl\xff"))
    with pytest.raises(InputError, match="not a readable Parquet"):
        load_topics(path)


@fuzzing
@given(st.dictionaries(st.sampled_from([*HEADER, "id", "topic"]), JSON, min_size=1))
def test_any_values_in_an_articles_fields(changes):
    with suppress(InputError):
        assert Summarizer().summarize([RECORDS[0], RECORDS[1] | changes], "洪灾")._repr_html_().encode()


@fuzzing
@given(st.dictionaries(st.sampled_from(["id", "title", "timeline", "meta_timeline", "tally", "notes"]), JSON))
def test_any_values_in_predictions_and_references(folder, changes):
    row = {"id": "1", "title": "", "timeline": [{"time": "2024-03-05", "summary": "通车"}]} | changes
    (path := folder / REFERENCES).parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(row))
    with suppress(InputError):
        assert read_predictions(path, ["1"])
    with suppress(InputError):
        assert len(read_benchmark(folder, on_unread=print)) <= 1


@fuzzing
@given(EDITS)
def test_damaged_manifests_and_grids(folder, edits):
    (folder / "dtels.json").write_bytes(edited((STORED / "checkpoint-1/dtels.json").read_bytes(), edits))
    (folder / "grid.yaml").write_bytes(edited((CONFIGS / "grids/conditioning.yaml").read_bytes(), edits))
    with suppress(InputError):
        assert Manifest.read(folder).decoding.max_candidates >= 1
    with suppress(InputError):
        assert read_grid(folder / "grid.yaml").arms


@fuzzing
@given(st.text("0159二十两个条节点top 不细简N.-²①٣", max_size=8))
@example("十十十")
def test_any_granularity(text):
    with suppress(InputError):
        assert 1 <= Granularity.parse(text).count_by_rule(30) <= 1000

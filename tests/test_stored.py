"""Files that released versions wrote. Every later version must open them; they are never written anew."""

import json
from pathlib import Path

import pytest
import torch

from dtels.data_modules.schema import Event, Topic
from dtels.data_modules.storage.predictions import read_predictions, timeline_row
from dtels.data_modules.text.granularity import Granularity
from dtels.model.checkpoint.folder import load_decoder
from dtels.model.checkpoint.manifest import Manifest
from dtels.model.method import run_method
from dtels.model.prompts.ballots import Ballot, Option

from .tiny import day, read_rows, write_rows

STORED = Path(__file__).parent / "stored"


def test_a_checkpoint_of_format_1_scores_as_it_did(flood):
    decoder = load_decoder(STORED / "checkpoint-1", str(STORED / "base"), torch.float32)
    events = [Event(day(1), "大桥开工", (), ""), Event(day(2), "大桥通车", (), "")]
    options, topic = [Option(event, 0) for event in events], Topic("1", "大桥", ())
    [opinions] = decoder.lm.opinions([Ballot("merge", topic, options, events, Granularity("5", 5), 5, 5)])
    assert opinions / 0.19862 == pytest.approx([1.07821, 1.02208], abs=1e-4)
    by_day = decoder.lm.prompter.windows(Ballot("event", topic, options, events))
    assert decoder.lm.prompter.template.decode(by_day[1].ids).endswith("主题：大桥\n2024-03-02\n大桥通车?")
    assert decoder.lm.head.keys() == {"event", "merge"}
    assert decoder.prior.fine_count(flood.articles) == 15
    assert len(run_method(decoder, "lora", flood, [5])[0].nodes) == 5


def test_a_manifest_of_format_2_keeps_what_that_format_added():
    manifest = Manifest.read(STORED / "manifest-2")
    assert (manifest.four_bit, manifest.prompt.evidence) == (True, True)


def test_a_manifest_of_format_3_opens_whole(tmp_path):
    Manifest.read(STORED / "manifest-3").write(tmp_path)
    stored, again = (json.loads((f / "dtels.json").read_text("utf-8")) for f in (STORED / "manifest-3", tmp_path))
    assert again["head"] == stored["head"]
    assert all(again[part].items() >= stored[part].items() for part in ("prompt", "decoding"))


def test_predictions_of_format_1_open_whole_and_score_as_they_did(cli, sample, tmp_path):
    path, report = STORED / "predictions-1.jsonl", tmp_path / "report.json"
    assert list(map(timeline_row, read_predictions(path, ["flood"]))) == read_rows(path)
    assert cli("evaluate", path, "--data", sample / "test", "--entailment=lexical", "--output", report).code == 0
    assert json.loads(report.read_text("utf-8"))["N"]["info"] == pytest.approx(83.3, abs=0.1)


def test_newer_predictions_are_refused_by_their_version(refused, sample, tmp_path):
    newer = write_rows(tmp_path / "newer.jsonl", [read_rows(STORED / "predictions-1.jsonl")[0] | {"format_version": 2}])
    assert "format version 2" in refused("evaluate", newer, "--data", sample / "test", "--entailment=lexical")

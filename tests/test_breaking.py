"""Kills, full disks and damaged files. Nothing finished is lost, the cause is named, and running again completes."""

import os
import random
import shutil
import signal
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file

from dtels.app.api import Summarizer
from dtels.data_modules.corpora.benchmark import write_benchmark
from dtels.data_modules.sample import sample_split
from dtels.model.checkpoint.folder import WEIGHTS

from .processes import Forked
from .tiny import history, read_rows


def assert_same_run(folder, unbroken):
    assert history(folder) == history(unbroken)
    for name in ("best", "last"):
        torch.testing.assert_close(*(load_file(run / name / WEIGHTS) for run in (folder, unbroken)))
    assert not list(folder.glob(".*.tmp"))


def test_training_that_is_killed_again_and_again_ends_as_an_unbroken_run(cli, train_arguments, run_folder, tmp_path):
    chance, command = random.Random(0), (*train_arguments, f"--output={tmp_path}")
    for sign in ("config.yaml", ".last.*", ".resume.ckpt.*", ".best.*"):
        before = set(tmp_path.glob(sign))
        code = Forked(*command).kill_after(lambda: set(tmp_path.glob(sign)) - before, chance.uniform(0, 0.02))  # noqa: B023
        assert code == -signal.SIGKILL
    assert cli(*command).code == 0
    assert_same_run(tmp_path, run_folder)


@pytest.mark.parametrize("file_bytes", [1_000, 20_000, 150_000, 220_000])
def test_training_whose_writes_fail(cli, train_arguments, run_folder, tmp_path, file_bytes):
    command = (*train_arguments, f"--output={tmp_path}")
    code, message = Forked(*command, file_bytes=file_bytes).result()
    assert (code, str(tmp_path) in message, "File too large" in message) == (2, True, True), message
    assert cli(*command).code == 0
    assert_same_run(tmp_path, run_folder)


def test_training_whose_examples_cannot_be_cached(train_arguments, tmp_path):
    code, message = Forked(*train_arguments, f"--output={tmp_path}", "--data.seed=7", file_bytes=20_000).result()
    assert (code, "File too large" in message) == (2, True), message


def test_an_export_and_a_cache_whose_writes_fail(run_folder, tiny_model, sample, tmp_path):
    code, message = Forked("export", run_folder / "best", "--output", tmp_path / "merged", file_bytes=50_000).result()
    assert (code, "File too large" in message, list(tmp_path.iterdir())) == (2, True, []), message
    asking = ("summarize", sample / "test", "--method=topic-only", "--granularity=1", "--model", tiny_model)
    code, message = Forked(*asking, file_bytes=100).result()
    assert (code, "answers.sqlite" in message) == (2, True), message


def test_of_two_runs_on_one_folder_one_is_refused_and_the_other_is_unharmed(train_arguments, run_folder, tmp_path):
    runs = [Forked(*train_arguments, f"--output={tmp_path}") for _ in range(2)]
    first, second = sorted(run.result() for run in runs)
    assert (first[0], second) == (0, (2, f"dtels: {tmp_path}: another run is writing here"))
    assert_same_run(tmp_path, run_folder)


def test_a_killed_batch_does_only_what_is_missing(cli, run_folder, sample, tmp_path, monkeypatch):
    command = ("summarize", sample / "train", "--checkpoint", run_folder / "best", "--output")
    journal, timelines, made = tmp_path / ".killed.jsonl.finished", Summarizer.timelines, []
    Forked(*command, tmp_path / "killed.jsonl").kill_after(lambda: list(journal.glob("*.jsonl")), 0.01)
    finished = len(list(journal.glob("*.jsonl")))
    monkeypatch.setattr(Summarizer, "timelines", lambda *given: made.append(given) or timelines(*given))
    assert cli(*command, tmp_path / "killed.jsonl").code == 0
    assert 0 < len(made) == 4 - finished < 4
    assert cli(*command, tmp_path / "whole.jsonl").code == 0
    assert read_rows(tmp_path / "killed.jsonl") == read_rows(tmp_path / "whole.jsonl")
    assert not journal.exists()


def test_a_killed_ablation_ends_with_the_table_of_an_unbroken_one(cli, tiny_model, tmp_path):
    small = (f"--model.name={tiny_model}", "--data.epoch_examples=8", "--trainer.precision=32-true")
    command = ("ablate", "--config=mismatch", *small, "--output")
    for sign in ("runs/*/last", "timelines/*.jsonl"):
        code = Forked(*command, tmp_path / "a").kill_after(lambda: list((tmp_path / "a").glob(sign)), 0.05)  # noqa: B023
        assert code == -signal.SIGKILL
    resumed = cli(*command, tmp_path / "a")
    assert (resumed.code, resumed.out) == (0, cli(*command, tmp_path / "b").out)


def test_a_batch_outlives_bad_topics_and_names_them(cli, tmp_path, monkeypatch):
    topics, timelines = sample_split("train"), Summarizer.timelines
    write_benchmark(tmp_path / "data", [replace(topic, id=str(id)) for id, topic in enumerate(topics)])
    (tmp_path / "data/articles/1.jsonl").write_text('{"time": ')

    def outgrowing(self, topic, *rest):
        if topic.id == "2":
            raise MemoryError("out of memory")
        return timelines(self, topic, *rest)

    monkeypatch.setattr(Summarizer, "timelines", outgrowing)
    result = cli("summarize", tmp_path / "data", "--output", tmp_path / "out.jsonl")
    assert result.code == 2
    assert all(cause in result.err for cause in ("1.jsonl, line 1", "MemoryError", "2 of 4 topics have no timeline"))
    assert [row["id"] for row in read_rows(tmp_path / "out.jsonl")] == ["0", "3"]
    assert cli("summarize", tmp_path / "data", "--format=jsonl").out == (tmp_path / "out.jsonl").read_text("utf-8")


@pytest.mark.parametrize("name", ["dtels.json", "prior.safetensors", "adapter_config.json", WEIGHTS])
@pytest.mark.parametrize("share", [0, 0.5, 0.99])
def test_a_truncated_checkpoint_is_refused_by_the_files_name(refused, run_folder, sample, tmp_path, name, share):
    folder = shutil.copytree(run_folder / "best", tmp_path / "best")
    os.truncate(folder / name, int(share * (folder / name).stat().st_size))
    assert name in refused("summarize", sample / "test", "--checkpoint", folder)

import json
from pathlib import Path

import nbclient
import nbformat
import pytest

from dtels.data_modules.text.granularity import Granularity
from dtels.model.checkpoint.folder import load_decoder
from dtels.model.checkpoint.manifest import Manifest
from dtels.model.events.distinct import Distinct
from dtels.model.events.story import Story
from dtels.model.prior.prior import shipped_prior
from dtels.model.prompts.texts import state
from dtels.train.validator import Validator

GRIDS = ("conditioning", "mismatch", "decoder", "sweep", "no-prior")


@pytest.fixture
def ablate(tiny_model, tmp_path):
    small = [f"--model.name={tiny_model}", "--data.epoch_examples=4", "--trainer.max_epochs=1"]
    return ["ablate", f"--output={tmp_path}", *small, "--model.initial_alpha=5", "--trainer.enable_progress_bar=false"]


def test_the_shipped_grids_share_their_runs_and_resume(cli, ablate, tmp_path, monkeypatch):
    results = {name: cli(*ablate, f"--config={name}") for name in GRIDS}
    assert [result.code for result in results.values()] == [0] * 5, results
    assert len(list((tmp_path / "runs").iterdir())) == 6
    assert all((tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG") for name in GRIDS)
    reports = {name: json.loads((tmp_path / f"{name}.json").read_text("utf-8")) for name in GRIDS}
    assert list(reports["sweep"]["lora"]) == ["3", "5", "10", "20", "40", "settings"]
    assert reports["decoder"]["gold dates"]["settings"]["methods"] == ["lora+gold-dates"]
    assert "written" in reports["decoder"]["written lines"]["5"]["tally"]
    assert "written" not in reports["decoder"]["copied lines"]["5"]["tally"]
    assert (
        reports["conditioning"]["none"]["5"]["count_error"]
        == 0
        < reports["conditioning"]["none, own count"]["5"]["count_error"]
    )
    assert (
        reports["mismatch"]["told 5"]["5"]
        == reports["mismatch"]["told the truth"]["5"]
        == reports["conditioning"]["#Node"]["5"]
    )
    monkeypatch.setattr("dtels.train.ablation.arms.train", None)
    monkeypatch.setattr("dtels.train.ablation.arms.run_method", None)
    assert cli(*ablate, "--config=decoder").out == results["decoder"].out


def test_an_arm_has_trained_weights_even_if_the_starting_point_scored_best(cli, ablate, tmp_path, monkeypatch):
    loaded = []
    monkeypatch.setattr(Validator, "best", property(lambda validator: validator.history[0]))
    monkeypatch.setattr("dtels.train.ablation.arms.load_decoder", lambda at: loaded.append(at) or load_decoder(at))
    (tmp_path / "grid.yaml").write_text("arms: {only: {}}")
    assert cli(*ablate, f"--config={tmp_path / 'grid.yaml'}").code == 0
    assert [Manifest.read(folder).metrics["epoch"] for folder in loaded] == [1]


def test_the_granularity_reaches_an_unconditioned_arm_neither_by_prompt_nor_by_prior(flood):
    assert state(Granularity("5", 5), "none", "") == state(Granularity("N", 40), "none", "")
    blind, full = (Distinct.by_prior(Story(flood, shipped_prior(), mode)) for mode in ("blind", "full"))
    assert (blind.pool(5).prior == blind.pool(40).prior).all()
    assert (full.pool(5).prior != full.pool(40).prior).any()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("arms: {a: {decoding: {wirte: false}}}", "wirte"),
        ("arms: {a: {decoding: {prior: off}}}", "quotes"),
        ("arm: {}", "'arm'"),
        ("arms: [", "YAML"),
    ],
)
def test_a_bad_grid_is_refused_before_any_training(refused, ablate, tmp_path, text, cause):
    (tmp_path / "grid.yaml").write_text(text)
    assert cause in refused(*ablate, "--config", tmp_path / "grid.yaml")
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.parent.glob("notebooks/*.ipynb")), ids=lambda path: path.stem
)
def test_notebooks_run_and_end_in_a_display(path, tiny_model, tmp_path, monkeypatch):
    monkeypatch.setenv("DTELS_MODEL", str(tiny_model))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    notebook = nbclient.execute(nbformat.read(path, 4), cwd=tmp_path)
    assert notebook.cells[-1].outputs[-1].data.keys() & {"text/html", "text/markdown", "image/png"}

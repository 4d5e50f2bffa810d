import os
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from . import tiny
from .processes import serving

_CACHE = tempfile.TemporaryDirectory()
os.environ |= {name: f"{_CACHE.name}/{name}" for name in ("DTELS_CACHE", "HF_DATASETS_CACHE", "HF_METRICS_CACHE")}
os.environ["OMP_NUM_THREADS"] = "1"  # As under a launcher, so that sums round alike in every process.
settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

from dtels.app.cli import main  # noqa: E402
from dtels.data_modules.sample import sample_split  # noqa: E402

pytest_plugins = ["tests.shown"]


@pytest.fixture
def cli(capsys):
    """Run `dtels` in this process."""

    def run(*arguments):
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    return run


@pytest.fixture
def refused(cli):
    """Run `dtels` with a mistake in it, and return the one line that it answers."""

    def run(*arguments):
        result = cli(*arguments)
        messages = [line for line in result.err.splitlines() if line.startswith("dtels: ")]
        assert (result.code, result.out, len(messages)) == (2, "", 1), result.err
        assert result.err.endswith(messages[0] + "\n")
        return messages[0]

    return run


@pytest.fixture(scope="session")
def flood():
    return sample_split("test")[0]


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data") / "sample"
    assert main(["data", "sample", str(folder)]) == 0
    return folder


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    return tiny.build_qwen3(tmp_path_factory.mktemp("tiny-qwen3"))


@pytest.fixture(scope="session")
def tiny_nli(tiny_model, tmp_path_factory):
    import transformers

    folder = tmp_path_factory.mktemp("tiny-nli")
    shape = {"vocab_size": 1600, "hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    transformers.set_seed(0)
    config = transformers.BertConfig(**shape, id2label={0: "entailment", 1: "neutral"})
    transformers.BertForSequenceClassification(config).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(tiny_model).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def train_arguments(tiny_model, sample):
    """A run of 2 + 2 steps on the tiny model."""
    return [
        *("train", "--config=quickstart", f"--data={sample}", f"--model.name={tiny_model}", "--model.dropout=0.1"),
        *("--data.epoch_examples=8", "--trainer.accumulate_grad_batches=2", "--trainer.precision=32-true"),
        *("--optim.warmup=0", "--run.save_every=1", "--trainer.enable_progress_bar=false"),
    ]


@pytest.fixture(scope="session")
def run_folder(train_arguments, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    assert main([*train_arguments, f"--output={folder}"]) == 0
    return folder


@pytest.fixture(scope="session")
def real_data():
    """The unpacked benchmark: train/, val/, test/, baselines/, ccks/, entities/ and news-tls/."""
    if not os.environ.get("DTELS_DATA"):
        pytest.skip("set DTELS_DATA to run the tests on real data")
    return Path(os.environ["DTELS_DATA"])


@pytest.fixture(scope="session")
def server():
    """A real `transformers serve` with a small instruction-tuned model."""
    with serving(Path(sys.executable).parent / "transformers", "serve", tiny.SMALL_MODEL, "--dtype=float32") as process:
        yield process.url


SLOW_FIXTURES = {"tiny_model", "server", "real_data"}


def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES & set(item.fixturenames):
            item.add_marker("slow")

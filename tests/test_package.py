"""The built wheel, in an environment that has never seen the checkout."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def test_the_wheel_trains_and_summarizes_from_an_empty_folder(tiny_model, tmp_path):
    """The dependencies are borrowed from this environment, which saves downloading torch. dtels itself is not."""
    ignored = shutil.ignore_patterns(".*", "build", "runs", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=ignored)
    environment, empty = tmp_path / "environment", tmp_path / "empty"
    empty.mkdir()
    venv.create(environment)

    def run(*command):
        result = subprocess.run(command, cwd=empty, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout

    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, source)
    shutil.rmtree(source)
    run(sys.executable, "-m", "pip", "--python", environment, "install", "--no-deps", *tmp_path.glob("*.whl"))
    [packages] = environment.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python, dtels = environment / "bin/python", environment / "bin/dtels"
    assert str(packages) in run(python, "-c", "import dtels.model; print(dtels.model.__file__)")
    assert not {"model", "train", "eval", "app"} & {path.name for path in packages.iterdir()}

    run(dtels, "data", "sample", "sample")
    assert "澜溪" in run(dtels, "summarize", "sample/test", "--method=datewise")
    run(dtels, "train", "--config=quickstart", f"--model.name={tiny_model}", "--trainer.max_steps=1")
    run(dtels, "summarize", "sample/test", "--checkpoint=runs/latest/best", "--output=timeline.html")
    assert "澜溪" in (empty / "timeline.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("module", "extra", "option"),
    [("wandb", "wandb", "--run.wandb_project=x"), ("bitsandbytes", "4bit", "--model.four_bit=true")],
)
def test_a_missing_extra_is_named(refused, train_arguments, tmp_path, monkeypatch, module, extra, option):
    monkeypatch.setitem(sys.modules, module, None)
    assert f"pip install '.[{extra}]'" in refused(*train_arguments, f"--output={tmp_path}", option)


def test_the_benchmark_names_its_extra(refused, run_folder, sample, monkeypatch):
    monkeypatch.setitem(sys.modules, "trl", None)
    command = ("benchmark", "--only=training", "--data", sample / "test", "--checkpoint", run_folder / "best")
    assert "pip install '.[benchmark]'" in refused(*command)


def test_the_gpu_check_needs_few_libraries_even_where_no_import_is_lazy():
    absent = ["datasets", "evaluate", "openai", "pyarrow", "jsonargparse", "docx", "openpyxl", "python_calamine"]
    script = f"""import sys
sys.set_lazy_imports_filter(lambda *_: False)
import dtels.app.cli, dtels.app.commands.check_gpu
ours = [vars(module) for name, module in sys.modules.items() if name.startswith("dtels.")]
print([name for name in {absent} if any(name in names for names in ours)])"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"

"""A run's output folder: claiming it, and the state from which a killed run resumes."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import filelock
import pytorch_lightning as pl
import torch
import yaml

from dtels.data_modules.errors import InputError
from dtels.data_modules.storage.files import read_text, remove_drafts, replacing, write_json, write_text

CONFIG, RESUME, FINISHED, REPLACED = "config.yaml", "resume.ckpt", "finished", ".replaced"
WRITTEN = (FINISHED, RESUME, "best", "last", "logs", "wandb", "timelines", "metrics.csv", CONFIG)
"""All that a run writes. Overwriting removes these and nothing else."""
FREE_TO_CHANGE = {"run.overwrite", "run.output", "run.save_every", "run.wandb_group", "trainer.enable_progress_bar"}


@contextmanager
def claimed(folder: Path, config: str, overwrite: bool) -> Iterator[None]:
    """Hold the folder for one run: a new one, or the rest of a killed one with the same config."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"{folder}: another run is writing here") from None
    try:
        _restore(folder)
        if not overwrite:
            _check_resumable(folder, config)
        yield
        _forget_replaced(folder)
        (folder / FINISHED).touch()
        (folder / RESUME).unlink(missing_ok=True)
    finally:
        _restore(folder)
        lock.release()


def begin(folder: Path, config: str, overwrite: bool) -> None:
    """Make room for a run. The one that it overwrites is only moved aside, until the new one has taken a step."""
    for name in WRITTEN:
        remove_drafts(folder / name)
    if overwrite:
        earlier = [name for name in WRITTEN if (folder / name).exists()]
        write_json(folder / REPLACED / "names.json", earlier)
        for name in earlier:
            (folder / name).rename(folder / REPLACED / name)
    write_text(folder / CONFIG, config)


def _restore(folder: Path) -> None:
    """Put back a run whose successor failed or was killed before its first step."""
    if (listed := folder / REPLACED / "names.json").exists():
        earlier = json.loads(read_text(listed))
        for name in WRITTEN:
            path, kept = folder / name, folder / REPLACED / name
            if kept.exists() or name not in earlier:
                shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
            if kept.exists():
                kept.rename(path)
    _forget_replaced(folder)


def _forget_replaced(folder: Path) -> None:
    (folder / REPLACED / "names.json").unlink(missing_ok=True)
    shutil.rmtree(folder / REPLACED, ignore_errors=True)


def _check_resumable(folder: Path, config: str) -> None:
    advice = "choose another --output, or replace it with --run.overwrite true"
    if (folder / FINISHED).exists():
        raise InputError(f"{folder}: holds a finished run; {advice}")
    text = read_text(folder / CONFIG) if (folder / CONFIG).exists() else ""
    is_ours = text.partition("\n")[0] == config.partition("\n")[0]
    if not is_ours and (taken := [name for name in WRITTEN if (folder / name).exists()]):
        raise InputError(f"{folder}: already holds {taken[0]}; {advice}")
    if (folder / RESUME).exists() or (folder / "best").exists():
        before, now = _flat(yaml.safe_load(text)), _flat(yaml.safe_load(config))
        if changed := [key for key in now if before.get(key) != now[key] and key not in FREE_TO_CHANGE]:
            raise InputError(f"{folder}: holds an unfinished run with another {changed[0]}; {advice}")


def _flat(section: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in section.items():
        flat |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


def resume_state(folder: Path) -> Path | None:
    """The state to resume from, if there is one."""
    if not (path := folder / RESUME).exists():
        return None
    try:
        torch.load(path, "cpu", weights_only=True, mmap=True)
    except Exception as error:  # A damaged archive fails in many ways.
        raise InputError(f"{path}: damaged or cut short; delete it to start the run again") from error
    return path


class SaveResumeState(pl.Callback):
    """Saves between optimizer steps, where no gradient is half accumulated, and after each validated epoch."""

    def __init__(self, folder: Path, every: int) -> None:
        self.path, self.every = folder / RESUME, max(every, 1)

    def on_train_batch_end(self, trainer: pl.Trainer, module: Any, outputs: Any, batch: Any, batch_index: int) -> None:
        has_stepped = (batch_index + 1) % trainer.accumulate_grad_batches == 0
        if trainer.global_step and trainer.is_global_zero:
            _forget_replaced(self.path.parent)
        if has_stepped and trainer.global_step % self.every == 0 and batch_index + 1 < trainer.num_training_batches:
            self._save(trainer)

    def on_train_epoch_end(self, trainer: pl.Trainer, module: Any) -> None:
        if not trainer.should_stop:
            self._save(trainer)

    def _save(self, trainer: pl.Trainer) -> None:
        # Every rank must take part in a save, but only the first one writes.
        with replacing(self.path) if trainer.is_global_zero else nullcontext(self.path) as draft:
            trainer.save_checkpoint(draft, weights_only=False)

"""Timing work in a process of its own, with empty caches, so that no measurement helps another."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import psutil

from dtels.data_modules.errors import InputError

type Rows = dict[str, dict[str, Any]]

SAMPLE_SECONDS = 0.02


class Timing(NamedTuple):
    seconds: float
    peak_gb: float


def row(ours: Timing, peer: Timing | None = None) -> dict[str, Any]:
    figures = {"seconds": f"{ours.seconds:.2f}", "GB": f"{ours.peak_gb:.2f}"}
    if peer:
        figures |= {"peer's seconds": f"{peer.seconds:.2f}", "peer's GB": f"{peer.peak_gb:.2f}" if peer.peak_gb else ""}
        figures["times as fast"] = f"{peer.seconds / ours.seconds:.1f}"
    return figures


def time_command(*arguments: object) -> Timing:
    """A whole `dtels` process."""
    with TemporaryDirectory() as cache, (Path(cache) / "log").open("w+") as log:
        command, start = [sys.executable, "-m", "dtels.app", *map(str, arguments)], time.perf_counter()
        with subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | {"DTELS_CACHE": cache}) as process:
            peak = _peak_gb(process.pid, lambda: process.poll() is None)
        if process.returncode:
            log.seek(0)
            raise InputError(f"{' '.join(command[3:])} failed: {log.read()[-300:]}")
        return Timing(time.perf_counter() - start, peak)


def time_call(work: Callable[..., tuple[float, Any]], *arguments: Any) -> tuple[Timing, Any]:
    """A function that returns its own seconds and a result, so that it can leave out its imports and loading."""
    with TemporaryDirectory() as cache, ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pid, call = pool.submit(os.getpid).result(), pool.submit(_isolated, cache, work, arguments)
        peak = _peak_gb(pid, lambda: not call.done())
        seconds, result = call.result()
    return Timing(seconds, peak), result


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def _isolated(cache: str, work: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    os.environ["DTELS_CACHE"] = cache
    with redirect_stdout(sys.stderr):
        return work(*arguments)


def _peak_gb(pid: int, is_running: Callable[[], bool]) -> float:
    process, peak = psutil.Process(pid), 0
    while is_running():
        peak = max(peak, process.memory_info().rss)
        time.sleep(SAMPLE_SECONDS)
    return peak / 2**30

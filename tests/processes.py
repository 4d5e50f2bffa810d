"""Real processes: commands, launchers and servers, all on this machine."""

import io
import multiprocessing
import os
import resource
import socket
import subprocess
import sys
import time
import traceback
import urllib.request
from contextlib import contextmanager

DTELS = ("-m", "dtels.app")
TORCHRUN = ("-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2", *DTELS)


def start(arguments, **environment):
    env = {name: value for name, value in os.environ.items() if not name.startswith("WANDB")} | environment
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, *map(str, arguments)], text=True, env=env, **pipes)


def finish(process, code=0):
    """Wait for a process, and return its standard output and error."""
    try:
        out, err = process.communicate(timeout=600)
    finally:
        process.kill()
    assert process.returncode == code, err
    return out, err


def in_a_process(arguments, **environment):
    return finish(start(arguments, **environment))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(*command, port=None):
    """Start a server, and yield its process once it is healthy. That has the address as `url`."""
    port = port or free_port()
    with subprocess.Popen([*command, "--host", "127.0.0.1", "--port", str(port)], stdin=subprocess.DEVNULL) as process:
        try:
            _wait_for(f"http://127.0.0.1:{port}/health", process)
            process.url = f"http://127.0.0.1:{port}/v1"
            yield process
        finally:
            process.kill()


def _wait_for(url, process):
    for _ in range(3000):
        assert process.poll() is None, "the server stopped"
        try:
            return urllib.request.urlopen(url, timeout=5).close()
        except OSError:
            time.sleep(0.1)
    raise TimeoutError("the server did not start")


class Forked:
    """`dtels` in a process that has its imports behind it, so that a kill or a limit meets real work."""

    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["dtels.train.ablation.arms"])

    def __init__(self, *arguments, file_bytes=resource.RLIM_INFINITY):
        self.answer, sender = self.context.Pipe(duplex=False)
        self.process = self.context.Process(target=_limited, args=(list(map(str, arguments)), file_bytes, sender))
        self.process.start()
        sender.close()

    def kill_after(self, has_begun, seconds):
        while self.process.is_alive() and not has_begun():
            time.sleep(0.002)
        time.sleep(seconds)
        self.process.kill()
        self.process.join()
        return self.process.exitcode

    def result(self):
        """The exit code, and the last line of standard error."""
        answer = self.answer.recv()
        self.process.join()
        return answer


def _limited(arguments, file_bytes, sender):
    from dtels.app.cli import main

    sys.stdout = sys.stderr = messages = io.StringIO()
    resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, resource.RLIM_INFINITY))
    try:
        sender.send((main(arguments), messages.getvalue().splitlines()[-1]))
    except Exception:
        sender.send((1, traceback.format_exc()))

"""Real processes: commands, launchers and servers, all on this machine."""

import os
import socket
import subprocess
import sys
import time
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

"""Real `rehue-server run` processes on free loopback ports."""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Server:
    url: str
    process: subprocess.Popen
    log: Path


@contextmanager
def server_process(data, *options, env=None):
    """Yield a `Server` that can be sent requests at once. `env` adds to the environment."""
    command = [sys.executable, "-m", "rehue_server", "run", "--port", "0", "--data", str(data), *map(str, options)]
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "server.log")
        with (
            log.open("w") as stderr,
            subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=stderr, text=True, env={**os.environ, **(env or {})}
            ) as process,
        ):
            try:
                line = process.stdout.readline()
                assert line.startswith("Listening on "), log.read_text()
                yield Server(line.split()[-1], process, log)
            finally:
                process.terminate()
                try:
                    process.wait(60)
                finally:
                    process.kill()


@contextmanager
def running_server(data, *options, env=None):
    """Yield the URL of a server on the data folder."""
    with server_process(data, *options, env=env) as server:
        yield server.url

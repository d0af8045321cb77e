"""A real server for the length of a demo."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from rehue_shared.errors import UnreachableError, require_extra

_ANNOUNCEMENT = "Listening on "


@contextmanager
def temporary_server() -> Iterator[str]:
    """Run `rehue-server` on a free loopback port over an empty library, and give its URL."""
    require_extra("server", "faiss", "fastapi")
    with TemporaryDirectory(prefix="rehue-demo-") as data:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("REHUE_")}
        environment |= {"REHUE_DATA": data, "REHUE_LOG_LEVEL": "warning"}
        command = [sys.executable, "-m", "rehue_server", "run", "--port", "0"]
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
            try:
                line = server.stdout.readline() if server.stdout else ""
                if not line.startswith(_ANNOUNCEMENT):
                    raise UnreachableError("The demo's server did not start. Its own message stands above.")
                yield line.removeprefix(_ANNOUNCEMENT).strip()
            finally:
                server.terminate()

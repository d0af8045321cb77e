"""What the two benchmarks of the HTTP server share: a real server, and requests as real clients send them."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from rehue import restore
from rehue.enhance import adjustments
from rehue.restore.search import conversation
from rehue_shared.choices import Method, Model
from rehue_shared.codec import Codec
from rehue_shared.images import ImageInput, open_image
from rehue_shared.service import Service

Exchanges = list[tuple[bytes, bytes]]
"""Requests, each with the reply that it got."""


@dataclass(frozen=True)
class Server:
    """A running `rehue-server`."""

    url: str
    process: psutil.Process

    def workers(self) -> list[psutil.Process]:
        """List the processes that answer requests."""
        return [child for child in self.process.children() if "spawn_main" in str(child.cmdline())] or [self.process]


@contextmanager
def running(data: Path, *, workers: int, opensearch: str | None = None) -> Iterator[Server]:
    """Serve a data folder, or the cluster at a URL, on a free loopback port. Every request is logged, as in use."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("REHUE_")}
    environment["REHUE_OPENSEARCH_URL"] = opensearch or ""
    command = [sys.executable, "-m", "rehue_server", "run", "--port=0", f"--workers={workers}", f"--data={data}"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            assert process.stdout
            yield Server(process.stdout.readline().split()[-1].decode(), psutil.Process(process.pid))
        finally:
            process.terminate()


def match_exchanges(service: Service, photos: Iterable[ImageInput]) -> Exchanges:
    """Record all that restoring the photos asks."""
    exchanges: Exchanges = []
    codec, ask = Codec.from_bytes(service.codec()), _recording(service.match, exchanges)
    for photo in photos:
        conversation.find_objects(
            open_image(photo).preview(restore.PREVIEW_SIDE), ask=ask, codec=codec, model=Model.LIGHT
        )
    return exchanges


def enhance_exchanges(service: Service, photos: Iterable[ImageInput]) -> Exchanges:
    """Record all that enhancing the photos asks."""
    exchanges: Exchanges = []
    ask = _recording(service.enhance, exchanges)
    for photo in photos:
        preview = open_image(photo).preview(adjustments.PREVIEW_SIDE)
        adjustments.find_adjustments(preview, ask=ask, method=Method.AUTO, style=None, variants=1)
    return exchanges


def _recording(answer: Callable[[bytes], bytes], exchanges: Exchanges) -> Callable[[bytes], bytes]:
    def ask(body: bytes) -> bytes:
        exchanges.append((body, answer(body)))
        return exchanges[-1][1]

    return ask

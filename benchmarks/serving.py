"""Throughput over HTTP, beside calling the same code directly on the same cores."""

import multiprocessing
import os
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import cache, partial
from http.client import HTTPConnection
from itertools import cycle, takewhile
from pathlib import Path
from unittest.mock import patch

from benchmarks.harness import CORES, Plot, Setup, Table
from benchmarks.load import Server, enhance_exchanges, match_exchanges, running
from rehue.transport.remote import RemoteService
from rehue_server.service import LocalService
from rehue_server.store import open_store
from rehue_shared.cores import ALL_THREADS

CONNECTIONS = 8 * CORES  # enough that no worker waits for a request
PHOTOS = 60


def run(setup: Setup) -> list[Table | Plot]:
    """Send the requests of real photos to a server with a worker on each core, and to as many bare processes."""
    library, sampled = setup.library(), Setup(setup.data, setup.work, full=False)
    seconds, rounds = (3.0, 5) if setup.full else (1.0, 2)
    with closing(LocalService(open_store(library))) as service:
        references = service.list_references().total
        exchanges = {
            "match": match_exchanges(service, sampled.sample("restore/photos", PHOTOS)),
            "enhance": enhance_exchanges(service, sampled.sample("enhance/faulty", PHOTOS)),
        }
    rows: list[list[str | int | float]] = []
    with running(library, workers=CORES) as server, _bare_processes() as processes:
        for route, recorded in exchanges.items():
            bodies = [body for body, _ in recorded]
            ways = [
                partial(_rate, processes, CORES, partial(_call_directly, library, route), bodies, seconds),
                partial(_rate_over_http, partial(_call_plainly, server, route), bodies, seconds),
                partial(_rate_over_http, partial(_call_as_client, server, route), bodies, seconds),
            ]
            turns = [[way() for way in ways] for _ in range(rounds + 1)][1:]
            direct, plain, client = (statistics.median(rates) for rates in zip(*turns, strict=True))
            rows.append([route, direct, plain, f"{plain / direct:.0%}", client, f"{client / direct:.0%}"])
    method = (
        f"Requests a second, against {references:,} references. Direct: {CORES} processes call the service. HTTP: "
        f"`--workers {CORES}` with its log on, and {CONNECTIONS} connections whose senders run on the same cores, "
        f"either with Python's `http.client` or with rehue's own client. Medians of {rounds} turns of {seconds:g} s."
    )
    columns = ["Route", "Direct", "HTTP", "Of direct", "HTTP, rehue's client", "Of direct"]
    return [Table("Throughput over HTTP", method, columns, rows)]


Caller = Callable[[Sequence[bytes], float], float]
"""Sends bodies in turn for some seconds, and returns how many it sent a second."""


@contextmanager
def _bare_processes() -> Iterator[ProcessPoolExecutor]:
    """One process on each core, each held to one thread as a worker is."""
    with (
        patch.dict(os.environ, dict.fromkeys(ALL_THREADS, "1")),
        ProcessPoolExecutor(CORES, multiprocessing.get_context("spawn")) as processes,
    ):
        yield processes


def _rate(
    pool: ProcessPoolExecutor | ThreadPoolExecutor, callers: int, call: Caller, bodies: list[bytes], seconds: float
) -> float:
    starts = (index * len(bodies) // callers for index in range(callers))
    return sum(pool.map(call, [bodies[start:] + bodies[:start] for start in starts], [seconds] * callers))


def _rate_over_http(call: Caller, bodies: list[bytes], seconds: float) -> float:
    with ThreadPoolExecutor(CONNECTIONS) as threads:
        return _rate(threads, CONNECTIONS, call, bodies, seconds)


def _repeat(ask: Callable[[bytes], object], bodies: Sequence[bytes], seconds: float) -> float:
    start = time.perf_counter()
    answers = [ask(body) for body in takewhile(lambda _: time.perf_counter() - start < seconds, cycle(bodies))]
    return len(answers) / (time.perf_counter() - start)


@cache
def _service(library: Path) -> LocalService:
    return LocalService(open_store(library))


def _call_directly(library: Path, route: str, bodies: Sequence[bytes], seconds: float) -> float:
    return _repeat(getattr(_service(library), route), bodies, seconds)


def _call_as_client(server: Server, route: str, bodies: Sequence[bytes], seconds: float) -> float:
    with closing(RemoteService(server.url)) as service:
        return _repeat(getattr(service, route), bodies, seconds)


def _call_plainly(server: Server, route: str, bodies: Sequence[bytes], seconds: float) -> float:
    def ask(body: bytes) -> bytes:
        connection.request("POST", f"/v1/{route}", body)
        response = connection.getresponse()
        if response.status != 200:
            raise RuntimeError(response.read())
        return response.read()

    with closing(HTTPConnection(server.url.removeprefix("http://"))) as connection:
        return _repeat(ask, bodies, seconds)

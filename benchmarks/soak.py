"""Mixed load from 32 clients on loopback, with every answer checked and the server's memory watched."""

import random
import tempfile
import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
import psutil

from benchmarks.harness import CORES, Plot, Setup, Table
from benchmarks.load import Exchanges, Server, enhance_exchanges, match_exchanges, running
from rehue.transport.remote import RemoteService
from rehue.transport.session import Exchange
from rehue_server.service import LocalService
from rehue_server.store import open_store
from rehue_server.tokens import Tokens
from rehue_server.upkeep.backup import backup
from rehue_shared.errors import BusyError, MessageError, RehueError, UnavailableError
from rehue_shared.images import ImageInput, encode_pixels, open_image
from rehue_shared.limits import MIN_STYLE_PHOTOS
from rehue_shared.signature.core import CORE_SIDE
from rehue_shared.wire.batch import Batch, Example
from rehue_shared.wire.match import MatchReply

CLIENTS = 32
SAMPLE_SECONDS = 0.3  # out of step with the trimming of the heap, so that the samples span its rise and fall
TRAINING_PAUSE = 60  # seconds between the trainings of the one client that trains


@dataclass
class Outcome:
    """For each kind of act: how long each took, and how they ended. `memory` is (seconds, MB of all workers)."""

    seconds: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    endings: Counter[tuple[str, str]] = field(default_factory=Counter)
    memory: list[tuple[float, float]] = field(default_factory=list)


@dataclass(frozen=True)
class _Script:
    """What the clients send, with the answers that the service gave when called directly."""

    matches: Exchanges
    enhancements: Exchanges
    batch: bytes


class _Client:
    """One token. Each act returns whether its answers were right."""

    def __init__(self, number: int, service: RemoteService, script: _Script) -> None:
        self._service, self._script, self._random = service.observed_by(self._note), script, random.Random(number)
        self._number, self._dropped = number, False
        self._name, self._image = f"soak/{number}.jpg", _poster(number)
        self._asks_for_image = match_exchanges(service, [self._image])[0][0]
        self._next_training = 0.0 if number == 0 else float("inf")

    def play(self, until: float) -> Outcome:
        """Act without a pause. Between them, the clients' first acts are of every kind, however short the time."""
        outcome = Outcome()
        shares = {self.match: 35, self.enhance: 10, self.browse: 2, self.garbage: 2, self.change: 1}
        act = list(shares)[self._number % len(shares)]
        while (start := time.monotonic()) < until or not outcome.endings:
            if start > self._next_training:
                act = self.train
            outcome.endings[act.__name__, self._ending(act)] += 1
            outcome.seconds[act.__name__].append(time.monotonic() - start)
            [act] = self._random.choices(list(shares), list(shares.values()))
        return outcome

    def match(self) -> bool:
        body, reply = self._random.choice(self._script.matches)
        return _found(self._service.match(body)) == _found(reply)

    def enhance(self) -> bool:
        body, reply = self._random.choice(self._script.enhancements)
        return self._service.enhance(body) == reply

    def browse(self) -> bool:
        [name] = _found(self._random.choice(self._script.matches)[1])
        listed = [reference.name for reference in self._service.list_references(search=name).references]
        return name in listed and self._service.reference_thumbnail(name).startswith(b"\xff\xd8")

    def garbage(self) -> bool:
        try:
            self._service.match(self._random.choice(self._script.matches)[0][:40])
        except MessageError:
            return True
        return False

    def change(self) -> bool:
        self._service.add_reference(self._name, self._image)
        found = _found(self._service.match(self._asks_for_image)) == [self._name]
        kept = self._service.reference_image(self._name) == self._image
        self._service.remove_reference(self._name)
        return found and kept and self._name not in _found(self._service.match(self._asks_for_image))

    def train(self) -> bool:
        job = uuid.uuid4().hex
        self._service.upload_signatures("soak", job, 0, self._script.batch)
        training = self._service.start_training("soak", job)
        while training.state in ("queued", "running"):
            time.sleep(0.25)
            training = self._service.training("soak", job)
        self._next_training = time.monotonic() + TRAINING_PAUSE
        return training.state == "done" and [style.name for style in self._service.list_styles()] == ["soak"]

    def _note(self, exchange: Exchange) -> None:
        self._dropped |= not exchange.headers_down  # the client's retry would hide it

    def _ending(self, act: Callable[[], bool]) -> str:
        self._dropped = False
        try:
            ending = "right" if act() else "wrong"
        except RehueError as error:
            ending = "refused" if type(error) in (BusyError, UnavailableError) else "failed"
        return "failed" if self._dropped else ending


def soak(
    data: Path, shots: Sequence[ImageInput], photos: Sequence[ImageInput], *, seconds: float, workers: int
) -> Outcome:
    """Load a server on `data`, which is changed. `shots` show its references; `photos` are enough for a style."""
    with closing(LocalService(store := open_store(data))) as direct:
        tokens = [Tokens(store.documents).add(f"soak {number}", admin=True) for number in range(CLIENTS)]
        examples = [Example.measure(open_image(photo).preview(CORE_SIDE)) for photo in photos[: 2 * MIN_STYLE_PHOTOS]]
        matches = [(body, reply) for body, reply in match_exchanges(direct, shots) if _found(reply)]
        script = _Script(matches, enhance_exchanges(direct, photos), Batch(examples).to_bytes())
    with running(data, workers=workers) as server, ThreadPoolExecutor(CLIENTS) as threads:
        services = [RemoteService(server.url, token) for token in tokens]
        clients = [_Client(number, service, script) for number, service in enumerate(services)]
        total, start = Outcome(), time.monotonic()
        plays = [threads.submit(client.play, start + seconds) for client in clients]
        while wait(plays, SAMPLE_SECONDS).not_done:
            total.memory.append((time.monotonic() - start, _megabytes(server)))
        for play, service in zip(plays, services, strict=True):
            service.close()
            total.endings += play.result().endings
            for act, times in play.result().seconds.items():
                total.seconds[act] += times
    return total


def run(setup: Setup) -> list[Table | Plot]:
    """Soak a copy of the library: for ten minutes in a full run, else for ten seconds."""
    seconds, sampled = 600 if setup.full else 10, Setup(setup.data, setup.work, full=False)
    shots, photos = sampled.sample("restore/photos", 100), sampled.sample("enhance/faulty", 40)
    with tempfile.TemporaryDirectory(dir=setup.work) as copy:
        with open_store(setup.library()) as store:
            references = backup(store, Path(copy)).references
        outcome = soak(Path(copy), shots, photos, seconds=seconds, workers=CORES)
    method = (
        f"{CLIENTS} clients, each with its own token, act without a pause for {seconds} s against `--workers {CORES}` "
        f"and {references:,} references, all on the same cores. A match must name the reference, and an enhancement "
        "give the bytes, that a direct call did. A change adds an image, finds it, downloads it, removes it and "
        "no longer finds it. Garbage must get a 400. Refused means 429 or 503 after the client's retries; failed, "
        "any other error or a dropped connection. Times are mostly spent waiting behind the other clients."
    )
    rows: list[list[str | int | float]] = [
        [
            act,
            *(outcome.endings[act, ending] for ending in ("right", "wrong", "refused", "failed")),
            *(round(1000 * time) for time in np.percentile(times, [50, 99])),
        ]
        for act, times in sorted(outcome.seconds.items())
    ]
    fifths = np.array_split([megabytes for _, megabytes in outcome.memory], 5)
    memory = "Resident memory of all workers, without mapped files, in MB, for each fifth of the run."
    levels: list[list[str | int | float]] = [
        [name, *(float(np.percentile(fifth, rank)) for fifth in fifths)]
        for name, rank in (("Lowest", 0), ("Median", 50), ("Highest", 100))
    ]
    return [
        Table("Mixed load", method, ["Act", "Right", "Wrong", "Refused", "Failed", "Median ms", "99% ms"], rows),
        Table("Memory under load", memory, ["", "1st", "2nd", "3rd", "4th", "5th"], levels),
    ]


def _found(reply: bytes) -> list[str]:
    return [offer.name for offer in MatchReply.from_bytes(reply).offers[:1]]


def _poster(seed: int) -> bytes:
    """Make a picture that is in no library."""
    blotches = np.random.default_rng(seed).integers(256, size=(30, 20, 3), dtype=np.uint8)
    return encode_pixels(np.asarray(cv2.resize(blotches, (240, 360), interpolation=cv2.INTER_CUBIC), np.uint8), "jpeg")


def _megabytes(server: Server) -> float:
    usages = map(psutil.Process.memory_info, server.workers())
    return float(sum(usage.rss - getattr(usage, "shared", 0) for usage in usages)) / 1e6  # `shared` is Linux's

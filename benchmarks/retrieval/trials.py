"""Photos with a known answer, and what becomes of them in the product's own search."""

import csv
import statistics
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import Setup
from rehue.restore import PREVIEW_SIDE
from rehue.restore.search.conversation import find_objects
from rehue.restore.search.selection import CENTER, COARSE, extract, rank
from rehue_server.retrieval.matcher import answer_match
from rehue_server.retrieval.postings import Index
from rehue_shared.choices import FeatureKind, Model
from rehue_shared.features import Features
from rehue_shared.images import Preview, open_image

COLUMNS = ["Photos", "Right", "Wrong", "Bytes up", "Bytes down", "Most bytes", "Requests"]


@dataclass(frozen=True)
class Photo:
    """A preview, and the stems of the references that it shows: none for a stranger."""

    preview: Preview
    shows: tuple[str, ...]


@dataclass(frozen=True)
class Trial:
    """One search."""

    photo: Photo
    found: list[str]
    requests: list[bytes]
    bytes_down: int
    client_seconds: float

    @property
    def right(self) -> bool:
        """Whether the main object is one of those shown, and all of those were found; or nothing, if none is."""
        return set(self.photo.shows) <= set(self.found) and not self.wrong

    @property
    def wrong(self) -> bool:
        """Whether the photo would be restored from a reference that it does not show."""
        return bool(self.found) and self.found[0] not in self.photo.shows

    @property
    def bytes_up(self) -> int:
        """Of all its requests."""
        return sum(map(len, self.requests))


def load_photos(setup: Setup, folder: str, short: int) -> list[Photo]:
    """Read a folder of restore/, or `short` of its photos."""
    with (setup.data / "restore/truth.csv").open(newline="") as file:
        shows = {row["photo"]: tuple(filter(None, [row["reference"]])) for row in csv.DictReader(file)}
    paths = setup.sample(f"restore/{folder}", short)
    return [Photo(open_image(path).preview(PREVIEW_SIDE), shows[path.stem]) for path in paths]


def side_by_side(photos: Sequence[Photo], count: int) -> list[Photo]:
    """Join random photos in twos, at equal heights."""
    pairs = []
    for chosen in np.random.default_rng(0).permutation(len(photos))[: 2 * count].reshape(-1, 2):
        halves = [photos[index].preview.pixels for index in chosen]
        height = min(len(half) for half in halves)
        sizes = [(round(half.shape[1] * height / len(half)), height) for half in halves]
        joined = np.hstack(
            [cv2.resize(*pair, interpolation=cv2.INTER_AREA) for pair in zip(halves, sizes, strict=True)]
        )
        shows = tuple(stem for index in chosen for stem in photos[index].shows)
        pairs.append(Photo(open_image(joined).preview(PREVIEW_SIDE), shows))
    return pairs


def search(photo: Photo, index: Index) -> Trial:
    """Run the client's search against the server's code."""
    requests, replies, server_seconds = [], [], []

    def ask(body: bytes) -> bytes:
        start = time.process_time()
        requests.append(body)
        replies.append(answer_match(body, index))
        server_seconds.append(time.process_time() - start)
        return replies[-1]

    start = time.process_time()
    matches = find_objects(photo.preview, ask=ask, codec=index.vocabulary.codec, model=Model.LIGHT).matches
    seconds = time.process_time() - start - sum(server_seconds)
    return Trial(photo, [Path(match.reference).stem for match in matches], requests, sum(map(len, replies)), seconds)


def glance(photo: Photo) -> Features:
    """Return the features that the client's first request draws on, best first."""
    return rank(extract(photo.preview, FeatureKind.SIFT, COARSE), CENTER)


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep OpenCV and BLAS from spinning up threads, whose waiting would count as CPU time."""
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        cv2.setNumThreads(threads)


def figures(trials: Sequence[Trial]) -> list[int | float]:
    """Return the cells of COLUMNS."""
    return [
        len(trials),
        share_right(trials),
        sum(trial.wrong for trial in trials),
        round(statistics.mean(trial.bytes_up for trial in trials)),
        round(statistics.mean(trial.bytes_down for trial in trials)),
        max(trial.bytes_up + trial.bytes_down for trial in trials),
        statistics.fmean(len(trial.requests) for trial in trials),
    ]


def share_right(trials: Sequence[Trial]) -> float:
    """The share of photos that got the right answer."""
    return statistics.fmean(trial.right for trial in trials)

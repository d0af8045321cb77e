"""Train, show, list and remove styles. The photos stay here: only their signatures are uploaded."""

import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from rehue.enhance.messages import look_message
from rehue_shared.arrays import Bytes
from rehue_shared.cores import cores
from rehue_shared.errors import ImageError, RehueError, TooLargeError, UnavailableError, UsageError
from rehue_shared.images import ImageInput, open_image
from rehue_shared.limits import MAX_STYLE_PHOTOS
from rehue_shared.names import check_name
from rehue_shared.parallel import in_order
from rehue_shared.service import Service
from rehue_shared.signature.core import CORE_SIDE
from rehue_shared.wire.batch import Batch, Example, require_enough
from rehue_shared.wire.documents import StyleInfo

Progress = Callable[[str, float], None]
"""Told the stage, "reading" or "training", and the share of it that is done."""

_BATCH_PHOTOS = 50  # 200 KB: little to send again on a poor link, and the largest style stays within its batches
_POLL_SECONDS = 0.25
_OUTAGE_SECONDS = 60  # a training outlives a restart of the server, so its client should too
_THUMBNAIL = (12, 12)
_SAME_PHOTO = 1.5  # mean levels between thumbnails: more than resizing or compressing makes, less than a next shot


@dataclass(frozen=True)
class Look:
    """What a style has learned."""

    name: str
    photos: int
    settings: dict[str, float]
    """How it moves the controls of `auto`, after mending. Empty if the photos showed no look."""
    eagerness: float
    """How much more readily it takes a photo for faulty, in log-odds. Below 0, less readily."""
    message: str
    """The look in words."""


@dataclass
class Trained:
    """What a style was learned from."""

    name: str
    photos: int = 0
    """Good photos that were used."""
    low: int = 0
    """Low-quality photos that were used."""
    gray: int = 0
    """Good photos that were left out for having no color."""
    copies: int = 0
    """Good photos that were left out for being copies of others."""
    unreadable: list[str] = field(default_factory=list)
    """For each photo that could not be read, its name and the cause."""
    bytes_up: int = 0
    message: str = ""
    """The look in words, or that none was found."""


class Styles:
    """The caller's styles on a server."""

    def __init__(self, service: Service) -> None:
        self._service = service

    def train(
        self,
        name: str,
        photos: Iterable[ImageInput],
        *,
        low: Iterable[ImageInput] = (),
        progress: Progress | None = None,
    ) -> Trained:
        """Learn a style from good `photos` and, if there are any, `low` quality ones. Returns when it is ready.

        A style of the same name stays in use until then. Raises `TooFewPhotosError` before anything is uploaded.
        """
        summary, job = Trained(check_name(name, what="style")), uuid.uuid4().hex
        if any(isinstance(group, str | bytes | Path) for group in (photos, low)):
            raise UsageError("Pass a list of photos, such as sorted(folder.glob('*.jpg')).")
        photos, low = list(photos), list(low)
        if (total := len(photos) + len(low)) > MAX_STYLE_PHOTOS:
            raise TooLargeError(f"A style takes at most {MAX_STYLE_PHOTOS:,} photos, not {total:,}. Choose fewer.")
        require_enough(len(photos))
        report = progress or (lambda _stage, _share: None)
        for number, batch in enumerate(_batches(photos, low, summary, report)):
            body = batch.to_bytes()
            self._service.upload_signatures(summary.name, job, number, body)
            summary.bytes_up += len(body)
        self.wait(summary.name, job, report)
        summary.message = self.show(summary.name).message
        return summary

    def show(self, name: str) -> Look:
        """Tell what a style has learned, in numbers and in words."""
        learned = self._service.style_look(check_name(name, what="style"))
        return Look(learned.name, learned.photos, learned.look, learned.eagerness, look_message(learned.look))

    def remove(self, name: str) -> None:
        """Delete a style."""
        self._service.remove_style(check_name(name, what="style"))

    def list(self) -> list[StyleInfo]:
        """List the styles that are ready, by name."""
        return self._service.list_styles()

    def wait(self, name: str, job: str, report: Progress) -> None:
        """Follow a training whose signatures have been uploaded, to its end."""
        training, heard = self._service.start_training(name, job), time.monotonic()
        while training.state in ("queued", "running"):
            report("training", training.progress)
            time.sleep(_POLL_SECONDS)
            try:
                training, heard = self._service.training(name, job), time.monotonic()
            except UnavailableError:
                if time.monotonic() - heard > _OUTAGE_SECONDS:
                    raise
        if training.state == "failed":
            raise RehueError(f"Style {name!r} was not trained. {training.message}")
        report("training", 1)


@dataclass(frozen=True)
class _Read:
    example: Example
    thumbnail: Bytes


class _Seen:
    """Thumbnails of the photos so far, by which a copy is known even in another size or format."""

    def __init__(self, most: int) -> None:
        self._thumbnails, self._means = np.empty((most, *_THUMBNAIL, 3), np.int16), np.full(most, np.inf)
        self._count = 0

    def add(self, thumbnail: Bytes) -> bool:
        """Remember a photo, and tell whether it is new."""
        near = self._thumbnails[np.abs(self._means - thumbnail.mean()) < _SAME_PHOTO]
        if (np.abs(near - thumbnail).mean(axis=(1, 2, 3)) < _SAME_PHOTO).any():
            return False
        self._thumbnails[self._count], self._means[self._count] = thumbnail, thumbnail.mean()
        self._count += 1
        return True


def _batches(
    photos: Sequence[ImageInput], low: Sequence[ImageInput], summary: Trained, report: Progress
) -> Iterator[Batch]:
    """Measure the photos, counting them in `summary`, and yield them as batches fill."""
    total = len(photos) + len(low)
    good: list[Example] = []
    poor: list[Example] = []
    favorites = _Seen(len(photos))
    for index, read in enumerate(in_order(_measure, enumerate([*photos, *low], 1), threads=cores())):
        if isinstance(read, str):
            summary.unreadable.append(read)
        elif index >= len(photos):
            poor.append(read.example)
            summary.low += 1
        elif read.example.paper.is_gray:
            summary.gray += 1
        elif not favorites.add(read.thumbnail):
            summary.copies += 1
        else:
            good.append(read.example)
            summary.photos += 1
        report("reading", (index + 1) / total)
        if len(good) + len(poor) == _BATCH_PHOTOS:
            _require_enough(summary)
            yield Batch(good, poor)
            good, poor = [], []
    _require_enough(summary)
    if good or poor:
        yield Batch(good, poor)


def _require_enough(summary: Trained) -> None:
    dropped = {"gray": summary.gray, "repeated": summary.copies, "unreadable": len(summary.unreadable)}
    counts = " and ".join(f"{count} {kind}" for kind, count in dropped.items() if count)
    require_enough(summary.photos, note=counts and f", besides {counts}")


def _measure(numbered: tuple[int, ImageInput]) -> _Read | str:
    """Return a photo's signatures, or why it has none."""
    number, photo = numbered
    try:
        preview = open_image(photo).preview(CORE_SIDE)
        return _Read(Example.measure(preview), cv2.resize(preview.pixels, _THUMBNAIL, interpolation=cv2.INTER_AREA))
    except (ImageError, TooLargeError) as error:
        return f"{photo if isinstance(photo, str | Path) else f'photo {number}'}: {error}"

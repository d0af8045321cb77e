"""Train, list and remove styles. The photos stay here: only their signatures are uploaded."""

import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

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
    unreadable: list[str] = field(default_factory=list)
    """For each photo that could not be read, its name and the cause."""
    bytes_up: int = 0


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
        report = progress or (lambda _stage, _share: None)
        for number, batch in enumerate(_batches(photos, low, summary, report)):
            body = batch.to_bytes()
            self._service.upload_signatures(summary.name, job, number, body)
            summary.bytes_up += len(body)
        self._wait(summary.name, job, report)
        return summary

    def remove(self, name: str) -> None:
        """Delete a style."""
        self._service.remove_style(check_name(name, what="style"))

    def list(self) -> list[StyleInfo]:
        """List the styles that are ready, by name."""
        return self._service.list_styles()

    def _wait(self, name: str, job: str, report: Progress) -> None:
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


def _batches(
    photos: Sequence[ImageInput], low: Sequence[ImageInput], summary: Trained, report: Progress
) -> Iterator[Batch]:
    """Measure the photos, counting them in `summary`, and yield them as batches fill."""
    total = len(photos) + len(low)
    good: list[Example] = []
    poor: list[Example] = []
    for index, example in enumerate(in_order(_measure, enumerate([*photos, *low], 1), threads=cores())):
        if isinstance(example, str):
            summary.unreadable.append(example)
        elif index >= len(photos):
            poor.append(example)
            summary.low += 1
        elif example.paper.is_gray:
            summary.gray += 1
        else:
            good.append(example)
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
    dropped = {"gray": summary.gray, "unreadable": len(summary.unreadable)}
    counts = " and ".join(f"{count} {kind}" for kind, count in dropped.items() if count)
    require_enough(summary.photos, note=counts and f", besides {counts}")


def _measure(numbered: tuple[int, ImageInput]) -> Example | str:
    """Return a photo's signatures, or why it has none."""
    number, photo = numbered
    try:
        return Example.measure(open_image(photo).preview(CORE_SIDE))
    except (ImageError, TooLargeError) as error:
        return f"{photo if isinstance(photo, str | Path) else f'photo {number}'}: {error}"

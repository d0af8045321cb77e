"""The places in a photo that a person should check, as the reports and the page list them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from rehue.restore.found import Candidate, FoundObject
from rehue.result import Result
from rehue_shared.arrays import Bytes
from rehue_shared.images import Source

_CUTOUT_FROM = 1600  # pixels along the photo's longer side: a card on a page stays legible


@dataclass(frozen=True)
class Doubt:
    """One place: the object named there, if any, and the other candidates."""

    named: Candidate | None
    candidates: Sequence[Candidate]
    picture: Path | None = None
    """That part of the photo, once it has been written for a review page."""

    @property
    def choices(self) -> list[Candidate]:
        """The references in question, the named one first."""
        return [*([self.named] if self.named else []), *self.candidates]


def doubts_of(result: Result) -> list[Doubt]:
    """List the doubtful places of a result, in reading order."""
    places = candidates_by_place(result)
    named = {found.number: as_candidate(found) for found in result.objects if found.doubtful or found.number in places}
    return [Doubt(named.get(place), places.get(place, [])) for place in sorted({*places, *named})]


def candidates_by_place(result: Result) -> dict[int, list[Candidate]]:
    """Group a result's candidates, in the order of the places and then best first."""
    places: dict[int, list[Candidate]] = {}
    for candidate in sorted(result.candidates, key=lambda candidate: candidate.place):
        places.setdefault(candidate.place, []).append(candidate)
    return places


def as_candidate(found: FoundObject) -> Candidate:
    """Return an object as one of the choices for its place."""
    return Candidate(found.reference, found.confidence, found.outline, found.match.sha256, found.number)


def cutout(source: Source, corners: ArrayLike) -> Bytes:
    """Return the part of a photo around some (x, y), in fractions of its width and height."""
    pixels = source.preview(_CUTOUT_FROM).pixels
    points = (np.reshape(corners, (-1, 2)).clip(0, 1) * (np.array(pixels.shape[1::-1]) - 1)).astype(int)
    (left, top), (right, bottom) = points.min(axis=0), points.max(axis=0) + 1
    return pixels[top:bottom, left:right]

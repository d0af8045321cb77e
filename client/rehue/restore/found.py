"""What a search reports: the known objects in a photo, and the references that it could not decide on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import chain
from math import isfinite
from typing import TYPE_CHECKING, Any, Literal

from rehue_shared.errors import UsageError

if TYPE_CHECKING:
    from rehue.restore.verify.match import Match
    from rehue_shared.arrays import Floats

Shape = Literal["flat", "solid", "scene"]
Outline = tuple[tuple[float, float], ...]
"""Four corners in fractions of the photo's width and height, clockwise from the object's top left."""

SURE = 0.8  # the confidence below which a person should look


def outline_of(corners: "Floats") -> Outline:
    """Round (4, 2) corners for a report."""
    return tuple((round(float(x), 4), round(float(y), 4)) for x, y in corners)


@dataclass(frozen=True)
class FoundObject:
    """One of a result's `objects`."""

    match: "Match" = field(repr=False)
    glare: float
    """The share of the object that is blown out."""
    shape: Shape = "flat"
    number: int = 1
    """Its place in reading order, from 1. Places that have only candidates count too."""
    catalog: Callable[[], Mapping[str, Mapping[str, str]]] = field(default=dict, repr=False, compare=False)
    """Fetches the fields of all the photo's objects, by reference."""

    @property
    def reference(self) -> str:
        """The name of its reference."""
        return self.match.reference

    @property
    def confidence(self) -> float:
        """0..1: how sure it is that the photo shows this reference."""
        return round(float(self.match.confidence), 2)

    @property
    def doubtful(self) -> bool:
        """Whether a person should check the name."""
        return self.confidence < SURE

    @property
    def outline(self) -> Outline:
        """Where it lies in the photo."""
        return outline_of(self.match.outline)

    @property
    def fields(self) -> dict[str, str]:
        """The reference's columns in the catalog. The first use may ask the server."""
        return dict(self.catalog().get(self.reference, {}))

    def report(self) -> dict[str, Any]:
        """Return the object and its evidence as JSON data."""
        return {
            "reference": self.reference,
            "sha256": self.match.sha256,
            "confidence": self.confidence,
            "shape": self.shape,
            "number": self.number,
            "fields": self.fields,
            "inliers": int(self.match.inliers),
            "coverage": round(float(self.match.coverage), 3),
            "outline": [list(corner) for corner in self.outline],
            "glare": round(float(self.glare), 4),
        }


@dataclass(frozen=True)
class Candidate:
    """A reference that was considered for a place in the photo, and not accepted."""

    reference: str
    confidence: float
    outline: Outline
    sha256: str = ""
    """Empty for a twin of which only a patch was fetched."""
    place: int = 1
    """Its place in reading order, which is the `number` of any object that was found there."""

    def report(self) -> dict[str, Any]:
        """Return the candidate as JSON data."""
        return vars(self) | {"outline": [list(corner) for corner in self.outline]}


@dataclass(frozen=True)
class Confirmation:
    """A person's word that the photo shows a reference of the library, which overrules any doubt."""

    reference: str | None
    """None says that the place shows nothing of the library."""
    outline: Outline | None = None
    """Roughly where, such as a candidate's outline. None is anywhere in the photo."""

    def __post_init__(self) -> None:
        corners = self.outline
        if corners is not None and ([*map(len, corners)] != [2] * 4 or not all(map(isfinite, chain(*corners)))):
            raise UsageError(f"An outline is four corners (x, y), in fractions of the photo, not {corners}.")

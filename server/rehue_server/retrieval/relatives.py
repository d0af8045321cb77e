"""References that were printed from one template, and what sets one apart from the others.

Nothing here is stored. It is worked out from the references that a request turns up, so it is right for the library as
it stands.
"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from rehue_server.retrieval.entry import read_features
from rehue_server.retrieval.findings import distinct_files
from rehue_server.retrieval.originals import Originals
from rehue_server.retrieval.postings import Candidate, Index
from rehue_server.retrieval.verification import in_fractions, squared_distances, verify
from rehue_server.retrieval.voting import Effort, shortlist
from rehue_shared.arrays import Floats, Mask
from rehue_shared.comparison import SWATCH_NOISE, compare
from rehue_shared.geometry import SQUARE, head_on, in_view, is_plausible, project
from rehue_shared.records import record
from rehue_shared.swatch import Swatch
from rehue_shared.wire.match import DISTINCTIVE_SIDE

SHARED = 0.15  # the share of its detail that a reference must have in common with a relative
TWIN = 0.62  # with this much in common, one's photo may pass the pixel check for the other
NEAR_TWIN = 0.8  # with this much, what is left is too little for a swatch to show
PRODUCT_LINE = 0.2  # and with this much, if the photo shows only one face of a product
MAX_FAMILY = 2000  # at some 5 ms each. One that is past this is not compared, and so not named
_EFFORT = Effort(probes=4, beam=4, longlist=MAX_FAMILY)  # a relative's features fall on nearly the same words
_ASKING = 200  # of a reference's features
_MISSES = 6  # unrelated references in a row, after which no relative is expected
_FEWEST = 8  # inliers between two references
_ALIGNED = 0.03  # scans of one template lie this close to each other, and then are best taken as they are


@record
class Relation:
    """How another reference compares with one."""

    homography: Floats
    """3×3, from fractions of the one to fractions of the other."""
    shared: float
    """The share of the one's detail that the other has too."""
    own: Mask
    """The cells of the one's swatch with the rest of its detail."""

    @property
    def is_twin(self) -> bool:
        """Whether only a closer look than a swatch's can tell the two apart."""
        return self.shared >= TWIN


def relate(one: Candidate, other: Candidate, originals: Originals) -> Relation:
    """Lay another reference over one, and compare their swatches."""

    def derive() -> Relation:
        swatches = originals.swatch(one), originals.swatch(other)
        unrelated = Relation(np.eye(3), 0.0, swatches[0].opaque)
        tried = (_compared(*swatches, homography) for homography in _placements(one, other))
        return max(tried, key=lambda relation: relation.shared, default=unrelated)

    return originals.keep(("relation", one.sha256, other.sha256), derive)


def family(reference: Candidate, index: Index, shared: float) -> Iterator[tuple[Candidate, Relation]]:
    """Search the library with a reference's own features, and yield the others that share so much of its detail."""
    features = read_features(reference.features)
    rows = np.arange(min(len(features.colors), _ASKING))
    ids, scores = shortlist(features.keypoints[rows], features.coefficients[rows], index, _EFFORT)
    misses = 0
    for other in distinct_files(ids[scores > 0].tolist(), index, batch=_MISSES):
        if other.sha256 != reference.sha256:
            relation = relate(reference, other, index.originals)
            misses = 0 if relation.shared >= shared else misses + 1
            if misses == _MISSES:
                return
            if not misses:
                yield other, relation


def twin_likeness(relations: Sequence[Relation], least: float = TWIN) -> float:
    """Return the share of a reference's detail that its nearest relative has too, or 0 if that is under `least`."""
    return max((relation.shared for relation in relations if relation.shared >= least), default=0.0)


def distinctive_part(relations: Sequence[Relation]) -> Mask | None:
    """Map the detail that most of a reference's relatives lack, near twins aside. None if it has no such relatives."""
    owns = [relation.own for relation in relations if SHARED <= relation.shared < NEAR_TWIN]
    if not owns:
        return None
    own = (np.mean(owns, axis=0) > 0.5).astype(np.float32)
    return cv2.resize(own, (DISTINCTIVE_SIDE, DISTINCTIVE_SIDE), interpolation=cv2.INTER_AREA) > 0.5


def _placements(one: Candidate, other: Candidate) -> list[Floats]:
    ours, theirs = read_features(one.features), read_features(other.features)
    verified = verify(theirs.keypoints, ours.keypoints, squared_distances(theirs.coefficients, ours.coefficients))
    as_they_are: list[Floats] = [np.eye(3)] if abs(np.log(ours.aspect / theirs.aspect)) < _ALIGNED else []
    if verified is None or verified.inliers < _FEWEST:
        return as_they_are
    homography = in_fractions(verified.homography, ours.aspect, theirs.aspect)
    if not is_plausible(homography):
        return as_they_are
    if as_they_are and np.abs(project(homography, SQUARE) - SQUARE).max() < _ALIGNED / 6:
        return as_they_are
    return [*as_they_are, homography]


def _compared(one: Swatch, other: Swatch, homography: Floats) -> Relation:
    placement = np.linalg.inv(other.to_reference) @ homography @ one.to_reference
    rows, columns = one.opaque.shape
    shown = one.opaque & in_view(other.opaque, placement, columns, rows)
    seen = head_on(other.pixels, placement, columns, rows)
    comparison = compare(seen, one.pixels, shown, noise=SWATCH_NOISE)
    lacking = one.opaque & ~shown
    shared = comparison.agreeing.sum() / max(comparison.detailed.sum() + lacking.sum(), 1)
    return Relation(homography, float(shared), (comparison.detailed & ~comparison.agreeing) | lacking)

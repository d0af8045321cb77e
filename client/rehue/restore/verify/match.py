"""An offer of the server's, held against the photo's own pixels."""

from dataclasses import dataclass

import cv2
import numpy as np

from rehue.restore.verify.alignment import align
from rehue_shared.arrays import Bytes, Floats, Mask
from rehue_shared.geometry import SQUARE, is_plausible, project
from rehue_shared.images import Preview
from rehue_shared.swatch import Box, Swatch, decode_swatch
from rehue_shared.wire.match import PATCH, Offer

# Each bound lies between what a shared banner or title reaches and what heavy glare leaves of a true match.
AGREEMENT_ALONE = 0.55  # the pixels suffice, however few features matched
AGREEMENT_AND_COVERAGE = 0.65  # else this is needed with half the coverage added: two banners cover much
LEAST_AGREEMENT = 0.35  # of which the pixels must bring this much
FEW_INLIERS = 10  # chance can arrange this many, so their coverage proves nothing
SMALLEST = 0.002  # the share of the photo under which an object has too few pixels to be checked
CUT_OFF = 0.3  # agreement is scaled by this power of the share in view, as a small part agrees by chance more easily
VISIBLE = 0.2  # with less of the object in the photo, what is missing counts against it: a banner may be all there is


@dataclass(frozen=True)
class Match:
    """A known object in the photo, with the evidence for it."""

    reference: str
    sha256: str
    inliers: int
    """How many distinct keypoints of the photo lie where the reference has one like them."""
    coverage: float
    """0..1: the share of the reference's detailed area that lies near an inlier."""
    agreement: float | None
    """0..1: the share of the swatch's detail that the photo shows too. None where no swatch was needed."""
    homography: Floats
    """3×3, from fractions of the reference to fractions of the photo."""
    aspect: float
    """The reference's width over its height."""
    box: Box
    """Where the object lies in its reference, without white bars."""
    points: Floats
    """(n, 2) inliers in the photo."""
    swatch: Swatch | None
    colors: Bytes | None
    """(n, 3) the reference's mean colors around `points`, for scenes and the paper's models."""
    patch: float = PATCH
    """The side of the squares that `colors` are the means of, as a fraction of the reference's longer side."""
    confidence: float = 1.0
    """0..1: how sure it is that the photo shows this reference."""
    is_scene: bool = False
    """Whether photo and reference are two views of a place. Then `colors` are given, and `homography` is only rough."""
    disagreeing: Mask | None = None
    """(rows, columns) the swatch's cells where the photo shows other detail, such as another edition's title."""
    has_fields: bool = False
    """Whether the library has catalog fields for the reference."""

    @property
    def is_convincing(self) -> bool:
        """Whether the evidence is enough to change the photo."""
        if self.agreement is None or self.agreement >= AGREEMENT_ALONE:
            return True
        needed = max(LEAST_AGREEMENT, AGREEMENT_AND_COVERAGE - self.coverage / 2)
        return self.inliers > FEW_INLIERS and self.agreement >= needed

    @property
    def outline(self) -> Floats:
        """The (4, 2) corners of the object in the photo, clockwise from its top left."""
        left, top, right, bottom = self.box
        return project(self.homography, SQUARE * (right - left, bottom - top) + (left, top))


def examine(offer: Offer, preview: Preview) -> Match:
    """Refine an offer's placement on its swatch, and measure how well the pixels agree."""
    corners = offer.corners.astype(np.float32)
    homography = cv2.getPerspectiveTransform(SQUARE.astype(np.float32), corners)
    swatch, agreement = decode_swatch(offer.swatch) if offer.swatch else None, None
    if cv2.contourArea(corners) < SMALLEST or not is_plausible(homography):
        agreement = 0.0
    elif swatch:
        alignment = align(preview, swatch, homography)
        homography = alignment.homography
        agreement = alignment.agreement * alignment.visible ** (CUT_OFF if alignment.visible >= VISIBLE else 1)
    return Match(
        reference=offer.name,
        sha256=offer.sha256,
        inliers=offer.inliers,
        coverage=offer.coverage,
        agreement=agreement,
        homography=homography,
        aspect=offer.aspect,
        box=offer.box,
        points=offer.points,
        swatch=swatch,
        colors=offer.colors,
    )

"""An offer of the server's, held against the photo's own pixels."""

from dataclasses import replace

import cv2
import numpy as np

from rehue.restore.verify.alignment import Alignment, align
from rehue.restore.verify.identity import Identity, identify, silhouette
from rehue.restore.verify.photo import Photo, grown
from rehue_shared.arrays import Bytes, Floats, Mask
from rehue_shared.geometry import SQUARE, cells_of_object, homography_to, in_view, is_plausible, project
from rehue_shared.images import Preview
from rehue_shared.records import record
from rehue_shared.swatch import Box, Swatch, box_matrix
from rehue_shared.wire.match import Offer

# Each bound lies between what a shared banner or title reaches and what heavy glare leaves of a true match.
AGREEMENT_ALONE = 0.55  # the pixels suffice, however few features matched
SEEN_ALONE = 0.85  # and so does this share of the edges, which a faint painting has in place of contrast
AGREEMENT_AND_COVERAGE = 0.65  # else this is needed with half the coverage added: two banners cover much
LEAST_AGREEMENT = 0.35  # of which the pixels must bring this much
FEW_INLIERS = 10  # chance can arrange this many, so their coverage proves nothing
# And these between what another object of one template reaches and what a thumb or a reflection costs the right one.
CONTRADICTION = 0.24  # the most that may differ for each part that agrees
MOST_CONTRADICTION = 0.16  # and in all
LEAST_SEEN = 0.42  # of the edges, or else under glare: a frame alone has less
DISTINCTIVE, FACE_DISTINCTIVE = 0.5, 0.3  # the least that must be seen of what the library finds distinctive
FACE_INLIERS, FACE_SEEN, FACE_CONTRADICTION, FACE_RECOLORED = 10, 0.48, 0.4, 0.03  # a hand covers much of a face
BEYOND_TWIN = 0.15  # this much more must be seen than a twin shares, or a closer look is taken
ONE_PLANE = 0.8  # with this share seen, a product is shown just as in its reference
SMALLEST = 0.002  # the share of the photo under which an object has too few pixels to be checked
CUT_OFF = 0.3  # agreement is scaled by this power of the share in view, as a small part agrees by chance more easily
VISIBLE = 0.2  # with less of the object in the photo, what is missing counts against it: a banner may be all there is
ACCEPTED = 0.5  # every accepted match has at least this confidence, and every other less
_PIXELS_PER_CELL = 6  # of the photo, for a swatch's cell


@record
class Match:
    """A reference laid over the photo, with the evidence for it."""

    reference: str
    sha256: str
    inliers: int
    """How many distinct keypoints of the photo lie where the reference has one like them."""
    coverage: float
    """0..1: the share of the reference's detailed area that lies near an inlier."""
    agreement: float
    """0..1: the share of the swatch's local contrast that the photo shows too."""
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
    confidence: float = 1.0
    """0..1: how sure it is that the photo shows this reference."""
    is_scene: bool = False
    """Whether photo and reference are two views of a place. Then `colors` are given, and `homography` is only rough."""
    identity: Identity | None = None
    """None for a scene, and where no camera could see the reference so."""
    has_fields: bool = False
    """Whether the library has catalog fields for the reference."""
    has_relatives: bool = False
    """Whether the library has other references of its template."""
    twin_likeness: float = 0.0
    """The share of the reference's detail that its nearest twin in the library has too, or 0 if it has none."""

    @property
    def may_be_a_twin(self) -> bool:
        """Whether a photo of one of the reference's twins would have agreed about as well."""
        return bool(self.twin_likeness and self.identity and self.identity.seen < self.twin_likeness + BEYOND_TWIN)

    @property
    def is_convincing(self) -> bool:
        """Whether the evidence is enough to change the photo, twins aside."""
        return self.confidence >= ACCEPTED

    @property
    def is_product(self) -> bool:
        """Whether the reference stands on a backdrop, and the photo does not show all of it as one plane."""
        return bool(
            self.identity and self.identity.is_product and (self.identity.is_solid or self.identity.seen < ONE_PLANE)
        )

    @property
    def placement(self) -> Floats:
        """3×3, from fractions of the object to fractions of the photo."""
        return np.asarray(self.homography @ box_matrix(self.box))

    @property
    def outline(self) -> Floats:
        """The (4, 2) corners of the object in the photo, clockwise from its top left."""
        return project(self.placement, SQUARE)


def examine(offer: Offer, swatch: Swatch, photo: Photo) -> Match:
    """Refine an offer's placement on its swatch, and judge it by the pixels. Its places are in the whole photo."""
    match = Match(
        reference=offer.name,
        sha256=offer.sha256,
        inliers=offer.inliers,
        coverage=offer.coverage,
        agreement=0.0,
        homography=homography_to(offer.corners),
        aspect=offer.aspect,
        box=offer.box,
        points=offer.points,
        swatch=swatch,
        colors=offer.colors,
        confidence=0.0,
        has_fields=offer.has_fields,
        has_relatives=offer.distinctive is not None,
        twin_likeness=offer.twin_likeness,
    )
    if cv2.contourArea(offer.corners.astype(np.float32)) < SMALLEST or not is_plausible(match.placement):
        return match
    window = photo.window(grown(match.outline, 1.3), 1.3**2 * _PIXELS_PER_CELL * swatch.opaque.size)
    placed = window.from_photo @ match.homography
    alignment, identity = _judge(window.preview, swatch, silhouette(swatch), placed, offer.distinctive)
    if identity.is_solid and identity.seen > FACE_SEEN / 2:  # the other faces have pulled this one out of place
        again = _judge(window.preview, swatch, identity.face, alignment.homography, offer.distinctive)
        alignment, identity = max((alignment, identity), again, key=lambda judged: judged[1].agreeing.sum())
    match = replace(
        match,
        homography=window.to_photo @ alignment.homography,
        agreement=alignment.agreement * alignment.visible ** (CUT_OFF if alignment.visible >= VISIBLE else 1),
        identity=identity,
    )
    return replace(match, confidence=_confidence(match, identity, alignment.visible))


def _judge(
    preview: Preview, swatch: Swatch, part: Mask, homography: Floats, distinctive: Mask | None
) -> tuple[Alignment, Identity]:
    """Align on a part of the swatch, and compare all of it."""
    alignment = align(preview, replace(swatch, opaque=part) if part.any() else swatch, homography)
    placement = alignment.homography @ swatch.to_reference
    rows, columns = swatch.opaque.shape
    shown = swatch.opaque & in_view(preview.opaque, placement, columns, rows)
    return alignment, identify(cells_of_object(preview.pixels, placement, columns, rows), swatch, shown, distinctive)


def _confidence(match: Match, identity: Identity, visible: float) -> float:
    """Grade a match. The benchmark publishes how often each band of confidence is right."""
    if not _passes(match, identity, visible):
        return ACCEPTED * 0.9 * identity.seen * min(1, 0.3 + identity.distinctive) * min(1, 2 * match.agreement)
    if match.is_product:  # a hand and the other faces differ on any solid, and another flavor differs little more
        return float(np.interp(identity.seen - identity.contradiction, (0.3, 0.65, 0.85), (0.55, 0.79, 0.97)))
    seen = np.interp(
        min(identity.seen + identity.glare, identity.distinctive + 0.1), (0.3, 0.68, 0.8, 1), (0.6, 0.79, 0.93, 0.99)
    )
    # A region that differs may be another edition's title.
    return float(max(ACCEPTED, seen * np.interp(identity.largest, (0.03, 0.06, 0.2), (1, 0.79, 0.6))))


def _passes(match: Match, identity: Identity, visible: float) -> bool:
    if identity.distinctive < (FACE_DISTINCTIVE if match.is_product else DISTINCTIVE):
        return False
    if match.is_product:
        agrees = match.inliers >= FACE_INLIERS and identity.seen >= FACE_SEEN and visible >= 0.5
        if agrees and identity.contradiction < FACE_CONTRADICTION * identity.seen:
            return identity.recolored < FACE_RECOLORED
    needed = max(LEAST_AGREEMENT, AGREEMENT_AND_COVERAGE - match.coverage / 2)
    agrees = match.agreement >= AGREEMENT_ALONE or (match.inliers > FEW_INLIERS and match.agreement >= needed)
    agrees |= identity.seen >= SEEN_ALONE and visible >= 0.5
    agrees &= identity.seen + identity.glare >= LEAST_SEEN
    return agrees and identity.contradiction < min(CONTRADICTION * identity.seen, MOST_CONTRADICTION)

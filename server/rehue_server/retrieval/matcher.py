"""Answering a match request: shortlist, verify, and offer the best reference or say why there is none."""

from dataclasses import dataclass

import numpy as np

from rehue_server.retrieval.entry import StoredFeatures, read_features
from rehue_server.retrieval.keypoints import Keypoints, extent
from rehue_server.retrieval.postings import Candidate, Index
from rehue_server.retrieval.verification import Verified, project, squared_distances, verify
from rehue_server.retrieval.voting import shortlist
from rehue_shared.arrays import Floats
from rehue_shared.errors import EmptyLibraryError
from rehue_shared.swatch import swatch_box
from rehue_shared.wire.match import TAG_DIGITS, MatchReply, MatchRequest, Offer, Outcome

SHORTLIST = 6
CONTENDER = 0.4
MIN_INLIERS = 7
SURE_COVERAGE = 0.3
MIN_COVERAGE = 0.15
BEYOND_DOUBT = 0.75
RIVAL = 0.7
MAX_OFFERS = 3
COLOR_POINTS = 150
EVIDENCE_POINTS = 24


@dataclass(frozen=True)
class _Finding:
    candidate: Candidate
    stored: StoredFeatures
    verified: Verified
    corners: Floats


def answer_match(body: bytes, index: Index) -> bytes:
    """Answer the bytes of a request with those of a reply."""
    if index.size == 0:
        raise EmptyLibraryError("The library is empty. Add references with: rehue refs add PATH")
    request = MatchRequest.from_bytes(body, index.vocabulary.codec)
    return _decide(_find(request, index), request).to_bytes()


def _find(request: MatchRequest, index: Index) -> list[_Finding]:
    """Verify the references with the most votes. Return those with any geometry, most inliers first."""
    if len(request.points) < MIN_INLIERS:
        return []
    photo = Keypoints.of(request.points, request.sizes, request.angles, request.aspect)
    references, votes = shortlist(photo, request.coefficients, index)
    findings = []
    references = references[:SHORTLIST][votes[:SHORTLIST] >= CONTENDER * votes[:1].sum()]
    for candidate in index.candidates(references.tolist()):
        if candidate.sha256[:TAG_DIGITS] in request.rejected:
            continue
        stored = read_features(candidate.features)
        verified = verify(photo, stored.keypoints, squared_distances(request.coefficients, stored.coefficients))
        if verified and (corners := _corners(verified, stored.aspect, request.aspect)) is not None:
            findings.append(_Finding(candidate, stored, verified, corners))
    return sorted(findings, key=lambda finding: -finding.verified.inliers)


def _corners(verified: Verified, reference_aspect: float, photo_aspect: float) -> Floats | None:
    """Return the reference's corners in fractions of the photo, unless no camera could see it so."""
    width, height = extent(reference_aspect)
    places, depths = project(verified.homography, np.array([0, width, width + 1j * height, 1j * height]))
    if depths.min() <= 0 or np.linalg.det(verified.homography) <= 0:
        return None
    return np.asarray(np.column_stack([places.real, places.imag]) / extent(photo_aspect))


def _decide(findings: list[_Finding], request: MatchRequest) -> MatchReply:
    if not findings:
        return MatchReply(Outcome.NOTHING)
    least = MIN_COVERAGE if request.last else SURE_COVERAGE
    good = [each for each in findings if each.verified.inliers >= MIN_INLIERS and each.verified.coverage >= least]
    best = (good or findings)[0].verified
    if not good:
        outcome = Outcome.PARTIAL if best.inliers >= MIN_INLIERS else Outcome.NOTHING
        return MatchReply(outcome, best.inliers, best.coverage)
    rivals = [each for each in good if each.verified.inliers >= RIVAL * best.inliers][:MAX_OFFERS]
    doubtful = len(rivals) > 1 or best.coverage < BEYOND_DOUBT
    offers = tuple(_offer(each, request, with_swatch=doubtful or not request.colors) for each in rivals)
    return MatchReply(Outcome.FOUND, best.inliers, best.coverage, offers)


def _offer(finding: _Finding, request: MatchRequest, *, with_swatch: bool) -> Offer:
    candidate, verified = finding.candidate, finding.verified
    count = min(verified.inliers, COLOR_POINTS if request.colors else EVIDENCE_POINTS)
    spread = np.arange(count) * verified.inliers // count  # inliers are sorted by place
    return Offer(
        name=candidate.name,
        sha256=candidate.sha256,
        aspect=finding.stored.aspect,
        box=swatch_box(candidate.swatch),
        corners=finding.corners,
        inliers=verified.inliers,
        coverage=verified.coverage,
        points=request.points[verified.in_photo[spread]],
        colors=finding.stored.colors[verified.in_reference[spread]] if request.colors else None,
        swatch=candidate.swatch if with_swatch else b"",
    )

"""Answering a match request: shortlist, verify, and offer the best references or say why there is none."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rehue_server.retrieval.entry import StoredFeatures, read_features
from rehue_server.retrieval.keypoints import Keypoints, extent
from rehue_server.retrieval.postings import Candidate, Index
from rehue_server.retrieval.verification import Verified, project, squared_distances, verify
from rehue_server.retrieval.voting import Effort, shortlist
from rehue_shared.arrays import Floats
from rehue_shared.errors import EmptyLibraryError
from rehue_shared.swatch import swatch_box
from rehue_shared.wire.match import MAX_OFFERS, TAG_DIGITS, MatchReply, MatchRequest, Offer, Outcome


@dataclass(frozen=True)
class Policy:
    """How a request is searched and what is worth offering. An offer that the client turns down wastes a swatch."""

    effort: Effort
    misses: int
    """Verifying goes down the shortlist until this many references have failed."""
    contender: float
    """The share of the best score that earns a verification."""
    inliers: int
    coverage: float

    def admits(self, verified: Verified) -> bool:
        """Whether a reference is worth offering."""
        return verified.inliers >= self.inliers and verified.coverage >= self.coverage


QUICK = Policy(Effort(probes=8, beam=6, longlist=100), misses=2, contender=0.35, inliers=8, coverage=0.25)
THOROUGH = Policy(Effort(probes=16, beam=10, longlist=400), misses=12, contender=0.2, inliers=5, coverage=0.25)
RIVAL = 0.7  # a reference with this share of the best one's inliers, in the same place, may be the closer edition
EDITION_FEATURES = 100  # fewer seldom fall on the small part in which editions differ
APART = 0.5  # coverage that a further object needs in a thorough search, where stray lettering often has less
BEYOND_DOUBT = 0.8  # coverage that no shared banner or title reaches, so the paper's models need no swatch
BEYOND_CHANCE = 24  # inliers that it takes, too
COLOR_POINTS = 160  # keeps a reply to the paper's models under 1,000 bytes
EVIDENCE_POINTS = 24  # enough to draw, and to tell which of two overlapping objects is on top
SHORTLIST = 32  # the most references verified: only a library of many editions has so many that pass


@dataclass(frozen=True)
class _Finding:
    candidate: Candidate
    stored: StoredFeatures
    verified: Verified
    corners: Floats


def answer_match(body: bytes, index: Index) -> bytes:
    """Answer the bytes of a request with those of a reply."""
    request = MatchRequest.from_bytes(body, index.vocabulary.codec)
    if index.size == 0:
        raise EmptyLibraryError("The library is empty. Add references with: rehue refs add PATH")
    policy = THOROUGH if request.thorough else QUICK
    return _decide(_find(request, index, policy), request, policy).to_bytes()


def _find(request: MatchRequest, index: Index, policy: Policy) -> list[_Finding]:
    """Verify the shortlist. Return the references that have any place in the photo, most inliers first."""
    if len(request.points) < policy.inliers:
        return []
    photo = Keypoints.of(request.points, request.sizes, request.angles, request.aspect)
    findings, misses = [], 0
    for candidate in _contenders(photo, request, index, policy):
        stored = read_features(candidate.features)
        verified = verify(photo, stored.keypoints, squared_distances(request.coefficients, stored.coefficients))
        if verified and (corners := _corners(verified, stored.aspect, request.aspect)) is not None:
            findings.append(_Finding(candidate, stored, verified, corners))
        misses += not (verified and policy.admits(verified))
        if misses == policy.misses:
            break
    return sorted(findings, key=lambda finding: -finding.verified.inliers)


def _contenders(photo: Keypoints, request: MatchRequest, index: Index, policy: Policy) -> Iterator[Candidate]:
    """Yield the references that scored nearly best, one for each file, without those that the client rejected."""
    references, scores = shortlist(photo, request.coefficients, index, policy.effort)
    best = scores[len(request.rejected) :].max(initial=0)  # the rejected ones are likely to lead
    ids = references[scores >= policy.contender * best][: len(request.rejected) + SHORTLIST].tolist()
    seen = set()
    for start in range(0, len(ids), policy.misses):
        for candidate in index.candidates(ids[start : start + policy.misses]):
            if candidate.sha256 not in seen and candidate.sha256[:TAG_DIGITS] not in request.rejected:
                seen.add(candidate.sha256)
                yield candidate


def _corners(verified: Verified, reference_aspect: float, photo_aspect: float) -> Floats | None:
    """Return the reference's corners in fractions of the photo, unless no camera could see it so."""
    width, height = extent(reference_aspect)
    places, depths = project(verified.homography, np.array([0, width, width + 1j * height, 1j * height]))
    if depths.min() <= 0 or np.linalg.det(verified.homography) <= 0:
        return None
    return np.asarray(np.column_stack([places.real, places.imag]) / extent(photo_aspect))


def _decide(findings: list[_Finding], request: MatchRequest, policy: Policy) -> MatchReply:
    if not findings:
        return MatchReply(Outcome.NOTHING)
    good = [f for f in findings if policy.admits(f.verified)]
    best = (good or findings)[0].verified
    if not good:
        outcome = Outcome.PARTIAL if best.inliers >= QUICK.inliers else Outcome.NOTHING
        return MatchReply(outcome, best.inliers, best.coverage)
    contested = any(_shares_place(f.verified, best) and f.verified.inliers >= RIVAL * best.inliers for f in good[1:])
    if contested and not request.thorough and len(request.points) < EDITION_FEATURES:
        return MatchReply(Outcome.EDITIONS, best.inliers, best.coverage)

    def follows(other: Verified) -> bool:
        """Whether a weaker reference may be an object of its own, a closer edition, or the whole behind a banner."""
        if not _shares_place(other, best):
            return other.inliers >= QUICK.inliers and (other.coverage >= APART or not request.thorough)
        return other.inliers >= RIVAL * best.inliers or (request.thorough and other.coverage > best.coverage)

    offered = [good[0], *(f for f in good[1:] if follows(f.verified))][:MAX_OFFERS]
    offers = tuple(_offer(finding, request, contested=contested) for finding in offered)
    return MatchReply(Outcome.FOUND, best.inliers, best.coverage, offers)


def _shares_place(one: Verified, other: Verified) -> bool:
    """Whether both explain the same features of the photo. Two objects, even overlapping, share none."""
    return len(set(one.in_photo.tolist()) & set(other.in_photo.tolist())) > one.inliers / 4


def _offer(finding: _Finding, request: MatchRequest, *, contested: bool) -> Offer:
    candidate, verified = finding.candidate, finding.verified
    doubtful = contested or verified.coverage < BEYOND_DOUBT or verified.inliers < BEYOND_CHANCE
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
        swatch=candidate.swatch if doubtful or not request.colors else b"",
    )

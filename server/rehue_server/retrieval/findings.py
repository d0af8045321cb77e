"""From a request's features to the references that have a place in its photo."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from rehue_server.retrieval.entry import REFERENCE_FEATURES, StoredFeatures, read_features
from rehue_server.retrieval.keypoints import Keypoints
from rehue_server.retrieval.postings import Candidate, Index
from rehue_server.retrieval.verification import Verified, in_fractions, squared_distances, verify
from rehue_server.retrieval.voting import Effort, shortlist
from rehue_shared.arrays import Floats, Integers
from rehue_shared.geometry import is_plausible
from rehue_shared.records import record
from rehue_shared.wire.match import MatchRequest
from rehue_shared.wire.reader import tag_of


@record
class Policy:
    """How a request is searched and what is worth offering. An offer that the client turns down wastes a swatch."""

    effort: Effort
    misses: int
    """Verifying goes down the shortlist until this many references have failed."""
    most: int
    """Or until this many were verified, as in a library of one template."""
    contender: float
    """The share of the best score that earns a verification."""
    inliers: int
    coverage: float


QUICK = Policy(Effort(probes=7, beam=5, longlist=50), misses=2, most=6, contender=0.35, inliers=8, coverage=0.25)
THOROUGH = Policy(Effort(probes=16, beam=10, longlist=300), misses=10, most=12, contender=0.2, inliers=5, coverage=0.25)
DENSE = 4  # references that one request may check again on dense features, at some 50 ms each if new
PROMISING = 7  # inliers that earn this, which chance seldom reaches
AMPLE = 60  # inliers that need no more


@record
class Finding:
    """A reference of the shortlist, held against the photo's features."""

    candidate: Candidate
    features: StoredFeatures
    distances: Floats
    verified: Verified | None
    """None also where no camera could see the reference so."""
    homography: Floats
    """3×3, from fractions of the reference to fractions of the photo. Zeros if not verified."""

    @property
    def inliers(self) -> int:
        """The number of distinct places that match."""
        return self.verified.inliers if self.verified else 0

    @property
    def coverage(self) -> float:
        """The share of the reference's detailed area that lies near an inlier."""
        return self.verified.coverage if self.verified else 0.0

    @property
    def in_photo(self) -> Integers:
        """The inliers among the photo's features."""
        return self.verified.in_photo if self.verified else np.empty(0, int)

    def satisfies(self, policy: Policy) -> bool:
        """Whether the reference is worth offering."""
        return self.inliers >= policy.inliers and self.coverage >= policy.coverage

    def shares_place(self, other: "Finding") -> bool:
        """Whether both explain the same features of the photo. Two objects, even overlapping, share none."""
        common = set(self.in_photo.tolist()) & set(other.in_photo.tolist())
        return len(common) > min(self.inliers, other.inliers) / 4


def find(request: MatchRequest, photo: Keypoints, index: Index, policy: Policy) -> list[Finding]:
    """Verify the shortlist, and return it with the most inliers first. Rejected references stay, as relatives."""
    if len(request.points) < policy.inliers:
        return []
    findings, misses = [], 0
    references, scores = shortlist(photo, request.coefficients, index, policy.effort)
    best = scores[len(request.rejected) :].max(initial=0)  # the rejected ones are likely to lead
    ids = references[(scores > 0) & (scores >= policy.contender * best)][: len(request.rejected) + 2 * policy.most]
    for candidate in distinct_files(ids.tolist(), index, batch=policy.misses):
        findings.append(examine(candidate, read_features(candidate.features), request, photo))
        misses += not findings[-1].satisfies(policy)
        if misses == policy.misses or len(findings) == len(request.rejected) + policy.most:
            break
    if request.dense:
        for place in _worth_a_closer_look(findings, request.rejected):
            findings[place] = examine_densely(findings[place], request, photo, index)
    return sorted(findings, key=lambda finding: -finding.inliers)


def distinct_files(ids: list[int], index: Index, *, batch: int) -> Iterator[Candidate]:
    """Fetch references as they are needed, and yield only the first of each file."""
    seen = set()
    for start in range(0, len(ids), batch):
        for candidate in index.candidates(ids[start : start + batch]):
            if candidate.sha256 not in seen:
                seen.add(candidate.sha256)
                yield candidate


def examine(candidate: Candidate, features: StoredFeatures, request: MatchRequest, photo: Keypoints) -> Finding:
    """Look for a reference's features in the photo."""
    distances = squared_distances(request.coefficients, features.coefficients)
    unplaced = Finding(candidate, features, distances, None, np.zeros((3, 3)))
    if not distances.size or not (verified := verify(photo, features.keypoints, distances)):
        return unplaced
    homography = in_fractions(verified.homography, features.aspect, request.aspect)
    return replace(unplaced, verified=verified, homography=homography) if is_plausible(homography) else unplaced


def examine_densely(finding: Finding, request: MatchRequest, photo: Keypoints, index: Index) -> Finding:
    """Look again with features from the reference's file, and keep the better result."""
    features = index.originals.features(finding.candidate, index.vocabulary.codec)
    return max(examine(finding.candidate, features, request, photo), finding, key=lambda each: each.inliers)


def _worth_a_closer_look(findings: list[Finding], rejected: Collection[str]) -> list[int]:
    """Pick those that promise something, and the tiny pictures, whose entries lack what a photo shows of them."""
    places = [
        place
        for place, finding in enumerate(findings)
        if tag_of(finding.candidate.sha256) not in rejected
        and finding.inliers < AMPLE
        and (finding.inliers >= PROMISING or len(finding.features.colors) < REFERENCE_FEATURES * 3 // 4)
    ]
    return sorted(places, key=lambda place: -findings[place].inliers)[:DENSE]

"""Answering a match request: offer the references that the photo seems to show, or say why there is none."""

from dataclasses import replace
from itertools import islice

import numpy as np

from rehue_server.retrieval.entry import read_features
from rehue_server.retrieval.epipolar import Pairs, verify_epipolar
from rehue_server.retrieval.findings import QUICK, THOROUGH, Finding, examine, examine_densely, find
from rehue_server.retrieval.keypoints import Keypoints, extent
from rehue_server.retrieval.postings import Candidate, Index, Subset
from rehue_server.retrieval.relatives import PRODUCT_LINE, Relation, distinctive_part, family, relate, twin_likeness
from rehue_server.retrieval.twins import compare_twins
from rehue_shared.arrays import Integers
from rehue_shared.errors import EmptyLibraryError, NotFoundError, TooFewFeaturesError
from rehue_shared.geometry import SQUARE, project
from rehue_shared.names import check_name
from rehue_shared.swatch import swatch_box
from rehue_shared.wire.match import MAX_OFFERS, MAX_RELATIVES, MatchReply, MatchRequest, Offer, Outcome
from rehue_shared.wire.reader import tag_of
from rehue_shared.wire.twins import TwinsRequest, is_twins

RELATIVE = 0.25  # a reference with this share of another's inliers, in the same place, may share its template
RELATIVES = 4  # the most that one offer is compared with
RIVAL = 0.7  # and with this share it may be the right one
RIVAL_FEATURES = 64  # a first request, of fewer, is seldom wrong and is not worth a rival's swatch
APART = 0.5  # coverage that a further object needs in a thorough search, where stray lettering often has less
SAME_SWATCH = 0.93  # a relative that shares this much is not worth its swatch: only a request for twins can tell
COLOR_POINTS = 160  # for the paper's models
SCENE_POINTS = 64
EVIDENCE_POINTS = 16  # enough to draw, and to tell which of two overlapping objects is on top


def answer_match(body: bytes, index: Index) -> bytes:
    """Answer the bytes of a match request, or of a request for twins, with those of a reply."""
    if is_twins(body):
        asked = TwinsRequest.from_bytes(body)
        return compare_twins(asked, _named(asked.reference, index), _within(asked.within, index)).to_bytes()
    request = MatchRequest.from_bytes(body, index.vocabulary.codec)
    if index.size == 0:
        raise EmptyLibraryError("The library is empty. Add references with: rehue refs add PATH")
    photo = Keypoints.of(request.points, request.sizes, request.angles, request.aspect)
    reply = (_place if request.named else _search)(request, photo, _within(request.within, index))
    return reply.to_bytes(request.version)


def _named(name: str, index: Index) -> Candidate:
    candidate = index.named(check_name(name, what="reference"))
    if candidate is None:
        raise NotFoundError(f"The library has no reference named {name!r}. `rehue refs list` shows the names.")
    if not candidate.features:
        raise TooFewFeaturesError(f"{name!r} has too few features to be matched. Replace it with a sharper picture.")
    return candidate


def _within(folder: str, index: Index) -> Index:
    if not folder:
        return index
    members = index.members(check_name(folder, what="folder"))
    if not len(members):
        raise NotFoundError(f"The library has no folder {folder!r}. `rehue refs list` shows the names.")
    return Subset(index, members)


def _place(request: MatchRequest, photo: Keypoints, index: Index) -> MatchReply:
    """Offer the reference that the request names and, if it asks, the likeliest of its relatives."""

    def placed(candidate: Candidate) -> Finding:
        finding = examine(candidate, read_features(candidate.features), request, photo)
        return examine_densely(finding, request, photo, index) if request.dense else finding

    named = placed(_named(request.named, index))
    keypoints = named.features.keypoints
    pairs = verify_epipolar(photo, keypoints, named.distances, named.verified) if request.scene else None
    offers = [_offer(named, pairs, request)]
    if request.relatives:
        line = list(islice(family(named.candidate, index, PRODUCT_LINE), 2 * MAX_RELATIVES))
        others = (placed(other) for other, relation in line if relation.shared < SAME_SWATCH)
        rivals = [other for other in others if other.inliers > RELATIVE * named.inliers]
        offers = []
        for finding in [named, *sorted(rivals, key=lambda rival: -rival.inliers)][:MAX_RELATIVES]:
            kin = [each for each in [named.candidate, *(other for other, _ in line)] if each is not finding.candidate]
            relations = [relate(finding.candidate, each, index.originals) for each in kin]
            likeness, distinctive = twin_likeness(relations, SAME_SWATCH), distinctive_part(relations)
            offers.append(replace(_offer(finding, None, request), twin_likeness=likeness, distinctive=distinctive))
    return MatchReply(Outcome.FOUND, named.inliers, named.coverage, tuple(offers))


def _search(request: MatchRequest, photo: Keypoints, index: Index) -> MatchReply:
    policy = THOROUGH if request.thorough else QUICK
    findings = find(request, photo, index, policy)
    wanted = [finding for finding in findings if tag_of(finding.candidate.sha256) not in request.rejected]
    good = [finding for finding in wanted if finding.satisfies(policy)]
    if not wanted:
        return MatchReply(Outcome.NOTHING)
    best = (good or wanted)[0]
    if not good:
        outcome = Outcome.PARTIAL if best.inliers >= QUICK.inliers else Outcome.NOTHING
        return MatchReply(outcome, best.inliers, best.coverage)
    offers = []
    for finding in _worth_offering(good, request, index):
        relations = _relations(finding, findings, index)
        offer = _offer(finding, None, request)
        offers.append(replace(offer, twin_likeness=twin_likeness(relations), distinctive=distinctive_part(relations)))
    return MatchReply(Outcome.FOUND, best.inliers, best.coverage, tuple(offers))


def _worth_offering(good: list[Finding], request: MatchRequest, index: Index) -> list[Finding]:
    """Add to the best finding those that may be an object of their own, the right one of a template, or the whole
    behind a banner. One offer stands for all its twins.
    """
    best, *others = good
    offered = [best]
    for other in others:
        if not other.shares_place(best):
            follows = other.inliers >= QUICK.inliers and (other.coverage >= APART or not request.thorough)
        else:
            is_rival = other.inliers >= RIVAL * best.inliers and len(request.points) >= RIVAL_FEATURES
            follows = is_rival or (request.thorough and other.coverage > best.coverage)
        beside = (earlier for earlier in offered if earlier.shares_place(other))
        if follows and not any(relate(one.candidate, other.candidate, index.originals).is_twin for one in beside):
            offered.append(other)
        if len(offered) == MAX_OFFERS:
            break
    return offered


def _relations(finding: Finding, findings: list[Finding], index: Index) -> list[Relation]:
    """Compare a reference with those that explain the same features of the photo."""
    others = [
        other
        for other in findings
        if other is not finding and other.inliers >= RELATIVE * finding.inliers and other.shares_place(finding)
    ]
    return [relate(finding.candidate, other.candidate, index.originals) for other in others[:RELATIVES]]


def _offer(finding: Finding, pairs: Pairs | None, request: MatchRequest) -> Offer:
    candidate, features, evidence = finding.candidate, finding.features, pairs or finding.verified
    ours, theirs = (evidence.in_photo, evidence.in_reference) if evidence else (finding.in_photo, finding.in_photo)
    chosen = _evenly(len(ours), COLOR_POINTS if request.colors else SCENE_POINTS if pairs else EVIDENCE_POINTS)
    partners = features.keypoints.places[theirs[chosen]]
    return Offer(
        name=candidate.name,
        sha256=candidate.sha256,
        aspect=features.aspect,
        box=swatch_box(candidate.swatch),
        corners=project(finding.homography, SQUARE) if finding.verified else np.zeros((4, 2)),
        inliers=finding.inliers,
        coverage=finding.coverage,
        points=request.points[ours[chosen]],
        colors=features.colors[theirs[chosen]] if request.colors or pairs else None,
        swatch=b"" if tag_of(candidate.sha256) in request.held else candidate.swatch,
        has_fields=candidate.has_fields,
        reference_points=np.column_stack([partners.real, partners.imag]) / extent(features.aspect) if pairs else None,
    )


def _evenly(count: int, most: int) -> Integers:
    """Pick among inliers, which are sorted by place."""
    return np.arange(min(count, most)) * count // max(min(count, most), 1)

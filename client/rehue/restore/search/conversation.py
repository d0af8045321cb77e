"""The conversation with the server about one photo: its main object, any others, and a person's last word."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from rehue.restore.found import SURE, Confirmation
from rehue.restore.search.exchange import Exchange, Question
from rehue.restore.search.pursuit import Attempt, Findings, View
from rehue.restore.search.selection import (
    CATALOG,
    CENTER,
    COARSE,
    COARSE_EQUALIZED,
    FINE,
    TINY_EQUALIZED,
    busiest_place,
    rank,
)
from rehue.restore.search.sweep import is_crowded, sweep
from rehue.restore.verify.match import LEAST_AGREEMENT, Match, examine
from rehue.restore.verify.outlines import area_in_photo, contest_a_place, main_first, same_place
from rehue.restore.verify.photo import Photo, grown
from rehue.restore.verify.scenes import may_be_scene
from rehue_shared.arrays import Floats
from rehue_shared.choices import Model
from rehue_shared.codec import Codec
from rehue_shared.geometry import SQUARE, homography_to, project
from rehue_shared.images import Preview, Source
from rehue_shared.limits import MAX_OBJECTS
from rehue_shared.records import record
from rehue_shared.swatch import box_matrix
from rehue_shared.wire.match import Outcome

FULL_SET = Attempt({FINE: 300, COARSE_EQUALIZED: 140, TINY_EQUALIZED: 50}, Question(thorough=True, dense=True))
"""The paper's models begin with this, for the colors at many points."""
ATTEMPTS = (Attempt({COARSE: 44}), Attempt({FINE: 128}), FULL_SET)
AS_IN_A_CATALOG = Attempt({CATALOG: 150}, Question(thorough=True, dense=True))
"""Of the photo's middle, as coarse as a tiny catalog picture, whose entry has none of the finer features."""
CLOSE_UP = Attempt({COARSE_EQUALIZED: 110}, Question(thorough=True))
"""Of its very middle, for objects too small for all the above."""
MIDDLE, VERY_MIDDLE = 0.7, 0.45  # of the photo's sides
LARGE = 1400  # pixels along a photo's longer side, from which such small objects can be made out

# Each of these trades bytes on photos of one object against finding the others in photos of several.
OFF_CENTER = 0.22  # how far from the photo's center a lone object seldom lies, in its shorter side
FAR_OFF_CENTER = 0.33  # and how far hardly ever, so that even the full set is worth sending
BUSY = 0.5  # what lies beside a centered object is worth a request with this share of the photo's best contrast
BUSY_IN_COMPANY = 0.1  # the same beside several, where a pale one must not be passed over
CANDIDATES = 3  # references that failed, listed for one place
_HANDFUL = 6  # fewer objects may be unlike in size and detail, which a sweep does not expect
_FEW_FEATURES = 10
_PLACING = 6  # inliers that place a reference which a person has named
_LIKE = 0.3  # of its detail: with less seen, and few inliers, the person has slipped


@record
class Search:
    """What a photo was found to show."""

    matches: list[Match]
    """The main object, which covers most of the photo, comes first."""
    doubts: list[Match]
    """What was considered and not accepted, where no sure match stands; best first."""
    reason: str
    """Why there is no match, or empty."""
    preview: Preview
    """A copy of the photo that shows these objects well enough to fit them."""


def find_objects(
    preview: Preview,
    *,
    ask: Callable[[bytes], bytes],
    codec: Codec,
    model: Model,
    within: str = "",
    confirmed: Sequence[Confirmation] = (),
    source: Source | None = None,
) -> Search:
    """Find the known objects in a photo. `ask` sends a request to the server and returns its reply.

    Small objects and small differences are read from larger copies of `source`.
    """
    exchange = Exchange(ask, codec, colors=model in (Model.LINEAR, Model.PIECEWISE), within=within)
    photo = Photo(preview, source)
    findings, whole = Findings(photo, exchange), View(photo.whole, exchange)
    _find_first(findings, whole)
    while len(findings.matches) < MAX_OBJECTS and not is_crowded(findings) and _find_another(findings, whole):
        pass
    if is_crowded(findings):
        sweep(findings)
        while len(findings.matches) < _HANDFUL and _find_another(findings, whole):
            pass
    for confirmation in confirmed:
        _confirm(findings, whole, confirmation)
    matches, doubts = main_first(findings.matches)[:MAX_OBJECTS], _doubts(findings)
    reason = "" if matches else _reason(findings, whole)
    return Search(matches, doubts, reason, photo.largest if len(matches) > 1 else preview)


def _find_first(findings: Findings, whole: View) -> None:
    attempts = (FULL_SET,) if findings.exchange.colors else ATTEMPTS
    if findings.pursue(whole, attempts, CENTER, scenes=True):
        return
    if any(match.agreement >= LEAST_AGREEMENT for match in findings.failures):  # the object was seen, and is unknown
        return
    last = [(MIDDLE, AS_IN_A_CATALOG), (VERY_MIDDLE, CLOSE_UP)]
    for share, attempt in last[: 2 if findings.photo.side >= LARGE else 1]:
        middle = findings.photo.window(grown(SQUARE, share), COARSE.pixels)
        if findings.pursue(View(middle, findings.exchange), (attempt,), CENTER):
            return


def _find_another(findings: Findings, whole: View) -> bool:
    """Ask about what lies beside the objects that are known, as hard as it promises to be another."""
    known = [*findings.matches, *findings.undecided]
    if not known or known[0].is_scene:
        return False
    size = np.array(whole.window.preview.pixels.shape[1::-1])
    offset = np.mean([match.outline for match in known], axis=(0, 1)) - CENTER
    distance = (np.abs(offset) * size / size.min()).max()
    if distance > OFF_CENTER:
        # People center what they shoot. So the main object is yet to be found, or one that balances these.
        return findings.pursue(whole, ATTEMPTS[: 3 if distance > FAR_OFF_CENTER else 2], CENTER - 0.75 * offset)
    focus, contrast = busiest_place(whole.features(COARSE, known))
    most = busiest_place(whole.features(COARSE))[1]
    if len(findings.matches) > 1:
        return contrast > BUSY_IN_COMPANY * most and findings.pursue(whole, ATTEMPTS[:2], focus)
    return contrast > BUSY * most and findings.pursue(whole, ATTEMPTS[:1], focus)


def _confirm(findings: Findings, whole: View, confirmation: Confirmation) -> None:
    """Put the reference that a person has named in the place of whatever was found there."""
    if confirmation == Confirmation(None):
        findings.matches, findings.failures, findings.undecided = [], [], []
    outline = None if confirmation.outline is None else np.array(confirmation.outline)
    match = _placed(findings, whole, confirmation.reference, outline) if confirmation.reference else None
    places = [each for each in (outline, match.outline if match else None) if each is not None]
    for listed in (findings.matches, findings.failures, findings.undecided):
        listed[:] = [
            other
            for other in listed
            if not any(same_place(other.outline, place) for place in places)
            and not (match and (match.is_scene or other.is_scene))
        ]
    if match:
        findings.matches.append(replace(match, confidence=1.0))


def _placed(findings: Findings, whole: View, name: str, outline: Floats | None) -> Match | None:
    """Lay a named reference over the photo: where its features say, or else on the outline. The pixels refine it."""
    photo, exchange = findings.photo, findings.exchange
    view = whole if outline is None else View(photo.window(grown(outline, 1.15), COARSE.pixels), exchange)
    sent = rank(view.features(FINE), CENTER)[:300]
    tried = []

    def is_there(match: Match) -> bool:
        return outline is None or same_place(match.outline, outline)

    for offer, swatch in exchange.offers(sent, view.window, Question(dense=True, named=name)):
        if offer.inliers >= _PLACING:
            tried.append(examine(offer, swatch, photo))
        if outline is not None and (not exchange.colors or offer.inliers >= _PLACING):
            corners = project(homography_to(outline) @ np.linalg.inv(box_matrix(offer.box)), SQUARE)
            tried.append(examine(replace(offer, corners=corners), swatch, photo))
    match = max(
        (each for each in tried if each.identity and is_there(each)), key=lambda each: each.agreement, default=None
    )
    if match and not match.is_convincing and may_be_scene(match, photo):
        scene = findings.as_scene(whole, match)
        if scene and (outline is None or area_in_photo(outline) > area_in_photo(scene.outline) / 2) and is_there(scene):
            return scene
    is_like = match and match.identity and (match.identity.seen >= _LIKE or match.inliers >= 3 * _PLACING)
    return match if is_like else None


def _doubts(findings: Findings) -> list[Match]:
    """List the undecided, and for each place the few that failed but were laid over something like them."""
    sure = [match for match in findings.matches if match.confidence >= SURE]
    doubts = list(findings.undecided)
    for match in sorted(findings.failures, key=lambda match: -match.confidence):
        if match.agreement < LEAST_AGREEMENT or any(contest_a_place(match, other) for other in sure):
            continue
        there = [other.reference for other in [*doubts, *findings.matches] if contest_a_place(match, other)]
        if len(there) < CANDIDATES and match.reference not in there:
            doubts.append(match)
    return sorted(doubts, key=lambda match: -match.confidence)


def _reason(findings: Findings, whole: View) -> str:
    """Say why nothing was found, by the closest that the search came."""
    if findings.undecided:
        return (
            f"No match: the photo is like {findings.undecided[0].reference} and its near twins, but shows none of them "
            "for certain. Take it again closer and sharper where they differ, or add this edition's reference."
        )
    if findings.failures:
        closest = max(findings.failures, key=lambda match: match.agreement)
        if closest.agreement >= LEAST_AGREEMENT:
            return (
                f"No match: the photo shares a layout with {closest.reference}, but a large part of that picture is "
                "different or hidden. Add this object's reference, or take it again whole and without glare."
            )
        return (
            f"No match: the photo shares features with {closest.reference}, but only {closest.agreement:.0%} of "
            "that picture is there. If it is this object, take it again whole and without glare."
        )
    if partial := [reply for reply in findings.exchange.replies if reply.outcome is Outcome.PARTIAL]:
        return (
            f"No match: the photo shares only {max(reply.coverage for reply in partial):.0%} of a reference, "
            "such as a banner, logo or title. Add this object's reference, or take all of it."
        )
    if max(map(len, whole.extracted.values())) < _FEW_FEATURES:
        return "No match: the photo has too few features. Take it again sharper, closer or in more light."
    return "No match: no reference has these features. Add this object's reference, or take it closer and head-on."

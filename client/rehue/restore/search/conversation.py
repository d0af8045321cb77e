"""The conversation with the server about one photo: few features first, and more only while unsure."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rehue.restore.search.selection import (
    COARSE,
    COARSE_EQUALIZED,
    FINE,
    FINE_EQUALIZED,
    TINY_EQUALIZED,
    ExtractionOptions,
    busiest_place,
    extract,
    rank,
    request_of,
)
from rehue.restore.verify.editions import closeness
from rehue.restore.verify.match import Match, examine
from rehue.restore.verify.outlines import area_in_photo, main_first, same_place, within
from rehue_shared.arrays import Floats
from rehue_shared.choices import Model
from rehue_shared.codec import Codec
from rehue_shared.features import Features
from rehue_shared.images import Preview
from rehue_shared.limits import MAX_OBJECTS
from rehue_shared.wire.match import MAX_OFFERS, MAX_REJECTED, TAG_DIGITS, MatchReply, Outcome

PREVIEW_SIDE = 640


@dataclass(frozen=True)
class Attempt:
    """One request: so many of each look's best features, at about ten bytes each."""

    counts: Mapping[ExtractionOptions, int]
    thorough: bool = False


FULL_SET = Attempt({FINE: 300, COARSE_EQUALIZED: 140}, thorough=True)
"""The one request of the paper's models."""
ATTEMPTS = (
    Attempt({COARSE: 44}),
    Attempt({FINE: 128}),
    FULL_SET,
    Attempt({FINE_EQUALIZED: 160, TINY_EQUALIZED: 80}, thorough=True),
)

BYTES = 12_000  # both ways: the search for one object ends rather than pass this
BYTES_PER_OBJECT = 2_000  # added for each object after the first
HOPELESS = 0.25  # agreement that a better placement would not mend, so the reference is named as rejected at once
# Each of these trades bytes on photos of one object against finding the others in photos of several.
OFF_CENTER = 0.22  # how far from the photo's center a lone object seldom lies, in its shorter side
FAR_OFF_CENTER = 0.33  # and how far hardly ever, so that even the full set is worth sending
BUSY = 0.5  # what lies beside a centered object is worth a request with this share of the photo's best contrast
BUSY_IN_COMPANY = 0.1  # the same beside a small object or several, where a pale one must not be passed over
SMALL = 0.15  # an object that covers less of the photo is likely to have company
_REPLY_BYTES = MAX_OFFERS * 1_000
_MARGIN = 1.12  # features this close to an outline belong to the object's case or frame
_FEWEST = 5  # features that any match needs
_CENTER = np.array([0.5, 0.5])


@dataclass(frozen=True)
class Search:
    """What a photo was found to show."""

    matches: list[Match]
    """The main object, which covers most of the photo, comes first."""
    reason: str
    """Why there is no match, or empty."""


def find_objects(preview: Preview, *, ask: Callable[[bytes], bytes], codec: Codec, model: Model) -> Search:
    """Find the known objects in a photo. `ask` sends a request to the server and returns its reply."""
    talk = _Conversation(preview, ask, codec, colors=model in (Model.LINEAR, Model.PIECEWISE))
    if talk.colors:
        talk.attempt(FULL_SET, _CENTER)
    elif talk.pursue(ATTEMPTS, _CENTER):
        while len(talk.matches) < MAX_OBJECTS and _find_another(talk):
            pass
    return Search(main_first(talk.matches)[:MAX_OBJECTS], "" if talk.matches else talk.reason())


class _Conversation:
    """What has been asked, found and turned down so far."""

    def __init__(self, preview: Preview, ask: Callable[[bytes], bytes], codec: Codec, *, colors: bool) -> None:
        self._preview, self._ask, self._codec, self.colors = preview, ask, codec, colors
        self.size = np.array(preview.pixels.shape[1::-1])
        self.matches: list[Match] = []
        self._failures: list[Match] = []
        self._replies: list[MatchReply] = []
        self._features: dict[ExtractionOptions, Features] = {}
        self._spent = 0

    def features(self, look: ExtractionOptions) -> Features:
        """Return all the features of a look."""
        if look not in self._features:
            self._features[look] = extract(self._preview, self._codec.kind, look)
        return self._features[look]

    def unexplained(self, look: ExtractionOptions) -> Features:
        """Return those that lie on no object found so far."""
        features = self.features(look)
        for match in self.matches:
            features = features[~within(match.outline, features.points, grown=_MARGIN)]
        return features

    def pursue(self, attempts: Sequence[Attempt], focus: Floats) -> bool:
        """Make one attempt after another until a new object is found, and tell whether one was."""
        return any(self.attempt(attempt, focus) for attempt in attempts)

    def attempt(self, attempt: Attempt, focus: Floats) -> bool:
        """Make one request, if the bytes allow, and tell whether it found a new object."""
        sent = Features.join(rank(self.unexplained(look), focus)[:count] for look, count in attempt.counts.items())
        plain = request_of(sent, self._preview, self._codec)
        request = replace(plain, colors=self.colors, thorough=attempt.thorough, rejected=self._rejected())
        body = request.to_bytes(self._codec)
        allowed = BYTES + BYTES_PER_OBJECT * len(self.matches[1:]) - _REPLY_BYTES
        # The first request always goes: an empty library or a refused token must not read as "no match".
        if self._replies and (len(sent) < _FEWEST or self._spent + len(body) > allowed):
            return False
        answer = self._ask(body)
        self._spent += len(body) + len(answer)
        self._replies.append(MatchReply.from_bytes(answer))
        offered = (examine(offer, self._preview) for offer in self._replies[-1].offers)
        return self._accept(list(map(self._best_placed, offered)))

    def reason(self) -> str:
        """Say why nothing was found, by the closest that the search came."""
        if self._failures:
            closest = max(self._failures, key=lambda match: match.agreement or 0)
            return (
                f"No match: the photo shares features with {closest.reference}, but only {closest.agreement:.0%} of "
                "that picture is there. If it is this object, take it again whole and without glare."
            )
        if partial := [reply for reply in self._replies if reply.outcome is Outcome.PARTIAL]:
            return (
                f"No match: the photo shares only {max(reply.coverage for reply in partial):.0%} of a reference, "
                "such as a banner, logo or title. Add this object's reference, or take all of it."
            )
        if max(map(len, self._features.values())) < 2 * _FEWEST:
            return "No match: the photo has too few features. Take it again sharper, closer or in more light."
        return "No match: no reference has these features. Add this object's reference, or take it closer and head-on."

    def _best_placed(self, match: Match) -> Match:
        """Keep an earlier placement of the same object if the pixels agree better: more inliers can mislead."""
        for earlier in self._failures:
            better = earlier.sha256 == match.sha256 and (earlier.agreement or 0) > (match.agreement or 0)
            if better and within(earlier.outline, match.points).mean() > 0.5:
                match = replace(match, homography=earlier.homography, agreement=earlier.agreement)
        return match

    def _accept(self, offered: list[Match]) -> bool:
        """Keep what passes the pixel check: of several editions in one place, the closest."""
        self._failures += [match for match in offered if not match.is_convincing]
        passed = [match for match in offered if match.is_convincing]
        if len(passed) > 1:
            passed.sort(key=lambda match: closeness(match, self._preview), reverse=True)
        known = len(self.matches)
        for match in passed:
            if not any(same_place(match.outline, other.outline) for other in self.matches):
                self.matches.append(match)
        return len(self.matches) > known

    def _rejected(self) -> tuple[str, ...]:
        """Name the references that failed badly or twice. A near miss may pass once more inliers place it better."""
        strikes: Counter[str] = Counter()
        for match in self._failures:
            strikes[match.sha256[:TAG_DIGITS]] += 2 if (match.agreement or 0) < HOPELESS else 1
        return tuple(tag for tag, count in strikes.items() if count >= 2)[-MAX_REJECTED:]


def _find_another(talk: _Conversation) -> bool:
    """Ask about what lies beside the known objects, as hard as it promises to be another."""
    offset = np.mean([match.outline for match in talk.matches], axis=(0, 1)) - _CENTER
    distance = (np.abs(offset) * talk.size / talk.size.min()).max()
    if distance > OFF_CENTER:
        # People center what they shoot. So the main object is yet to be found, or one that balances these.
        return talk.pursue(ATTEMPTS[: 3 if distance > FAR_OFF_CENTER else 2], _CENTER - 0.75 * offset)
    focus, contrast = busiest_place(talk.unexplained(COARSE))
    most = busiest_place(talk.features(COARSE))[1]
    if len(talk.matches) > 1 or area_in_photo(talk.matches[0].outline) < SMALL:
        return contrast > BUSY_IN_COMPANY * most and talk.pursue(ATTEMPTS[:2], focus)
    return contrast > BUSY * most and talk.pursue(ATTEMPTS[:1], focus)

"""The search for one object: few features first, and more only while unsure."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import field, replace

from rehue.restore.search.exchange import Exchange, Question
from rehue.restore.search.selection import CENTER, FINE, ExtractionOptions, extract, rank
from rehue.restore.search.twins import tell_twins_apart
from rehue.restore.verify.match import ACCEPTED, Match, examine
from rehue.restore.verify.outlines import contest_a_place, same_place, within
from rehue.restore.verify.photo import Photo, Window
from rehue.restore.verify.scenes import examine_scene, may_be_scene
from rehue_shared.arrays import Floats
from rehue_shared.features import Features
from rehue_shared.geometry import SQUARE, project
from rehue_shared.records import record
from rehue_shared.swatch import Swatch
from rehue_shared.wire.match import Offer

BYTES = 12_000  # both ways: no further attempt at one object begins once it has cost this much
HOPELESS = 0.25  # agreement that a better placement would not mend, so the reference is named as rejected at once
WELL_PLACED = 0.55  # and agreement from which it is not the placement that failed
CLEAR_LEAD = 0.08  # in the share of detail seen, of one reference over another that passes in its place
PRODUCT_FEATURES = 180  # from within its outline, to place each of its relatives
PRODUCT_INLIERS = 18  # of those, on the reference's dense features
FAMILIAR = 0.35  # with this share seen, a product that has failed may have a relative that would pass
PLAINLY_SEEN = 0.55  # and with this, a flat object may have a twin that would
MORE_INLIERS = 1.2  # a product that is not plainly seen must lead its line by far, or by this factor in inliers
SCENE_FEATURES = 380  # fewer find too few pairs across a wide change of viewpoint
SCENE_HINT = 10  # inliers from which a reference that failed as an object is tried as a scene
SCENES = 2  # references that are tried so
WELL_SEEN = 0.9  # with this share seen, no other placement would be better
PLANAR = 0.75  # with this share seen through one homography, a reference is no scene, whatever its twins
COPY = 0.55  # the confidence in one of several references with the same picture
LISTED_TWINS = 8
_MARGIN = 1.12  # features this close to an outline belong to the object's case or frame
_FEWEST = 5  # features that any match needs


@record
class Attempt:
    """One request: so many of each extraction's best features, at about ten bytes each."""

    counts: Mapping[ExtractionOptions, int]
    question: Question = field(default_factory=Question)


class View:
    """A window of the photo, and its features once they are needed."""

    def __init__(self, window: Window, exchange: Exchange) -> None:
        self.window, self._kind = window, exchange.codec.kind
        self.extracted: dict[ExtractionOptions, Features] = {}

    def features(self, options: ExtractionOptions, beside: Sequence[Match] = ()) -> Features:
        """Return the features that lie on none of some objects, in fractions of the window."""
        if options not in self.extracted:
            self.extracted[options] = extract(self.window.preview, self._kind, options)
        features = self.extracted[options]
        for match in beside:
            features = features[~within(project(self.window.from_photo, match.outline), features.points, grown=_MARGIN)]
        return features


class Findings:
    """What has been found and turned down in a photo so far."""

    def __init__(self, photo: Photo, exchange: Exchange) -> None:
        self.photo, self.exchange = photo, exchange
        self.matches: list[Match] = []
        self.failures: list[Match] = []
        self.undecided: list[Match] = []
        """Twins and rivals that the photo cannot tell apart. Their place is not asked about again."""
        self._compared: list[Match] = []
        self._tried_as_scenes: set[str] = set()

    def pursue(self, view: View, attempts: Sequence[Attempt], focus: Floats, *, scenes: bool = False) -> bool:
        """Make one attempt after another until a place is settled, and tell whether one was."""
        start, first, settled = self.exchange.spent, len(self.failures), len(self.matches) + len(self.undecided)
        for attempt in attempts:
            beside = [*self.matches, *self.undecided]
            sent = Features.join(rank(view.features(each, beside), focus)[:n] for each, n in attempt.counts.items())
            # The first request always goes: an empty library or a refused token must not read as "no match".
            if self.exchange.replies and (len(sent) < _FEWEST or self.exchange.spent - start > BYTES):
                continue
            failed = self.failures[first:]
            rejected = _rejected(failed)
            held = [match.sha256 for match in failed if match.sha256 not in rejected]
            offers = self.exchange.offers(sent, view.window, attempt.question, rejected=rejected, held=held)
            offered = [self._examine(*offer, failed) for offer in offers]
            if attempt is attempts[0] and len(attempts) > 1:
                self.failures += [_turned_down(match) for match in offered if _is_premature(match)]
                offered = [match for match in offered if not _is_premature(match)]
            self._settle(offered, view, sent)
            if scenes and not self.matches:
                self._try_scene(view, [*self.failures[first:], *self.undecided[:1]])
            if len(self.matches) + len(self.undecided) > settled:
                return True
        return False

    def as_scene(self, view: View, match: Match) -> Match | None:
        """Match the whole photo with one reference as two views of a place."""
        sent = rank(view.features(FINE), None)[:SCENE_FEATURES]
        question = Question(dense=True, scene=True, named=match.reference)
        offers = self.exchange.offers(sent, view.window, question, held=[match.sha256])
        return examine_scene(match, offers[0][0], self.photo) if offers else None

    def _examine(self, offer: Offer, swatch: Swatch, failed: Sequence[Match]) -> Match:
        """Judge an offer, also on an earlier placement of it if the pixels agreed better: more inliers can mislead."""
        match = examine(offer, swatch, self.photo)
        for earlier in failed:
            better = earlier.sha256 == match.sha256 and earlier.agreement > match.agreement + 0.03
            if better and not match.is_convincing and within(earlier.outline, match.points).mean() > 0.5:
                return examine(_placed(offer, earlier), swatch, self.photo)
        return match

    def _settle(self, offered: list[Match], view: View, sent: Features) -> None:
        """Give each new place to the reference that the photo shows, or else leave it undecided."""
        for match in sorted(offered, key=lambda match: (match.is_convincing, _score(match)), reverse=True):
            if not match.is_convincing:
                self.failures.append(match)
            if any(contest_a_place(match, other) for other in [*self.matches, *self.undecided]):
                continue
            rivals = _rivals(match, [other for other in offered if other.is_convincing])
            if match.is_product:
                if _seen(match) >= FAMILIAR and self._is_new(match):
                    self._settle_product(match, view)
            elif match.is_convincing and rivals:
                self._leave_undecided([match, *rivals])
            elif match.may_be_a_twin and (match.is_convincing or self._may_have_a_better_twin(match)):
                self._settle_twins(match, view, sent)
            elif match.is_convincing:
                self.matches.append(match)

    def _may_have_a_better_twin(self, match: Match) -> bool:
        return _seen(match) >= PLAINLY_SEEN and not may_be_scene(match, self.photo) and self._is_new(match)

    def _is_new(self, match: Match) -> bool:
        """Whether no reference in this place has been compared with its relatives yet. Now one will be."""
        if any(
            same_place(match.outline, other.outline) and _score(other) > _score(match) - CLEAR_LEAD
            for other in self._compared
        ):
            return False
        self._compared.append(match)
        return True

    def _settle_product(self, match: Match, view: View) -> None:
        """Lay every product of a line over the photo, each on its own features, and take a clear best."""
        features = view.features(FINE)
        outline = project(view.window.from_photo, match.outline)
        sent = rank(features[within(outline, features.points)], None)[:PRODUCT_FEATURES]
        question = Question(dense=True, relatives=True, named=match.reference)
        offers = self.exchange.offers(
            sent, view.window, question, held=[each.sha256 for each in [*self.failures, match]]
        )
        line = [examine(offer, swatch, self.photo) for offer, swatch in offers]
        if line and _score(match) > _score(line[0]):
            line[0] = examine(_placed(offers[0][0], match), offers[0][1], self.photo)
        line = [each for each in line if same_place(each.outline, match.outline)] or [match]
        best = max(line, key=_score)
        rivals = [each for each in _rivals(best, line) if _distinctive(each) > _distinctive(best) / 2]
        leads = all(
            best.inliers > MORE_INLIERS * each.inliers or _score(best) > _score(each) + 2 * CLEAR_LEAD
            for each in line
            if each is not best
        )
        inliers = max(each.inliers for each in (best, match) if each.sha256 == best.sha256)
        is_central = within(best.outline, CENTER[None], grown=2).all() or self.matches
        needed = (
            PRODUCT_INLIERS if is_central else 2 * PRODUCT_INLIERS
        )  # else it may be on the shelf behind the subject
        if not best.is_convincing or inliers < needed or (_seen(best) < PLAINLY_SEEN and not leads):
            self.failures += map(_turned_down, line)
        elif rivals or best.may_be_a_twin:
            self._settle_twins(best, view, sent, rivals)
        else:
            self.matches.append(best)

    def _settle_twins(self, match: Match, view: View, sent: Features, rivals: Sequence[Match] = ()) -> None:
        """Accept the twin that the photo shows. It must pass the pixel check itself, even if `match` has failed it."""
        verdict = tell_twins_apart(self.exchange, self.photo, match)
        examined = {each.reference: each for each in [*rivals, match]}
        unbeaten = [rival for rival in rivals if rival.reference not in verdict.compared]
        if verdict.decided and not unbeaten:
            winner = examined.get(verdict.names[0]) or self._twin(verdict.names[0], match, view, sent)
            if winner and winner.is_convincing:
                copies = [replace(winner, reference=name, sha256="") for name in verdict.names[1:LISTED_TWINS]]
                self.matches.append(replace(winner, confidence=min(winner.confidence, COPY)) if copies else winner)
                self._leave_undecided(copies)
                return
        if match.is_convincing:
            twins = [examined.get(name) or replace(match, reference=name, sha256="") for name in verdict.names]
            self._leave_undecided([*twins[:LISTED_TWINS], *unbeaten])

    def _twin(self, name: str, match: Match, view: View, sent: Features) -> Match | None:
        """Lay a twin over the place of a match."""
        question = Question(named=name)
        for offer, swatch in self.exchange.offers(sent, view.window, question):
            twin = examine(offer, swatch, self.photo)
            if twin.is_convincing and same_place(twin.outline, match.outline):
                return twin
            if offer.inliers >= _FEWEST:
                return examine(_placed(offer, match), swatch, self.photo)
        return None

    def _leave_undecided(self, matches: list[Match]) -> None:
        share = min(0.9 * ACCEPTED, 1 / (len(matches) + 0.5))
        self.undecided += [replace(match, confidence=share * match.confidence) for match in matches]

    def _try_scene(self, view: View, failed: Sequence[Match]) -> None:
        hints = (match for match in failed if match.inliers >= SCENE_HINT and match.sha256 and _seen(match) < PLANAR)
        match = max(hints, key=lambda match: match.inliers, default=None)
        if match is None or match.sha256 in self._tried_as_scenes or len(self._tried_as_scenes) == SCENES:
            return
        if may_be_scene(match, self.photo):
            self._tried_as_scenes.add(match.sha256)
            if scene := self.as_scene(view, match):
                self.matches, self.failures, self.undecided = [scene], [], []


def _seen(match: Match) -> float:
    return match.identity.seen if match.identity else 0.0


def _is_premature(match: Match) -> bool:
    """Whether more features may place a match better, or turn up the printing that the photo shows."""
    if match.is_product:
        return False
    return _seen(match) < WELL_SEEN if match.may_be_a_twin else match.has_relatives and _seen(match) < PLANAR


def _turned_down(match: Match) -> Match:
    return replace(match, confidence=min(match.confidence, 0.9 * ACCEPTED * _seen(match)))


def _distinctive(match: Match) -> float:
    return match.identity.distinctive if match.identity else 0.0


def _score(match: Match) -> float:
    """Rank references for one place."""
    identity = match.identity
    return identity.seen - identity.contradiction / 2 - 3 * identity.recolored if identity else 0.0


def _rivals(match: Match, others: Sequence[Match]) -> list[Match]:
    """Pick the other references that explain a match's place about as well."""
    return [
        other
        for other in others
        if other.sha256 != match.sha256 and _score(other) > _score(match) - CLEAR_LEAD and contest_a_place(match, other)
    ]


def _placed(offer: Offer, match: Match) -> Offer:
    """Move an offer to where a match lies."""
    return replace(offer, corners=project(match.homography, SQUARE))


def _rejected(failed: Sequence[Match]) -> list[str]:
    """List the references that failed clearly or twice. A near miss may pass once more inliers place it better."""
    strikes: Counter[str] = Counter()
    for match in failed:
        lenient = match.is_product
        clearly = not lenient and (
            match.agreement < HOPELESS or (match.agreement > WELL_PLACED and _seen(match) < PLAINLY_SEEN)
        )
        strikes[match.sha256] += 2 if clearly else 0 if lenient else 1
    return [sha256 for sha256, count in strikes.items() if count >= 2]

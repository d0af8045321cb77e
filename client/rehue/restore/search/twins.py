"""Narrowing a reference's near twins down to one, a window at a time."""

from dataclasses import replace

from rehue.restore.search.exchange import Exchange
from rehue.restore.verify.match import Match
from rehue.restore.verify.photo import Photo
from rehue.restore.verify.twins import Reading, read_window
from rehue_shared.arrays import Bytes
from rehue_shared.errors import MessageError
from rehue_shared.records import record
from rehue_shared.wire.twins import TwinsReply, TwinsRequest

WINDOWS = 5  # the most that are read for one object
UNDECIDED = 3  # windows in a row that tell nothing, after which no other is likely to
PAGES = 4  # replies for one window: the second nearly always has the right twin, however many there are


@record
class Verdict:
    """The names of the twins that the photo may show, the likeliest first."""

    names: list[str]
    decided: bool
    """Whether it shows the first. Any others are then copies of its picture."""
    compared: frozenset[str]
    """The names of all that the server knows as twins, and sent."""


def tell_twins_apart(exchange: Exchange, photo: Photo, match: Match) -> Verdict:
    """Find which of a match's twins the photo shows."""
    request, names = TwinsRequest(match.reference), [match.reference]
    compared: frozenset[str] = frozenset()
    for _ in range(WINDOWS):
        reply = exchange.twins(request)
        if reply.twins and not reply.atlas:
            return Verdict(list(reply.twins.values()), decided=True, compared=compared | set(reply.twins.values()))
        if not reply.twins:
            return Verdict(names, decided=not request.skip and not reply.remaining, compared=compared)
        twins, reading = _read(exchange, photo, match, request, reply)
        compared |= set(twins.values())
        tags = [list(twins)[patch] for patch in reading.standing]
        if not reading.fits:
            ranked = sorted(zip(reading.likenesses.tolist(), twins.values(), strict=True), reverse=True)
            names = names if request.skip else [name for _, name in ranked]
            request = replace(request, skip=request.skip + 1)
            if request.skip == UNDECIDED:
                break
            continue
        names = [twins[tag] for tag in tags]
        if len(names) == 1:
            return Verdict(names, decided=True, compared=compared)
        request = replace(request, among=tuple(tags), skip=0)
    return Verdict(names, decided=False, compared=compared)


def _read(
    exchange: Exchange, photo: Photo, match: Match, request: TwinsRequest, reply: TwinsReply
) -> tuple[dict[str, str], Reading]:
    """Read one window, fetching more patches until the likeliest twins have been seen."""
    twins: dict[str, str] = {}
    patches: list[Bytes] = []
    window = reply.window
    for page in range(1, PAGES + 1):
        twins |= reply.twins
        patches += reply.patches()
        if len(patches) != len(twins) or patches[0].shape != patches[-1].shape:
            raise MessageError("The replies for twins do not fit together.")
        reading = read_window(photo, match, window, patches)
        if not reply.remaining or page == PAGES or (page > 1 and reading.fits):
            break
        reply = exchange.twins(replace(request, likenesses=dict(zip(twins, reading.likenesses.tolist(), strict=True))))
        if reply.window != window or not reply.twins:  # the library has changed
            return twins, replace(reading, fits=False)
    return twins, reading

"""What a caller may ask of `restore`, checked before any photo is read."""

from collections.abc import Iterable

from rehue.restore.found import Confirmation
from rehue_shared.choices import Model, Space, Unmatched
from rehue_shared.errors import UsageError
from rehue_shared.names import check_name
from rehue_shared.options import MAX_MARGIN, check_range, check_strength, choose, parse_pad
from rehue_shared.records import record


@record
class RestoreOptions:
    """The options of `Client.restore`, already checked."""

    model: Model
    space: Space
    rectify: bool
    margin: float | None
    each: bool
    pad: float | None
    """The width over the height of the white ground that a crop is centered on."""
    within: str
    """A folder of the library, or empty for all of it."""
    confirmed: tuple[Confirmation, ...]
    colorize: bool
    unmatched: Unmatched
    strength: float


def check_options(
    *,
    has_reference: bool,
    model: Model | str,
    space: Space | str,
    rectify: bool,
    margin: float | None,
    each: bool,
    pad: str | None,
    within: str | None,
    confirmed: Iterable[Confirmation] = (),
    colorize: bool,
    unmatched: Unmatched | str,
    strength: float,
) -> RestoreOptions:
    """Return the options, or raise `UsageError`. `has_reference` tells that a one-off reference is given."""
    check_range("margin", margin or 0, 0, MAX_MARGIN)
    if within and has_reference:
        raise UsageError("Matching within a folder needs the library, which a one-off reference replaces. Drop one.")
    folder = (within or "").strip("/")
    return RestoreOptions(
        model=choose(Model, model),
        space=choose(Space, space),
        rectify=rectify,
        margin=margin,
        each=each,
        pad=None if pad is None else parse_pad(pad),
        within=folder and check_name(folder, what="folder"),
        confirmed=tuple(confirmed),
        colorize=colorize,
        unmatched=choose(Unmatched, unmatched),
        strength=check_strength(strength),
    )

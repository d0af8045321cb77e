"""Restoring one photo, from its preview to its recipe."""

from collections.abc import Callable
from dataclasses import dataclass

from rehue.recipe import Origin, Recipe
from rehue.rendering.likeness import Likeness
from rehue.restore.fit.restoration import fit_restoration
from rehue.restore.found import Confirmation, FoundObject
from rehue.restore.messages import restore_message
from rehue.restore.search.conversation import PREVIEW_SIDE, find_objects
from rehue_shared.choices import Model, Space
from rehue_shared.codec import Codec
from rehue_shared.images import Source


@dataclass(frozen=True, kw_only=True)
class RestoreOptions:
    """The options of `Client.restore`, already checked."""

    model: Model
    space: Space
    rectify: bool
    margin: float
    colorize: bool
    strength: float
    each: bool = False
    pad: float | None = None
    """The width over the height of the white ground that a crop is centered on."""
    within: str = ""
    """A folder of the library, or empty for all of it."""
    confirmed: tuple[Confirmation, ...] = ()


@dataclass(frozen=True)
class Restored:
    """What was found in a photo. Without a match there is no recipe, and the message says why."""

    message: str
    recipe: Recipe | None = None
    objects: tuple[FoundObject, ...] = ()
    """The main object first."""


def restore_photo(source: Source, options: RestoreOptions, *, ask: Callable[[bytes], bytes], codec: Codec) -> Restored:
    """Find the known objects and fit their correction. `ask` sends a match request, and returns the reply."""
    preview = source.preview(PREVIEW_SIDE)
    search = find_objects(preview, ask=ask, codec=codec, model=options.model)
    if not search.matches:
        return Restored(search.reason)
    fitted = fit_restoration(
        preview,
        search.matches,
        model=options.model,
        space=options.space,
        colorize=options.colorize,
        rectify=options.rectify,
        margin=options.margin,
    )
    recipe = Recipe(
        edit="restore",
        method=options.model,
        references=tuple(Origin(name=match.reference, sha256=match.sha256) for match in search.matches),
        strength=options.strength,
        correction=fitted.correction,
        frame=fitted.frame,
        photo=Likeness.of(preview),
    )
    objects = tuple(map(FoundObject, search.matches, fitted.glare))
    return Restored(restore_message(objects), recipe, objects)

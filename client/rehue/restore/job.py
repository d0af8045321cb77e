"""Restoring one photo, from its preview to its recipe."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from rehue.corrections.restoring import RestoreCorrection
from rehue.recipe import Origin, Recipe
from rehue.rendering import Frame
from rehue.rendering.likeness import Likeness
from rehue.restore import PREVIEW_SIDE
from rehue.restore.fit.restoration import fit_restoration
from rehue.restore.found import Candidate, FoundObject, outline_of
from rehue.restore.messages import restore_message
from rehue.restore.options import RestoreOptions
from rehue.restore.search.conversation import find_objects
from rehue.restore.verify.match import Match
from rehue.restore.verify.outlines import contest_a_place, reading_order
from rehue_shared.codec import Codec
from rehue_shared.cores import one_blas_thread
from rehue_shared.images import Source
from rehue_shared.limits import MAX_OBJECTS
from rehue_shared.records import record


@record
class Restored:
    """What was found in a photo. Without a match there is no recipe, and the message says why."""

    message: str
    recipe: Recipe | None = None
    objects: tuple[FoundObject, ...] = ()
    """The main object first."""
    candidates: tuple[Candidate, ...] = ()
    """Best first."""
    crops: tuple["Restored", ...] = ()
    """With `each`: every object by itself, with a framed recipe, in reading order."""
    at_limit: bool = False
    """Whether the search stopped at MAX_OBJECTS."""


@one_blas_thread()
def restore_photo(source: Source, options: RestoreOptions, *, ask: Callable[[bytes], bytes], codec: Codec) -> Restored:
    """Find the known objects and fit their correction. `ask` sends a match request, and returns the reply."""
    preview = source.preview(PREVIEW_SIDE)
    search = find_objects(
        preview,
        ask=ask,
        codec=codec,
        model=options.model,
        within=options.within,
        confirmed=options.confirmed,
        source=source,
    )
    aspect = source.width / source.height
    if not search.matches:
        return Restored(search.reason, candidates=_numbered((), search.doubts, aspect)[1])
    fitted = fit_restoration(
        search.preview,
        search.matches,
        model=options.model,
        space=options.space,
        colorize=options.colorize,
        rectify=options.rectify,
        each=options.each,
        margin=options.margin,
        pad=options.pad,
    )
    numbers, candidates = _numbered(fitted.matches, search.doubts, aspect)
    order = sorted(range(len(numbers)), key=numbers.__getitem__)
    objects = [
        FoundObject(match, fitted.glare[index], fitted.shapes[index], number=numbers[index])
        for index, match in enumerate(fitted.matches)
    ]
    likeness, cropping = Likeness.of(preview), options.rectify or options.each

    def restored(found: Sequence[FoundObject], correction: RestoreCorrection, frame: Frame | None) -> Restored:
        recipe = Recipe(
            edit="restore",
            method=options.model,
            references=tuple(Origin(name=each.reference, sha256=each.match.sha256) for each in found),
            strength=options.strength,
            correction=correction,
            frame=frame,
            photo=likeness,
        )
        return Restored(restore_message(found, cropping=cropping), recipe, tuple(found))

    whole = restored([objects[0], *(objects[index] for index in order if index)], fitted.correction, fitted.frame)
    crops = tuple(
        restored([objects[index]], fitted.crops[index].correction, fitted.crops[index].frame)
        for index in order
        if options.each
    )
    return replace(whole, candidates=candidates, crops=crops, at_limit=len(objects) == MAX_OBJECTS)


def _numbered(
    matches: Sequence[Match], doubts: Sequence[Match], aspect: float
) -> tuple[list[int], tuple[Candidate, ...]]:
    """Number the places of objects and doubts in one reading order. Return the objects' numbers, and the candidates."""
    places, doubted = list(matches), []
    for doubt in doubts:
        doubted.append(next((at for at, there in enumerate(places) if contest_a_place(doubt, there)), len(places)))
        if doubted[-1] == len(places):
            places.append(doubt)
    order = reading_order([place.outline for place in places], aspect) if places else []
    numbers = [order.index(place) + 1 for place in range(len(places))]
    candidates = (
        Candidate(doubt.reference, round(doubt.confidence, 2), outline_of(doubt.outline), doubt.sha256, numbers[place])
        for doubt, place in zip(doubts, doubted, strict=True)
    )
    return numbers[: len(matches)], tuple(candidates)

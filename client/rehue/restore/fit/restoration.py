"""Turn the objects found in a photo into its correction."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from rehue.corrections.light import GlobalCorrection, LightCorrection, ObjectLight
from rehue.corrections.mismatch import MismatchCorrection, Piece, centered
from rehue.corrections.outline import Side
from rehue.corrections.restoring import RestoreCorrection
from rehue.rendering import Frame
from rehue.restore.fit.balance import Pairs, fit_balance
from rehue.restore.fit.framing import fit_frame
from rehue.restore.fit.light import fit_object, fit_overall, uppermost_first
from rehue.restore.fit.paper import fit_linear, fit_piecewise
from rehue.restore.fit.sampling import PALE, agreeing_pairs, keypoint_colors, keypoint_pairs, sample_object
from rehue.restore.fit.surface import Surface, find_surface
from rehue.restore.fit.view import blown
from rehue.restore.found import Shape
from rehue.restore.verify.match import Match
from rehue_shared.arrays import Floats
from rehue_shared.choices import Model, Space
from rehue_shared.color import to_gray, to_lab
from rehue_shared.errors import UsageError
from rehue_shared.geometry import SQUARE, head_on, in_view, project
from rehue_shared.images import Preview
from rehue_shared.options import DEFAULT_MARGIN
from rehue_shared.records import record
from rehue_shared.swatch import box_matrix

_GLARE_SAMPLES = 128  # along each side of the object

_Corrections = tuple[RestoreCorrection, Sequence[RestoreCorrection]]
"""For the whole photo, and for a crop of each object."""


@record
class Crop:
    """One object's own picture."""

    correction: RestoreCorrection
    frame: Frame | None
    """None for a scene, which has nothing to crop."""


@record
class Restoration:
    """What a recipe and a report need from the fit."""

    correction: RestoreCorrection
    frame: Frame | None
    """Around the main object, if it is to be rectified."""
    matches: tuple[Match, ...]
    """As they were given, but with boxes that leave out a reference's backdrop."""
    glare: tuple[float, ...]
    """For each match, the share of the object that is blown out."""
    shapes: tuple[Shape, ...]
    """For each match."""
    crops: tuple[Crop, ...]
    """For each match, if they were asked for."""


def fit_restoration(
    preview: Preview,
    matches: Sequence[Match],
    *,
    model: Model = Model.LIGHT,
    space: Space = Space.RGB,
    colorize: bool = False,
    rectify: bool = False,
    each: bool = False,
    margin: float | None = None,
    pad: float | None = None,
) -> Restoration:
    """Fit `model` to one or more matches, the main object first.

    `rectify` or `pad` frames the main object, and `each` makes a crop of every one. `margin` is in percent of
    the object's sides. Left open, it is none for a rectangle under `each` or `pad`.
    """
    gray = preview.is_gray
    colorize &= gray
    if colorize and model is Model.GLOBAL:
        raise UsageError("The global model cannot colorize, since color depends on place. Use the light model.")
    surfaces = [find_surface(preview, match, gray=gray) for match in matches]
    matches = [replace(match, box=surface.box) for match, surface in zip(matches, surfaces, strict=True)]
    if model in (Model.LINEAR, Model.PIECEWISE):
        whole, own = _fit_mismatch(preview, matches, model, space, gray=gray, colorize=colorize)
    else:
        whole, own = _fit_light(preview, matches, surfaces, model, gray=gray, colorize=colorize)

    def crop(index: int, correction: RestoreCorrection) -> Crop:
        surface = surfaces[index]
        usual = 0 if surface.is_rectangle and (each or pad) else DEFAULT_MARGIN
        width = usual if margin is None else margin
        frame = fit_frame(preview, matches[index], surface, margin=width, pad=pad)
        return Crop(_without_fades(correction) if surface.is_rectangle and width == 0 else correction, frame)

    main = crop(0, whole) if rectify or (pad and not each) else Crop(whole, None)
    return Restoration(
        correction=main.correction,
        frame=main.frame,
        matches=tuple(matches),
        glare=tuple(0.0 if s.shape == "scene" else _glare(preview, m) for m, s in zip(matches, surfaces, strict=True)),
        shapes=tuple(surface.shape for surface in surfaces),
        crops=tuple(crop(index, correction) for index, correction in enumerate(own) if each),
    )


def _fit_light(
    preview: Preview, matches: Sequence[Match], surfaces: Sequence[Surface], model: Model, *, gray: bool, colorize: bool
) -> _Corrections:
    """One balance from all the objects, and under the light model a correction of its own for each flat one."""
    # Color can only come from place, so whoever asks for it gets the swatch laid over a scene, too.
    flat = {
        index: sample_object(surface.view)
        for index, surface in enumerate(surfaces)
        if surface.view and (surface.shape == "flat" or colorize)
    }

    def pairs(index: int) -> Pairs:
        if index in flat:
            return flat[index].pairs
        view = surfaces[index].view
        return agreeing_pairs(view) if view else keypoint_pairs(preview, matches[index], gray=gray)

    main, samples = surfaces[0], list(flat.values())
    everything = Pairs.join([pairs(index) for index in range(len(matches))])
    balance = fit_balance(preview, everything, main.shape, is_rectangle=main.is_rectangle)
    response = fit_overall(preview, balance, samples) if main.is_rectangle else None
    if model is Model.GLOBAL or not flat:
        overall = GlobalCorrection(balance=balance, response=response)
        return overall, [overall] * len(matches)

    def with_objects(*objects: ObjectLight) -> LightCorrection:
        return LightCorrection(balance=balance, response=response, objects=objects)

    lights = {i: fit_object(balance, flat[i], surfaces[i].sides, gray=gray, colorize=colorize) for i in flat}
    stacked = list(lights.values())
    own = [with_objects(lights[index]) if index in flat else with_objects() for index in range(len(matches))]
    return with_objects(*(stacked[index] for index in uppermost_first(samples))), own


def _fit_mismatch(
    preview: Preview, matches: Sequence[Match], model: Model, space: Space, *, gray: bool, colorize: bool
) -> _Corrections:
    """The paper's model for each object, and their blend."""

    def with_pieces(pieces: Iterable[Piece]) -> MismatchCorrection:
        return MismatchCorrection(space=space, pieces=tuple(pieces), colorize=colorize)

    pieces = [_fit_pieces(preview, match, model, space, intensity=gray and not colorize) for match in matches]
    return with_pieces(chain.from_iterable(pieces)), list(map(with_pieces, pieces))


def _without_fades(correction: RestoreCorrection) -> RestoreCorrection:
    """Carry the objects' corrections past their edges, where a tight crop would show the fade as a rim."""
    if not isinstance(correction, LightCorrection):
        return correction
    objects = tuple(one.model_copy(update={"sides": (Side(start=0.005),) * 4}) for one in correction.objects)
    return correction.model_copy(update={"objects": objects})


def _fit_pieces(preview: Preview, match: Match, model: Model, space: Space, *, intensity: bool) -> list[Piece]:
    """Sample the mismatch at the keypoints (eq. 1), and fit the paper's model to it."""
    seen, wanted = keypoint_colors(preview, match)
    if intensity:
        wanted = to_gray(wanted)
    differences = to_lab(seen) - to_lab(wanted) if space is Space.LAB else seen - wanted
    height, width = preview.pixels.shape[:2]

    def places(points: Floats) -> Floats:
        return np.column_stack(centered(points[:, 0], points[:, 1], width, height))

    if model is Model.LINEAR:
        return fit_linear(places(match.points), differences)
    quadrants = project(match.placement, 0.25 + SQUARE / 2)
    return fit_piecewise(places(match.points), differences, places(quadrants))


def _glare(preview: Preview, match: Match) -> float:
    placement, side = (
        match.homography @ (match.swatch.to_reference if match.swatch else box_matrix(match.box)),
        _GLARE_SAMPLES,
    )
    shown = in_view(preview.opaque, placement, side, side)
    lost = blown(head_on(preview.pixels, placement, side, side)) * shown
    if match.swatch:
        darker = (match.swatch.pixels.min(axis=2) < PALE) & match.swatch.opaque
        lost *= head_on(darker.astype(np.uint8), np.eye(3), side, side)
    return round(float(lost.sum() / max(shown.sum(), 1)), 4)

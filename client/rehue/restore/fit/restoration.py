"""Turn the objects found in a photo into its correction."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rehue.corrections.mismatch import MismatchCorrection, Piece, centered
from rehue.corrections.restoring import RestoreCorrection
from rehue.rendering import Frame
from rehue.restore.fit.framing import fit_frame
from rehue.restore.fit.light import fit_global, fit_light
from rehue.restore.fit.paper import fit_linear, fit_piecewise, patch_means
from rehue.restore.fit.sampling import PALE, blown, sample_object
from rehue.restore.found import Shape
from rehue.restore.verify.match import Match
from rehue_shared.arrays import Floats
from rehue_shared.choices import Model, Space
from rehue_shared.color import luma, to_floats, to_lab
from rehue_shared.errors import UsageError
from rehue_shared.geometry import SQUARE, head_on, in_view, project
from rehue_shared.images import Preview
from rehue_shared.swatch import box_matrix

_GLARE_SAMPLES = 128  # along each side of the object


@dataclass(frozen=True)
class Crop:
    """One object's own picture."""

    correction: RestoreCorrection
    frame: Frame | None
    """None for a scene, which has nothing to crop."""


@dataclass(frozen=True)
class Restoration:
    """What a recipe and a report need from the fit."""

    correction: RestoreCorrection
    frame: Frame | None
    """Around the main object, if it is to be rectified."""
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

    `rectify` or `pad` frames the main object, and `each` makes a crop of every one. `fit_frame` explains the rest.
    """
    gray = preview.is_gray
    colorize &= gray
    if colorize and model is Model.GLOBAL:
        raise UsageError("The global model cannot colorize, since color depends on place. Use the light model.")
    correction: RestoreCorrection
    if model in (Model.LINEAR, Model.PIECEWISE):
        intensity = gray and not colorize
        pieces = [
            piece for match in matches for piece in _fit_pieces(preview, match, model, space, intensity=intensity)
        ]
        correction = MismatchCorrection(space=space, pieces=tuple(pieces), colorize=colorize)
    else:
        samples = [
            sample_object(preview, match.swatch, match.homography, gray=gray) for match in matches if match.swatch
        ]
        if model is Model.LIGHT:
            correction = fit_light(preview, samples, gray=gray, colorize=colorize)
        else:
            correction = fit_global(preview, samples)
    shapes: tuple[Shape, ...] = tuple("scene" if match.is_scene else "flat" for match in matches)

    def frame(index: int) -> Frame | None:
        match = matches[index]
        return fit_frame(preview, _placement(match), _aspect(match), shapes[index], margin=margin, pad=pad, tight=each)

    crops = tuple(Crop(correction, frame(index)) for index in range(len(matches) if each else 0))
    glare = tuple(_glare(preview, match) for match in matches)
    return Restoration(correction, frame(0) if rectify or (pad and not each) else None, glare, shapes, crops)


def _placement(match: Match) -> Floats:
    return np.asarray(match.homography @ box_matrix(match.box))


def _aspect(match: Match) -> float:
    left, top, right, bottom = match.box
    return match.aspect * (right - left) / (bottom - top)


def _fit_pieces(preview: Preview, match: Match, model: Model, space: Space, *, intensity: bool) -> list[Piece]:
    """Sample the mismatch at the keypoints (eq. 1), and fit the paper's model to it."""
    assert match.colors is not None, "a match for the paper's models has the reference's colors"
    size = match.patch * max(1, 1 / match.aspect), match.patch * max(1, match.aspect)
    seen, wanted = patch_means(preview.pixels, match.points, match.homography, size), to_floats(match.colors)
    if intensity:
        wanted = np.repeat(luma(wanted)[:, None], 3, axis=1)
    differences = to_lab(seen) - to_lab(wanted) if space is Space.LAB else seen - wanted
    height, width = preview.pixels.shape[:2]

    def places(points: Floats) -> Floats:
        return np.column_stack(centered(points[:, 0], points[:, 1], width, height))

    if model is Model.LINEAR:
        return fit_linear(places(match.points), differences)
    quadrants = project(_placement(match), 0.25 + SQUARE / 2)
    return fit_piecewise(places(match.points), differences, places(quadrants))


def _glare(preview: Preview, match: Match) -> float:
    placement, side = _placement(match), _GLARE_SAMPLES
    shown = in_view(preview.opaque, placement, side, side)
    lost = blown(head_on(preview.pixels, placement, side, side)) * shown
    if match.swatch:
        darker = (match.swatch.pixels.min(axis=2) < PALE) & match.swatch.opaque
        lost *= head_on(darker.astype(np.uint8), np.eye(3), side, side)
    return round(float(lost.sum() / max(shown.sum(), 1)), 4)

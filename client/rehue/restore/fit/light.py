"""Fit the light on flat objects: a response and fields for each, or one response for all."""

from collections.abc import Sequence

import cv2
import numpy as np

from rehue.corrections.balance import Balance
from rehue.corrections.grid import Grid, nearest_controls
from rehue.corrections.light import ObjectLight
from rehue.corrections.outline import Sides
from rehue.corrections.response import Response, terms_of
from rehue.restore.fit.colorize import add_color
from rehue.restore.fit.fields import Smoothness, fit_fields
from rehue.restore.fit.response import fit_response
from rehue.restore.fit.sampling import ObjectSample
from rehue_shared.arrays import Floats, Mask
from rehue_shared.color import OPPONENT_AXES, to_floats
from rehue_shared.geometry import SQUARE, centers, project, to_cells
from rehue_shared.images import Preview

# Freer fields lower the error, and come closer to painting the reference over the object.
SHADE = Smoothness(spans=7, slope=0.03, bend=0.08, size=0.0005)
TINT = Smoothness(spans=5, slope=0.1, bend=0.2)  # mixed light, and the lens's own shading of color
VEIL = Smoothness(spans=12, slope=0.06, bend=0.06, size=0.0005)
REGULARIZATIONS = (0.1, 0.02, 3e-3, 1e-3, 1e-3)  # by round; the first leaves to the fields all that they can explain
CONTRAST_BACK = 0.3  # lifting a veil also gives back this much contrast: 1 would keep white white
LEAST_GAIN = 0.4  # of the response's own contrast; less would flatten the photo under glare
GLOBAL_REGULARIZATION = 0.03  # more than an object's own: this response meets every color of this and other photos
SURROUNDINGS = 0.3  # their weight in the global model, beside the objects' 1
GRAYS = 128  # join the surroundings, which may show none, so that the global model keeps neutrals near neutral
CLIPPING = 20  # how much more a color of the surroundings weighs once the global model would clip it
_SURVEY = 32  # samples along each side of the photo

_CASTS = (np.sqrt(2) * OPPONENT_AXES[1:]).astype(np.float32)


def fit_object(balance: Balance, sample: ObjectSample, sides: Sides, *, gray: bool, colorize: bool) -> ObjectLight:
    """Fit one flat object on its own. `colorize` gives it the reference's colors in a `gray` photo."""
    response, gain, veil = _fit_fields(_terms(balance, sample), sample, tinted=not gray)
    if colorize:
        gain, veil = add_color(gain, veil, sample)
    opaque = sample.view.swatch.opaque
    return ObjectLight(
        corners=project(sample.view.placement, SQUARE).round(5).tolist(),
        sides=sides,
        silhouette=None if opaque.all() else _silhouette(opaque),
        response=response,
        gain=Grid.of(gain),
        veil=Grid.of(veil),
    )


def uppermost_first(samples: Sequence[ObjectSample]) -> list[int]:
    """Order objects by how many of their cells show something else where another object lies."""
    marked = [project(one.view.placement, centers(*one.marked.shape[::-1])[one.marked]) for one in samples]
    owners, places = np.repeat(np.arange(len(samples)), list(map(len, marked))), np.vstack(marked)
    covered = sum(_on(sample, places) & (owners != index) for index, sample in enumerate(samples))
    return list(np.argsort(np.bincount(owners, covered, len(samples)), kind="stable"))


def fit_overall(preview: Preview, balance: Balance, samples: Sequence[ObjectSample]) -> Response:
    """Fit one response that brings flat objects near their references and spares the surroundings."""
    wanted = np.vstack([sample.wanted.reshape(-1, 3) for sample in samples])
    weight = np.concatenate([sample.weight.ravel() for sample in samples])
    terms = [_terms(balance, sample) for sample in samples]
    grays = np.linspace(0, 1, GRAYS, dtype=np.float32)[:, None].repeat(3, axis=1)
    around = np.vstack([balance.apply(_surroundings(preview, samples)), grays])
    all_terms = np.vstack([*(own.reshape(-1, 10) for own in terms), terms_of(around)])
    sample_weight = np.full(len(around), SURROUNDINGS * weight.sum() / len(around))

    def fit() -> Response:
        return fit_response(
            all_terms,
            np.vstack([wanted, around]),
            np.append(weight, sample_weight),
            regularization=GLOBAL_REGULARIZATION,
        )

    after = fit().apply_to_terms(terms_of(around))
    sample_weight[(after.max(axis=1) > 0.96) | (after.max(axis=1) < 0.04)] *= CLIPPING
    return fit()


def _terms(balance: Balance, sample: ObjectSample) -> Floats:
    """An object's (rows, columns, 10) terms after the balance."""
    return to_cells(terms_of(np.minimum(balance.apply(sample.view.pixels), 1)))


def _surroundings(preview: Preview, samples: Sequence[ObjectSample]) -> Floats:
    """An even (n, 3) sample of the photo's colors outside the objects."""
    places = centers(_SURVEY, _SURVEY).reshape(-1, 2)
    for sample in samples:
        places = places[~_on(sample, places)]
    x, y = (places * preview.pixels.shape[1::-1]).astype(int).T
    colors = to_floats(preview.pixels[y, x])
    return colors if preview.opaque is None else colors[preview.opaque[y, x]]


def _on(sample: ObjectSample, places: Floats) -> Mask:
    """Which of the photo's (..., 2) places lie on an object."""
    return np.asarray(np.abs(project(np.linalg.inv(sample.view.placement), places) - 0.5).max(axis=-1) < 0.5)


def _fit_fields(terms: Floats, sample: ObjectSample, *, tinted: bool) -> tuple[Response, Floats, Floats]:
    """Fit the response and the fields in turn. Returns the response and the control points of gain and veil."""
    wanted, weight = sample.wanted, sample.weight
    gain, veil = np.ones_like(wanted[..., :1]), np.zeros_like(wanted[..., :1])
    for regularization in REGULARIZATIONS:
        response = fit_response(
            terms, (wanted + veil) / gain, weight * gain[..., 0] ** 2, regularization=regularization
        )
        colors = response.apply_to_terms(terms)
        shade, lifted = fit_fields([(colors, SHADE), (CONTRAST_BACK * colors - 1, VEIL)], wanted - colors, weight)
        gain, veil = np.maximum(1 + shade.values + CONTRAST_BACK * lifted.values, LEAST_GAIN), lifted.values
    if tinted:
        # A tint that deepens a blue sky would also color the white label on it, so over marks it is drawn to zero.
        residual = (wanted + veil - gain * colors) * ~sample.marked[..., None]
        tints = fit_fields([(colors * cast, TINT) for cast in _CASTS], residual, np.maximum(weight, sample.marked))
        gain = gain + np.dstack([tint.values for tint in tints]) @ _CASTS
    return response, nearest_controls(gain, lifted.controls.shape[:2]), lifted.controls


def _silhouette(opaque: Mask) -> Grid:
    """Control points that cross zero just outside the solid cells, where the object's true border lies."""
    solid = cv2.GaussianBlur(opaque.astype(np.float32), (0, 0), 0.8)
    return Grid.of(nearest_controls(4 * (solid[..., None] - 0.4), opaque.shape))

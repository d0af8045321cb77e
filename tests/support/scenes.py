"""A print on a plain table at a known place, for testing a fit without a search."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from rehue.rendering import render_pixels
from rehue.restore.fit.restoration import fit_restoration
from rehue.restore.verify.match import Match
from rehue_shared.color import delta_e, to_bytes, to_floats, to_linear, to_srgb
from rehue_shared.geometry import SQUARE, centers, from_pixels, head_on, project
from rehue_shared.images import Preview
from rehue_shared.swatch import decode_swatch, encode_swatch
from rehue_shared.wire.match import PATCH

SIZE = (480, 360)
CORNERS = np.array([[0.2, 0.14], [0.84, 0.18], [0.8, 0.86], [0.16, 0.82]])
TABLE = (150, 140, 130)
PLACES = centers(*SIZE)


def homography_to(corners):
    return cv2.getPerspectiveTransform(np.float32(SQUARE), np.float32(corners))


def lay(reference, corners=CORNERS, on=None):
    """The reference on the table, in perfect light."""
    table = np.full((*SIZE[::-1], 3), TABLE, np.uint8) if on is None else on.copy()
    small = cv2.resize(reference, (300, 260), interpolation=cv2.INTER_AREA)
    matrix = np.linalg.inv(from_pixels(*SIZE)) @ homography_to(corners) @ from_pixels(300, 260)
    return cv2.warpPerspective(small, matrix, SIZE, dst=table, borderMode=cv2.BORDER_TRANSPARENT)


def lit(scene, cast=(1.0, 0.75, 0.5)):
    """A scene under a colored lamp on its left, with a soft glare."""
    x, y = PLACES[..., :1], PLACES[..., 1:]
    glare = 0.01 + 0.05 * np.exp(-((x - 0.6) ** 2 + (y - 0.4) ** 2) / 0.04)
    return to_bytes(to_srgb((to_linear(to_floats(scene)) * (0.8 - 0.5 * x) + glare) * cast))


def match_for(reference, corners=CORNERS, opaque=None):
    swatch = decode_swatch(encode_swatch(reference, opaque))
    homography = homography_to(corners)
    return Match(
        reference="print",
        sha256="0" * 64,
        inliers=25,
        coverage=1.0,
        agreement=1.0,
        homography=homography,
        aspect=reference.shape[1] / reference.shape[0],
        box=swatch.box,
        points=project(homography, centers(5, 5).reshape(-1, 2)),
        swatch=swatch,
        colors=None,
    )


def sampled(match, reference):
    """The match as the paper's models get it: with the reference's patch means, and no swatch."""
    side = round(PATCH * max(reference.shape))
    colors = head_on(cv2.blur(reference, (side, side)), np.eye(3), 5, 5).reshape(-1, 3)
    return replace(match, swatch=None, colors=colors)


def scene_match(reference, shift=0.0):
    """A match across viewpoints, for a photo that shows the reference moved right by a share of its width."""
    places = centers(9, 8).reshape(-1, 2) * (0.9 - shift, 0.9) + 0.05
    side = round(PATCH * max(reference.shape))
    x, y = (places * reference.shape[1::-1]).astype(int).T
    rough = match_for(reference, SQUARE + np.array([shift, 0]))
    colors = cv2.blur(reference, (side, side))[y, x]
    return replace(rough, is_scene=True, swatch=None, points=project(rough.homography, places), colors=colors)


def carton(front, *, side=(40, 150, 60)):
    """A catalog picture of a carton with a gable and one side showing, on white."""
    catalog = np.full((400, 400, 3), 255, np.uint8)
    catalog[70:390, 110:250] = cv2.resize(front, (140, 320), interpolation=cv2.INTER_AREA)
    cv2.fillConvexPoly(catalog, np.array([[250, 70], [300, 55], [300, 360], [250, 390]]), side)
    cv2.fillConvexPoly(catalog, np.array([[110, 70], [150, 10], [270, 10], [250, 70]]), (200, 60, 50))
    return catalog


@dataclass
class Restored:
    pixels: np.ndarray
    fit: object


def restored(photo, *matches, **options):
    fit = fit_restoration(Preview(photo), matches, **options)
    return Restored(render_pixels(photo, fit.correction), fit)


def within(corners=CORNERS, margin=-0.03):
    """The photo's pixels that lie on the object, grown by `margin`."""
    return np.abs(project(np.linalg.inv(homography_to(corners)), PLACES) - 0.5).max(axis=2) < 0.5 + margin


def distance(first, second, where):
    return float(delta_e(to_floats(first[where]), to_floats(second[where])).mean())


def gray(pixels):
    return cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)

"""Which of a photo's features are worth their bytes, best first."""

from dataclasses import dataclass

import numpy as np

from rehue_shared.arrays import Floats
from rehue_shared.choices import FeatureKind
from rehue_shared.codec import Codec
from rehue_shared.features import Features, extract_features
from rehue_shared.images import Preview
from rehue_shared.wire.match import MatchRequest

CENTER = np.array([0.5, 0.5])
FOCUS = 0.22  # standard deviation of the weight around the expected object, in fractions of the photo
_NEIGHBOR = 0.15  # the same for one of several objects
_PARTS = 6  # along each side of a scene
_EVENNESS = 0.3  # 1 would give a plain sky as many features as a facade


@dataclass(frozen=True)
class ExtractionOptions:
    """One way to reduce the photo before finding features. Time grows with the pixels."""

    pixels: int
    equalized: bool = False


COARSE = ExtractionOptions(48_000)
"""As good as a closer look wherever the object fills a fair part of the photo."""
FINE = ExtractionOptions(160_000)
"""For small or tilted objects, and glare that leaves only fine detail."""
CATALOG = ExtractionOptions(24_000)
"""For references that are themselves tiny."""
COARSE_EQUALIZED = ExtractionOptions(48_000, equalized=True)
"""For dim and blurred objects, whose faint features lose to those of a frame or a reflection."""
TINY_EQUALIZED = ExtractionOptions(16_000, equalized=True)
"""For blur so heavy that only large shapes are left."""


def extract(preview: Preview, kind: FeatureKind, options: ExtractionOptions) -> Features:
    """Find a photo's features."""
    return extract_features(preview, kind, pixels=options.pixels, equalized=options.equalized)


def rank(features: Features, focus: Floats | None) -> Features:
    """Order features by how likely each is to be found in the reference of an object around `focus`.

    Without a focus, the best of every part of the photo come first, as a scene needs.
    """
    # Large features straddle the object's edge, and one with few strong bins is a bare edge or spot, like many others.
    merits = features.responses / np.sqrt(features.sizes) * np.abs(features.descriptors).sum(axis=1) ** 2
    repeated = np.ones(len(features), bool)
    repeated[np.unique(features.points @ (1, 1j), return_index=True)[1]] = False
    merits[repeated] /= 2  # a second orientation of one keypoint adds no second inlier
    if focus is None:
        cells = (features.points * _PARTS).astype(int) @ (1, _PARTS)
        return features.best_first(merits / np.bincount(cells, merits)[cells] ** _EVENNESS)
    return features.best_first(merits * _nearness(features.points, focus, FOCUS))


def request_of(features: Features, preview: Preview, codec: Codec) -> MatchRequest:
    """Return the plain request for some features of a photo."""
    aspect = preview.pixels.shape[1] / preview.pixels.shape[0]
    return MatchRequest(aspect, features.points, features.sizes, features.angles, codec.transform(features.descriptors))


def busiest_place(features: Features) -> tuple[Floats, float]:
    """Return the point with the most contrast in features around it, and that amount."""
    places = (np.indices((16, 16)).reshape(2, -1).T + 0.5) / 16
    amounts = _nearness(features.points, places[:, None], _NEIGHBOR) @ features.responses
    return places[amounts.argmax()], float(amounts.max())


def _nearness(points: Floats, focus: Floats, reach: float) -> Floats:
    offsets = points - focus
    return np.asarray(np.exp(-(offsets[..., 0] ** 2 + offsets[..., 1] ** 2) / (2 * reach**2)))

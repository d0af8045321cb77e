"""What the library keeps of a reference in order to find it: postings, features for verification, and a swatch."""

import struct
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from rehue_server.retrieval.codes import residual_bits
from rehue_server.retrieval.tree import to_substeps
from rehue_server.retrieval.vocabulary import Vocabulary
from rehue_shared.arrays import Bytes, Floats, Integers
from rehue_shared.choices import FeatureKind
from rehue_shared.codec.descriptors import COEFFICIENTS
from rehue_shared.codec.positions import cells_of
from rehue_shared.errors import TooFewFeaturesError
from rehue_shared.features import Features, extract_features
from rehue_shared.images import Preview, Source
from rehue_shared.swatch import encode_swatch

REFERENCE_SIDE = 400
REFERENCE_PIXELS = 72_000
REFERENCE_FEATURES = 400
MIN_FEATURES = 16
PATCH = 0.03
_ROW = np.dtype([("keypoint", "u1", 4), ("color", "u1", 3), ("coefficients", "i1", COEFFICIENTS)])


@dataclass(frozen=True)
class Entry:
    """A reference as the store indexes it."""

    words: Integers
    """(n,) uint32, one for each posting."""
    codes: Bytes
    """(n, code_bytes)."""
    features: bytes
    swatch: bytes


def reference_features(preview: Preview, kind: FeatureKind) -> Features:
    return extract_features(preview, kind, pixels=REFERENCE_PIXELS, count=REFERENCE_FEATURES)


def describe(source: Source, vocabulary: Vocabulary) -> Entry:
    """Describe a reference, or raise `TooFewFeaturesError`."""
    preview = source.preview(REFERENCE_SIDE)
    features = reference_features(preview, vocabulary.codec.kind)
    if len(features) < MIN_FEATURES:
        raise TooFewFeaturesError(
            f"The image has too few features to be recognized: {len(features)}, where {MIN_FEATURES} are needed. "
            "Use a larger or sharper picture of the object."
        )
    coefficients = vocabulary.codec.transform(features.descriptors)
    words = vocabulary.tree.nearest(coefficients, count=1, beam=3)[:, 0]
    rows = np.zeros(len(features), _ROW)
    rows["coefficients"] = to_substeps(coefficients)
    codes = np.hstack([residual_bits(coefficients - vocabulary.tree.centers(words)), rows["keypoint"]])
    return Entry(words.astype(np.uint32), codes, rows.tobytes(), encode_swatch(preview.pixels, preview.opaque))

"""What the library keeps of a reference in order to find it: postings, features for verification, and a swatch."""

import struct

import cv2
import numpy as np

from rehue_server.retrieval.codes import posting_codes
from rehue_server.retrieval.keypoints import Keypoints
from rehue_server.retrieval.tree import from_substeps, to_substeps
from rehue_server.retrieval.vocabulary import Vocabulary
from rehue_shared.arrays import Bytes, Floats, Integers
from rehue_shared.choices import FeatureKind
from rehue_shared.codec import Codec
from rehue_shared.codec.descriptors import COEFFICIENTS
from rehue_shared.errors import StorageError, TooFewFeaturesError
from rehue_shared.features import Features, extract_features
from rehue_shared.images import Preview, Source
from rehue_shared.records import record
from rehue_shared.swatch import encode_swatch
from rehue_shared.wire.match import PATCH

REFERENCE_SIDE = 400
REFERENCE_FEATURES = 400  # each costs 20 bytes of index; more help only with a photo's weakest features
MIN_FEATURES = 16  # a good photo finds about half of them again, and a match needs eight
_PIXELS = 56_000  # a little over what an object fills of a photo's reduced copy; time grows in proportion
_FEW = 100  # a reference with fewer features is worth a closer, slower look
_TINY = 45_000  # and so is one of fewer pixels
_CLOSE_PIXELS = 160_000
_MOST_ENLARGED = 1.7  # a photo shows a tiny catalog picture's object larger, with features finer than SIFT finds in it
_DENSE_FEATURES = 1200
_BEAM = 3  # wider finds the very nearest word a little more often, and slows adding
_VERSION = 1
_HEADER = struct.Struct("<Bf")  # version, aspect
_ROW = np.dtype([("keypoint", "u1", 4), ("color", "u1", 3), ("coefficients", "i1", COEFFICIENTS)])


@record
class Entry:
    """A reference as the store indexes it."""

    words: Integers
    """(n,) uint32, one for each posting."""
    codes: Bytes
    """(n, code_bytes)."""
    features: bytes
    """For `read_features`."""
    swatch: bytes


@record
class StoredFeatures:
    """A reference's features, as verification reads them."""

    aspect: float
    keypoints: Keypoints
    coefficients: Floats
    colors: Bytes
    """(n, 3) the mean color in a PATCH around each."""


def make_entry(source: Source, vocabulary: Vocabulary) -> Entry:
    """Describe a reference, or raise `TooFewFeaturesError`."""
    preview = source.preview(REFERENCE_SIDE)
    features = reference_features(preview, vocabulary.codec.kind)
    if len(features) < MIN_FEATURES:
        raise TooFewFeaturesError(
            f"The image has too few features to be recognized: {len(features)}, where {MIN_FEATURES} are needed. "
            "Use a larger or sharper picture of the object."
        )
    stored = _describe(features, preview, source.width / source.height, vocabulary.codec)
    return index_features(stored, swatch=encode_swatch(preview.pixels, preview.opaque), vocabulary=vocabulary)


def reference_features(preview: Preview, kind: FeatureKind) -> Features:
    """Return the features that a reference is known by. Large ones are favored: they survive a distant view."""
    found = extract_features(preview, kind, pixels=_PIXELS)
    if len(found) < _FEW or (preview.pixels.size < 3 * _TINY and len(found) < REFERENCE_FEATURES):
        found = _look_closer(preview, kind)
    return found.best_first(found.responses * np.sqrt(found.sizes))[:REFERENCE_FEATURES]


def dense_features(preview: Preview, aspect: float, codec: Codec) -> StoredFeatures:
    """Return more and finer features than an entry has room for."""
    found = _look_closer(preview, codec.kind)
    return _describe(found.best_first(found.responses)[:_DENSE_FEATURES], preview, aspect, codec)


def index_features(features: StoredFeatures, *, swatch: bytes, vocabulary: Vocabulary) -> Entry:
    """Find the features' words, and pack them for the store."""
    keypoints, coefficients = features.keypoints.pack(), features.coefficients
    words = vocabulary.tree.nearest(coefficients, count=1, beam=_BEAM)[:, 0]
    codes = posting_codes(coefficients - vocabulary.tree.centers(words), keypoints)
    rows = np.empty(len(words), _ROW)
    rows["keypoint"], rows["color"], rows["coefficients"] = keypoints, features.colors, to_substeps(coefficients)
    return Entry(words.astype(np.uint32), codes, _HEADER.pack(_VERSION, features.aspect) + rows.tobytes(), swatch)


def read_features(data: bytes) -> StoredFeatures:
    """Read an entry's `features`."""
    version, aspect = _HEADER.unpack_from(data)
    if version != _VERSION:
        raise StorageError(f"A reference's features have version {version}, from a newer release. Upgrade rehue.")
    rows = np.frombuffer(data, _ROW, offset=_HEADER.size)
    keypoints = Keypoints.unpack(rows["keypoint"])
    return StoredFeatures(aspect, keypoints, from_substeps(rows["coefficients"]), rows["color"])


def _look_closer(preview: Preview, kind: FeatureKind) -> Features:
    return extract_features(preview, kind, pixels=_CLOSE_PIXELS, most_enlarged=_MOST_ENLARGED)


def _describe(features: Features, preview: Preview, aspect: float, codec: Codec) -> StoredFeatures:
    keypoints = Keypoints.of(features.points, features.sizes, features.angles, aspect)
    colors = _patch_means(preview.pixels, features.points)
    return StoredFeatures(aspect, keypoints, codec.transform(features.descriptors), colors)


def _patch_means(pixels: Bytes, points: Floats) -> Bytes:
    side = 2 * round((PATCH * max(pixels.shape) - 1) / 2) + 1
    columns, rows = (points * pixels.shape[1::-1]).astype(int).T
    return np.asarray(cv2.blur(pixels, (side, side))[rows, columns])

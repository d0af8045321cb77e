"""The peer: COLMAP's visual index (Hamming embedding, vote-and-verify), given the same features as rehue, uncoded."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pycolmap

from rehue_server.retrieval.entry import REFERENCE_SIDE, reference_features
from rehue_shared.arrays import Bytes, Floats
from rehue_shared.choices import FeatureKind
from rehue_shared.features import Features
from rehue_shared.images import Preview, open_image

FEATURES = 128
FEATURE_BYTES = 128 + 4 * 4  # a descriptor, and a keypoint of four floats
VERIFIED = 10
FEATURES_PER_WORD = 110
_TRAINING_PER_WORD = 12
_PHOTO_IDS = 1_000_000  # photos' ids start here


@dataclass(frozen=True)
class Raw:
    """Features as COLMAP stores them."""

    keypoints: Floats
    descriptors: Bytes

    @classmethod
    def of(cls, features: Features, preview: Preview) -> "Raw":
        """Convert to pixels, radians and RootSIFT times 512."""
        size = np.array(preview.pixels.shape[1::-1])
        keypoints = np.column_stack(
            [features.points * size, features.sizes * size.max() / 2, features.angles * 2 * np.pi]
        )
        return cls(keypoints.astype(np.float32), np.clip(np.rint(features.descriptors * 512), 0, 255).astype(np.uint8))

    def arguments(self) -> tuple[Any, Any]:
        """Return what the visual index takes."""
        return pycolmap.keypoints_from_matrix(self.keypoints), _descriptors(self.descriptors).to_float()


class Colmap:
    """An index of image files. It is built once, and kept in `file`."""

    def __init__(self, references: Sequence[Path], file: Path) -> None:
        pycolmap.logging.minloglevel = 2
        if not file.exists():
            _build([describe(path) for path in references]).write(file.with_suffix(".part"))
            file.with_suffix(".part").replace(file)
        self._references, self._file = references, file
        self._index = pycolmap.VisualIndex.read(file)
        self._index.prepare()
        self._options = pycolmap.VisualIndex.QueryOptions(
            max_num_images=VERIFIED, num_images_after_verification=1, num_threads=1
        )
        self.words = int(self._index.num_visual_words())

    def query(self, arguments: tuple[Any, Any]) -> None:
        """Search and verify, for timing: the binding drops the result."""
        self._index.query(self._options, *arguments, [])

    def best(self, photos: Sequence[Raw]) -> list[str | None]:
        """Return the stem of each photo's best reference, through the pair generator, which does return results.

        That enters the photos into the index too, so it is given room for them among the verified.
        """
        with tempfile.TemporaryDirectory() as folder:
            database = pycolmap.Database.open(Path(folder) / "photos.db")
            camera = database.write_camera(pycolmap.Camera(model="SIMPLE_PINHOLE", width=1, height=1, params=[1, 0, 0]))
            ids = range(_PHOTO_IDS, _PHOTO_IDS + len(photos))
            for image, photo in zip(ids, photos, strict=True):
                database.write_image(pycolmap.Image(name=str(image), camera_id=camera, image_id=image), True)
                database.write_keypoints(image, photo.keypoints)
                database.write_descriptors(image, _descriptors(photo.descriptors))
            options = pycolmap.VocabTreePairingOptions(
                vocab_tree_path=shutil.copy(self._file, folder),  # it writes the index back
                num_images=VERIFIED + 4,
                num_images_after_verification=VERIFIED + 4,
                num_threads=1,
            )
            pairs = pycolmap.VocabTreePairGenerator(options, database, list(ids)).all_pairs()
            database.close()
        best = {photo: self._references[found - 1].stem for photo, found in reversed(pairs) if found < _PHOTO_IDS}
        return [best.get(image) for image in ids]


def describe(path: Path) -> Raw:
    """Return the features that rehue would index."""
    preview = open_image(path).preview(REFERENCE_SIDE)
    return Raw.of(reference_features(preview, FeatureKind.SIFT), preview)


def _build(references: Sequence[Raw]) -> Any:
    descriptors = np.concatenate([reference.descriptors for reference in references])
    words = 2 ** round(np.log2(len(descriptors) / FEATURES_PER_WORD))
    sample = np.random.default_rng(0).choice(descriptors, words * _TRAINING_PER_WORD, replace=False)
    index = pycolmap.VisualIndex.create(128, 64)
    options = pycolmap.VisualIndex.BuildOptions(num_visual_words=words, num_iterations=3, num_rounds=1, num_checks=64)
    index.build(options, _descriptors(sample).to_float())
    for image, reference in enumerate(references, start=1):
        if len(reference.keypoints):
            index.add(pycolmap.VisualIndex.IndexOptions(), image, *reference.arguments())
    index.prepare()
    return index


def _descriptors(rows: Bytes) -> Any:
    return pycolmap.FeatureDescriptors(pycolmap.FeatureExtractorType.SIFT, rows)

import numpy as np
import pytest

from rehue_server.retrieval.entry import REFERENCE_FEATURES, make_entry, read_features
from rehue_server.retrieval.vocabulary import default_vocabulary
from rehue_shared.errors import StorageError, TooFewFeaturesError
from rehue_shared.images import open_image
from support.pictures import picture


def test_an_entry_has_a_posting_and_a_patch_color_for_each_feature():
    entry = make_entry(open_image(picture("motorcycle")), default_vocabulary())
    stored = read_features(entry.features)
    assert entry.codes.shape == (REFERENCE_FEATURES, default_vocabulary().code_bytes)
    assert len(entry.words) == len(stored.coefficients) == REFERENCE_FEATURES
    assert stored.aspect == pytest.approx(741 / 500)

    places = np.rint(stored.keypoints.places * 741)
    corners = np.maximum(np.column_stack([places.real, places.imag]).astype(int) - 15, 0)
    means = [picture("motorcycle")[y : y + 30, x : x + 30].mean(axis=(0, 1)) for x, y in corners]
    assert np.abs(stored.colors - np.array(means)).mean() < 4

    with pytest.raises(StorageError, match="newer release"):
        read_features(b"\2" + entry.features[1:])


def test_a_plain_image_is_refused_with_the_reason():
    gradient = np.broadcast_to(np.arange(200, dtype=np.uint8)[:, None, None], (200, 200, 3)).copy()
    with pytest.raises(TooFewFeaturesError, match="too few features to be recognized: 0"):
        make_entry(open_image(gradient), default_vocabulary())

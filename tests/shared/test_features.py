import numpy as np
import pytest

from rehue_shared.choices import FeatureKind
from rehue_shared.features import DESCRIPTOR_LENGTHS, extract_features
from rehue_shared.images import Preview
from support.pictures import picture

each_kind = pytest.mark.parametrize("kind", FeatureKind)


def features_of(pixels, kind=FeatureKind.SIFT, **options):
    return extract_features(Preview(np.ascontiguousarray(pixels), **options), kind, pixels=30_000)


@each_kind
def test_a_quarter_turn_clockwise_moves_points_and_adds_a_quarter_to_angles(kind):
    upright, turned = features_of(picture("coffee"), kind), features_of(np.rot90(picture("coffee"), -1), kind)
    assert upright.descriptors.shape[1] == DESCRIPTOR_LENGTHS[kind]
    assert np.linalg.norm(upright.descriptors, axis=1) == pytest.approx(1, abs=1e-3)

    turned = turned[(upright.descriptors @ turned.descriptors.T).argmax(axis=1)]
    x, y = upright.points.T
    found = np.abs(turned.points - np.column_stack([1 - y, x])).max(axis=1) < 0.01
    assert found.mean() > 0.3
    assert np.median((turned.angles - upright.angles)[found] % 1) == pytest.approx(0.25, abs=0.01)
    assert np.median((turned.sizes / upright.sizes)[found]) == pytest.approx(1, abs=0.05)


@each_kind
@pytest.mark.parametrize("size", [(1, 1), (1, 640), (640, 2), (100, 100)])
@pytest.mark.parametrize("equalized", [False, True])
def test_a_blank_image_of_any_size_has_no_features(kind, size, equalized):
    found = extract_features(Preview(np.full((*size, 3), 90, np.uint8)), kind, pixels=30_000, equalized=equalized)
    assert found.points.shape == (0, 2)
    assert found.descriptors.shape == (0, DESCRIPTOR_LENGTHS[kind])


def test_what_lies_under_transparent_pixels_takes_no_part():
    pixels, opaque = picture("astronaut").copy(), np.zeros((512, 512), bool)
    opaque[:, :256] = True
    before = features_of(pixels, opaque=opaque)
    pixels[:, 256:] = picture("tissue")[:, 256:]
    assert np.array_equal(features_of(pixels, opaque=opaque).descriptors, before.descriptors)


def test_best_first_keeps_each_row_together():
    found = features_of(picture("cat"))
    ordered = found.best_first(found.sizes)
    assert (np.diff(ordered.sizes) <= 0).all()
    assert np.array_equal(ordered.descriptors[0], found.descriptors[found.sizes.argmax()])

import numpy as np
import pytest

from rehue_server.retrieval.keypoints import Keypoints, agree
from rehue_server.retrieval.verification import squared_distances, verify
from rehue_shared import geometry

TILTED = np.array([[0.3, -0.45, 0.55], [0.5, 0.35, 0.05], [0.25, 0.1, 1.0]])
CORNERS = np.array([0, 1, 1 + 1j, 1j])


def scatter(random, count):
    keypoints = Keypoints.of(random.random((count, 2)), random.uniform(0.01, 0.05, count), random.random(count), 1.0)
    return keypoints, random.normal(size=(count, 32))


def project(homography, places):
    return geometry.project(homography, np.column_stack([places.real, places.imag])) @ (1, 1j)


def view(seed, shown):
    """Verify a reference against a photo of its features chosen by `shown(places)`, among 150 that are clutter."""
    random = np.random.default_rng(seed)
    (reference, stored), (clutter, others) = scatter(random, 300), scatter(random, 150)
    rows = np.flatnonzero(shown(reference.places))[:30]
    places = project(TILTED, reference.places[rows])
    frames = project(TILTED, reference.places[rows] + reference.frames[rows]) - places
    others[:60] = stored[-60:]  # like the reference's features, but in the wrong places
    photo = Keypoints(np.append(places, clutter.places), np.append(frames, clutter.frames))
    seen = np.vstack([stored[rows], others]) + random.normal(0, 0.4, (len(rows) + 150, 32))
    return verify(photo, reference, squared_distances(seen, stored))


@pytest.mark.parametrize("seed", range(5))
def test_a_tilted_view_is_found_among_twice_as_many_false_matches(seed):
    verified = view(seed, lambda places: places.real > 0)
    assert verified.inliers >= 29
    assert (verified.in_photo < 30).all()
    assert verified.coverage > 0.7
    assert project(verified.homography, CORNERS) == pytest.approx(project(TILTED, CORNERS), abs=0.01)


def test_a_banner_has_many_inliers_and_little_coverage():
    verified = view(0, lambda places: places.imag < 0.12)
    assert verified.inliers >= 25
    assert verified.coverage < 0.25


@pytest.mark.parametrize("seed", range(5))
def test_false_matches_alone_give_next_to_nothing(seed):
    verified = view(seed, lambda places: places.real < 0)
    assert verified is None or verified.inliers < 5


def test_two_matches_agree_if_one_similarity_explains_both():
    reference = Keypoints(np.array([0, 1, 1, 1, 0]), np.ones(5))
    # Doubled and turned a quarter: right; in the wrong place; at the wrong angle; at the first one's place.
    photo = Keypoints(np.array([0, 2j, 2, 2j, 0]), np.array([2j, 2j, 2j, -2j, 2j]))
    assert agree(photo, reference, np.zeros(4, int), np.arange(1, 5)).tolist() == [True, False, False, False]


def test_packed_keypoints_stay_close():
    keypoints = scatter(np.random.default_rng(0), 200)[0]
    unpacked = Keypoints.unpack(keypoints.pack())
    assert unpacked.places == pytest.approx(keypoints.places, abs=0.003)
    assert unpacked.frames == pytest.approx(keypoints.frames, rel=0.02)

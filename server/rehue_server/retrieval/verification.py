"""The ratio test and the geometric check of one candidate."""

import cv2
import numpy as np

from rehue_server.retrieval.keypoints import TWIST, Keypoints, agree, extent
from rehue_shared.arrays import Floats, Integers
from rehue_shared.records import record

RATIO = 0.85  # looser than Lowe's 0.8, as the geometry that follows is strict
FARTHEST = 20.0  # squared distance of two descriptors, in steps, beyond which they hardly ever show the same point
REACHES = (0.08, 0.04, 0.022)  # how far an inlier may lie from its place, in the reference's longer side
FLATNESS = 3e-4  # pulls the fit toward an affine one: few points cannot then bend the far corners
STIFFNESS = 1e-4  # pulls it toward the keypoints' own size and angle, which decide where the points lie on a line
SEEDS = 3  # the fewest pairs that are worth fitting
MOST_SEEDS = 160  # the closest pairs are compared with each other, which takes time by the cube
NEIGHBORHOOD = 0.15  # an inlier vouches for the reference this far around it
_CELLS = 16  # along the longer side, for measuring area
_PRIOR = np.diag([STIFFNESS, STIFFNESS, 0, STIFFNESS, STIFFNESS, 0, FLATNESS, FLATNESS])


@record
class Verified:
    """Where a reference lies in the photo."""

    homography: Floats
    """3×3, from the reference's places to the photo's."""
    in_photo: Integers
    """The inliers among the photo's features, one for each place."""
    in_reference: Integers
    """Their partners."""
    coverage: float
    """The share of the reference's detailed area that lies near an inlier."""

    @property
    def inliers(self) -> int:
        """The number of distinct places that match."""
        return len(self.in_photo)


def verify(photo: Keypoints, reference: Keypoints, distances: Floats) -> Verified | None:
    """Find the largest set of like features that one view of a flat object explains, if there is any."""
    ours, theirs = _largest_agreement(photo, reference, *ratio_test(distances, MOST_SEEDS))
    if len(ours) < SEEDS:
        return None
    # With a placement to go by, the pairs that the ratio test dropped as ambiguous are safe to use.
    alike = np.divmod(np.flatnonzero(distances < FARTHEST), distances.shape[1])
    here, there = photo[alike[0]], reference[alike[1]]
    fitted = None
    for reach in REACHES:
        if fitted != (pairs := (ours.tobytes(), theirs.tobytes())):  # the same pairs would give the same fit
            fitted, homography = pairs, _fit(photo[ours], reference[theirs])
            misses = _misses(homography, here, there)
        near = misses < reach
        ours, theirs = alike[0][near], alike[1][near]
        if len(ours) < SEEDS:
            return None
    ours, theirs = one_to_one(photo, reference, ours, theirs)
    return Verified(homography, ours, theirs, _coverage(reference.places, theirs))


def in_fractions(homography: Floats, source_aspect: float, target_aspect: float) -> Floats:
    """Convert a homography between places to one between fractions of width and height."""
    return np.asarray(np.append(1 / extent(target_aspect), 1)[:, None] * homography * [*extent(source_aspect), 1])


def squared_distances(ours: Floats, theirs: Floats) -> Floats:
    """Return the (n, m) squared distances between the rows of two sets of coefficients."""
    distances = (-2 * ours) @ theirs.T
    distances += np.einsum("ij,ij->i", ours, ours)[:, None]
    distances += np.einsum("ij,ij->i", theirs, theirs)
    return np.asarray(distances)


def ratio_test(distances: Floats, most: int) -> tuple[Integers, Integers]:
    """Pair each feature with its nearest, if that is clearly nearer than the next. Keep the `most` closest pairs."""
    rows, nearest = np.arange(len(distances)), distances.argmin(axis=1)
    least, others = distances[rows, nearest], distances.copy()
    others[rows, nearest] = np.inf
    rows = rows[least < np.minimum(RATIO**2 * others[rows, others.argmin(axis=1)], FARTHEST)]  # argmin outruns min
    rows = rows[least[rows].argsort(kind="stable")[:most]]
    return rows, nearest[rows]


def _largest_agreement(
    photo: Keypoints, reference: Keypoints, ours: Integers, theirs: Integers
) -> tuple[Integers, Integers]:
    """Each pair of keypoints implies a similarity. Keep the pairs that agree with the best supported one."""
    if len(ours) < SEEDS:
        return ours, theirs
    rows = np.arange(len(ours))
    # A chance pair agrees with few of the others, so count the agreements among the supporters too.
    links = agree(photo[ours], reference[theirs], rows[:, None], rows).astype(np.float32)
    support = (links @ links) * links
    shared = support[support.sum(axis=1).argmax()]
    kept = shared > 0.4 * shared.max()
    return ours[kept], theirs[kept]


def _fit(here: Keypoints, there: Keypoints) -> Floats:
    """Fit a homography by linear least squares about the pairs' centers, held near the similarity that they imply."""
    means = np.array([here.places, there.places, here.frames / there.frames]).sum(axis=1) / len(here.places)
    here_center, there_center, turn = means.tolist()
    source, target = there.places - there_center, (here.places - here_center) / turn
    terms = np.empty((9, len(source)), complex)  # one for each parameter, and then what they are to explain
    terms[0], terms[1], terms[2] = source.real, source.imag, 1
    terms[3:6], terms[6:8], terms[8] = 1j * terms[:3], -target * terms[:2], target - source
    normal = terms.view(float)[:8] @ terms.view(float).T
    a, b, c, d, e, f, g, h = cv2.solve(normal[:, :8] + _PRIOR, normal[:, 8:])[1].ravel().tolist()
    centered = np.array([[1 + a, b, c], [d, 1 + e, f], [g, h, 1]])
    return np.asarray(_similarity(turn, here_center).dot(centered).dot(_similarity(1, -there_center)))


def _similarity(turn: complex, shift: complex) -> Floats:
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag], [0, 0, 1]], float)


def _misses(homography: Floats, here: Keypoints, there: Keypoints) -> Floats:
    """Return how far each pair lies from its place, in the reference's units: infinite at another size or angle."""
    places = _project(homography, there.places)
    frames = _project(homography, there.places + there.frames) - places
    scale = np.abs(frames) + 1e-12
    alike = np.abs(frames - here.frames) < TWIST * scale
    return np.where(alike, np.abs(places - here.places) * np.abs(there.frames) / scale, np.inf)


def _project(homography: Floats, places: Floats) -> Floats:
    pairs = places.view(places.real.dtype).reshape(1, -1, 2)
    return np.asarray(cv2.perspectiveTransform(pairs, homography).view(places.dtype).ravel())


def one_to_one(photo: Keypoints, reference: Keypoints, ours: Integers, theirs: Integers) -> tuple[Integers, Integers]:
    """Count each place once: a keypoint with two orientations is no more evidence than one."""
    first = np.unique(photo.places[ours], return_index=True)[1]
    first = first[np.unique(reference.places[theirs[first]], return_index=True)[1]]
    return ours[first], theirs[first]


def _coverage(places: Floats, inliers: Integers) -> float:
    """Measure by area, not by features, of which a title may hold most. Blank areas cannot match, so do not count."""
    cells = np.flatnonzero(
        np.bincount((places.real * _CELLS).astype(int) * _CELLS + (places.imag * _CELLS).astype(int))
    )
    centers = (cells // _CELLS + 0.5 + 1j * (cells % _CELLS + 0.5)) / _CELLS
    return float((np.abs(places[inliers, None] - centers) < NEIGHBORHOOD).any(axis=0).mean())

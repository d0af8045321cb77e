"""The ratio test and the geometric check of one candidate."""

from dataclasses import dataclass

import numpy as np

from rehue_server.retrieval.keypoints import TWIST, Keypoints, agree, extent
from rehue_shared.arrays import Floats, Integers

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


@dataclass(frozen=True)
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
    fitted = None
    for reach in REACHES:
        if fitted != (pairs := (ours.tobytes(), theirs.tobytes())):  # the same pairs would give the same fit
            fitted, homography = pairs, _fit(photo, reference, ours, theirs)
            misses = _misses(homography, photo, reference, *alike)
        ours, theirs = (side[misses < reach] for side in alike)
        if len(ours) < SEEDS:
            return None
    ours, theirs = one_to_one(photo, reference, ours, theirs)
    return Verified(homography, ours, theirs, _coverage(reference.places, theirs))


def project(homography: Floats, places: Floats) -> tuple[Floats, Floats]:
    """Map complex places, and return them with their depths, which are positive in front of the camera."""
    (a, b, c), (d, e, f), (g, h, i) = homography.tolist()
    depths = g * places.real + h * places.imag + i
    mapped = complex(a, d) * places.real + complex(b, e) * places.imag + complex(c, f)
    return mapped / np.maximum(depths, 1e-6), depths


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
    others = distances.copy()
    others[rows, nearest] = np.inf
    passed = distances[rows, nearest] < np.minimum(RATIO**2 * others.min(axis=1), FARTHEST)
    rows = rows[passed][np.argsort(distances[rows, nearest][passed], kind="stable")[:most]]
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


def _fit(photo: Keypoints, reference: Keypoints, ours: Integers, theirs: Integers) -> Floats:
    """Fit a homography by linear least squares about the pairs' centers, held near the similarity that they imply."""
    here, there = photo.places[ours], reference.places[theirs]
    here_center, there_center = here.sum() / len(ours), there.sum() / len(ours)
    turn = (photo.frames[ours] / reference.frames[theirs]).sum() / len(ours)
    source, target = there - there_center, (here - here_center) / turn
    x, y, one = source.real, source.imag, np.ones(len(ours))
    rows = np.array([x, y, one, 1j * x, 1j * y, 1j * one, -x * target, -y * target])
    conjugate = rows.conj()
    change = np.linalg.solve((conjugate @ rows.T).real + _PRIOR, (conjugate @ (target - source)).real)
    centered = np.append(change, 0).reshape(3, 3) + np.eye(3)
    return np.asarray(_similarity(turn, here_center) @ centered @ _similarity(1, -there_center))


def _similarity(turn: complex, shift: complex) -> Floats:
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag], [0, 0, 1]])


def _misses(homography: Floats, photo: Keypoints, reference: Keypoints, ours: Integers, theirs: Integers) -> Floats:
    """Return how far each pair lies from its place, in the reference's units: infinite at another size or angle."""
    there, frames = reference.places[theirs], reference.frames[theirs]
    places, ends = project(homography, np.stack([there, there + frames]))[0]
    scale = np.abs(ends - places) + 1e-12
    alike = np.abs(ends - places - photo.frames[ours]) < TWIST * scale
    return np.where(alike, np.abs(places - photo.places[ours]) * np.abs(frames) / scale, np.inf)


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

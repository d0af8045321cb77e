"""Answering a request for twins: find where they differ, and cut that window out of each."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from rehue_server.retrieval.originals import Originals
from rehue_server.retrieval.postings import Candidate, Index
from rehue_server.retrieval.relatives import TWIN, family
from rehue_shared.arrays import Bytes, Floats
from rehue_shared.comparison import blur, likeness, regions
from rehue_shared.geometry import from_pixels, head_on, in_view
from rehue_shared.records import record
from rehue_shared.swatch import Box, box_matrix
from rehue_shared.wire.reader import tag_of
from rehue_shared.wire.twins import MAX_PATCH_SIDE, MAX_PATCHES, TwinsReply, TwinsRequest

SURVEYED = 24  # twins that are searched for the places where they differ
DIFFERENT = 0.13  # of the range of a channel: more than two scans of one print differ by, once their tones are matched
SPECK = 10  # pixels that differ in one place without being a character
MARGIN = 0.03  # around what differs, in longer sides: shared detail there lines the photo up
PATCH_PIXELS, ALL_PIXELS = 2_000, 30_000  # the least for one patch, and what a few may take together


@record
class _Twin:
    candidate: Candidate
    homography: Floats
    """From fractions of the reference that was asked about to fractions of this one."""


@record
class _Difference:
    homography: Floats
    """The twin's, refined on the pixels."""
    pixels: Bytes
    """Packed bits: the pixels of the reference's picture where the twin shows something else."""


def compare_twins(request: TwinsRequest, reference: Candidate, index: Index) -> TwinsReply:
    """Return patches of a reference and its twins: all of a few, else a varied choice, and then the likeliest."""
    originals = index.originals
    everyone = [
        _Twin(reference, np.eye(3)),
        *(_Twin(other, relation.homography) for other, relation in family(reference, index, TWIN)),
    ]
    twins = [twin for twin in everyone if not request.among or tag_of(twin.candidate.sha256) in request.among]
    picture = originals.picture(reference)
    if len(twins) < 2:
        return TwinsReply()
    if picture is None:
        return TwinsReply(remaining=len(twins))
    surveyed = [twins[place] for place in np.unique(np.linspace(0, len(twins) - 1, SURVEYED).astype(int))]
    differences = [_difference(reference, twin, originals) for twin in surveyed]
    if any(difference is None for difference in differences):
        return TwinsReply(remaining=len(twins))
    shape = picture.shape[:2]
    masks = [np.unpackbits(each.pixels, count=picture.size // 3).reshape(shape) for each in differences if each]
    windows = _windows(np.mean(masks, axis=0, dtype=np.float32))
    if not windows:
        return TwinsReply(twins={tag_of(twin.candidate.sha256): twin.candidate.name for twin in twins[:MAX_PATCHES]})
    if request.skip >= len(windows):
        return TwinsReply()
    window = windows[request.skip]
    size = _patch_size(window, shape, len(twins))
    refined = {twin.candidate.id: each.homography for twin, each in zip(surveyed, differences, strict=True) if each}
    patches, names = {}, {}
    for twin in twins:
        if (pixels := originals.picture(twin.candidate)) is not None:
            tag, homography = tag_of(twin.candidate.sha256), refined.get(twin.candidate.id, twin.homography)
            patches[tag], names[tag] = _cut(pixels, homography @ box_matrix(window), size), twin.candidate.name
    chosen = _choose(patches, request.likenesses)
    if not chosen:
        return TwinsReply()
    remaining = len(patches.keys() - request.likenesses.keys()) - len(chosen)
    return TwinsReply.of(window, {tag: names[tag] for tag in chosen}, [patches[tag] for tag in chosen], remaining)


def _difference(reference: Candidate, twin: _Twin, originals: Originals) -> _Difference | None:
    """Find where a twin differs from the reference by more than tone, sharpness and a pixel's shift."""

    def derive() -> _Difference | None:
        ours, theirs = originals.picture(reference), originals.picture(twin.candidate)
        if ours is None or theirs is None:
            return None
        rows, columns = ours.shape[:2]
        homography = _refined(ours, theirs, twin.homography)
        seen = _cut(theirs, homography, (columns, rows))
        softness = 0.7 * max(1.0, max(ours.shape) / max(theirs.shape))
        first, second = (blur(pixels.astype(np.float32) / 255, softness) for pixels in (ours, seen))
        second = _in_tones_of(first, second)
        apart = np.maximum(_beyond(first, second), _beyond(second, first)) > DIFFERENT
        inner = cv2.erode(
            in_view(None, homography, columns, rows).astype(np.uint8), np.ones((9, 9), np.uint8), borderValue=0
        )
        return _Difference(homography, np.packbits(apart & (inner > 0)))

    return originals.keep(("difference", reference.sha256, twin.candidate.sha256), derive)


def _refined(ours: Bytes, theirs: Bytes, homography: Floats) -> Floats:
    """Correct a homography by optical flow, unless the two are one template's and need none."""
    rows, columns = ours.shape[:2]
    first, second = (
        cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) for pixels in (ours, _cut(theirs, homography, (columns, rows)))
    )
    corners = cv2.goodFeaturesToTrack(first, 120, 0.02, max(rows, columns) / 24)
    if corners is None or len(corners) < 12:
        return homography
    moved = cv2.calcOpticalFlowPyrLK(first, second, corners, None, winSize=(15, 15), maxLevel=1)[0]
    if np.median(np.abs(moved - corners)) < 0.1:
        return homography
    step = cv2.findHomography(corners, moved, cv2.RANSAC, 1.0)[0]
    to_fractions = from_pixels(columns, rows)
    return homography if step is None else homography @ to_fractions @ step @ np.linalg.inv(to_fractions)


def _in_tones_of(wanted: Floats, pixels: Floats) -> Floats:
    """Apply the gain and the offset, for each channel, that bring most of the pixels close to the wanted ones."""
    x, y = (each[::6, ::6].reshape(-1, 3) for each in (pixels, wanted))
    gain, offset = np.ones(3), np.zeros(3)
    for _ in range(4):
        weight = 1 / (1 + ((y - gain * x - offset) ** 2).sum(axis=1, keepdims=True) / DIFFERENT**2) ** 2
        mean_x, mean_y = ((weight * each).sum(axis=0) / weight.sum() for each in (x, y))
        gain = ((weight * (x - mean_x) * (y - mean_y)).sum(axis=0) + 1) / ((weight * (x - mean_x) ** 2).sum(axis=0) + 1)
        offset = mean_y - gain * mean_x
    return np.asarray(pixels * gain + offset, np.float32)


def _beyond(one: Floats, other: Floats) -> Floats:
    """How far each pixel of one picture lies outside the range of the other's around it."""
    around = np.ones((3, 3), np.uint8)
    red, green, blue = cv2.split(np.maximum(one - cv2.dilate(other, around), cv2.erode(other, around) - one))
    return np.asarray(np.maximum(np.maximum(red, green), blue))


def _windows(differing: Floats) -> list[Box]:
    """Box the places where twins differ, the weightiest first. `differing` is the share that do, at each pixel."""
    rows, columns = differing.shape
    reach = 2 * round(MARGIN * max(rows, columns)) + 1
    marked = ((differing > 0) & (differing < 1)).astype(np.uint8)
    places = regions(cv2.dilate(marked, np.ones((reach, reach), np.uint8)) > 0)
    places = [place for place in places if marked[place].sum() > SPECK]
    places.sort(key=lambda place: -float((differing * (1 - differing))[place].sum()))
    boxes = (cv2.boundingRect(place.astype(np.uint8)) for place in places)
    return [(x / columns, y / rows, (x + width) / columns, (y + height) / rows) for x, y, width, height in boxes]


def _patch_size(window: Box, shape: Sequence[int], twins: int) -> tuple[int, int]:
    left, top, right, bottom = window
    sides = np.array([(right - left) * shape[1], (bottom - top) * shape[0]])
    pixels = max(PATCH_PIXELS, ALL_PIXELS / twins)
    sides *= min(1.0, np.sqrt(pixels / sides.prod()), MAX_PATCH_SIDE / sides.max())
    columns, rows = np.maximum(2 * np.rint(sides / 2), 8).astype(int)  # even, as WebP halves the colors' resolution
    return int(columns), int(rows)


def _cut(pixels: Bytes, placement: Floats, size: tuple[int, int]) -> Bytes:
    """Resample a part of a picture, averaging where that reduces it."""
    area = abs(np.linalg.det(placement / placement[2, 2])) * pixels.shape[0] * pixels.shape[1]
    factor = int(np.clip(np.rint(np.sqrt(area / (size[0] * size[1]))), 1, 8))
    return cv2.resize(
        head_on(pixels, placement, size[0] * factor, size[1] * factor), size, interpolation=cv2.INTER_AREA
    )


def _choose(patches: Mapping[str, Bytes], likenesses: Mapping[str, float]) -> list[str]:
    """Pick the patches to send, of those that the client has not seen."""
    tags = list(patches)
    unseen = [place for place, tag in enumerate(tags) if tag not in likenesses]
    if len(unseen) <= MAX_PATCHES:
        return [tags[place] for place in unseen]
    stack = np.array([patches[tag] for tag in tags], np.float32)
    if seen := [place for place, tag in enumerate(tags) if tag in likenesses]:
        # The right twin is like the patches that were sent in the same measure as the photo is.
        profiles = likeness(stack[unseen], stack[seen])
        wanted = np.array([likenesses[tags[place]] for place in seen])
        fits = np.nan_to_num(_correlations(profiles, wanted))
        return [tags[unseen[place]] for place in np.argsort(-fits)[:MAX_PATCHES]]
    chosen, nearest = [0], likeness(stack, stack[:1])[:, 0]
    while len(chosen) < MAX_PATCHES:
        nearest[chosen] = np.inf
        chosen.append(int(nearest.argmin()))
        nearest = np.maximum(nearest, likeness(stack, stack[chosen[-1:]])[:, 0])
    return [tags[place] for place in chosen]


def _correlations(rows: Floats, wanted: Floats) -> Floats:
    rows, wanted = rows - rows.mean(axis=1, keepdims=True), wanted - wanted.mean()
    return np.asarray(rows @ wanted / (np.linalg.norm(rows, axis=1) * np.linalg.norm(wanted) + 1e-9))

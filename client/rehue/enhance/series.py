"""Make the frames of one scene look alike: each takes a key frame's look, with its own exposure and white balance."""

from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from rehue.enhance.scenes import View, shared_colors
from rehue_shared.adjustment.controls import CONTROLS, adjust
from rehue_shared.adjustment.fitting import differences_from, solve
from rehue_shared.arrays import Floats
from rehue_shared.color import to_floats

# A frame is compared with only these many others, so that time grows in step with a folder.
_NEIGHBORS = 4  # on each side, in the folder's order
_LOOKALIKES = 16
_OUTLIER = 0.04  # in CIELAB / 100; beyond it a pair of colors counts less and less, since something moved or clipped
_INVISIBLE = 0.002  # a mean difference on that scale
_CLEARLY_BETTER = 1.25  # less would let a curve fit the noise in colors that are paired across viewpoints
_CONSENSUS = 2  # the weight of a key frame's distance from the usual result, against that of its own change
_BLOWN = 250  # of 255, in every channel
_Links = list[list[int]]


@dataclass(frozen=True)
class Member:
    """A frame's place in its series."""

    settings: Floats
    series: int
    """Counts from 1, in the order of each series' first frame."""
    frames: int


def even_out(
    views: Sequence[View], own: Sequence[Floats], fixed: Collection[str], *, first_leads: bool
) -> list[Member]:
    """Group frames into series, and return each one's settings. `own` are those that each would get alone.

    Each series' key frame keeps its own. With `first_leads` that is its first frame. The `fixed` controls are the same
    in all frames.
    """
    links = _link(views)
    members: dict[int, Member] = {}
    series = 0
    for first in range(len(views)):
        if first in members:
            continue
        frames = [first, *(frame for frame, _ in _walk(links, first))]
        key = first if first_leads else _key_frame(frames, views, own)
        settings = {key: own[key]}
        for frame, leader in _walk(links, key):
            matched = match_settings(views[leader], views[frame], settings[leader], fixed)
            settings[frame] = own[frame] if matched is None else matched
        series += 1
        members |= {frame: Member(settings[frame], series, len(frames)) for frame in frames}
    return [members[frame] for frame in range(len(views))]


def match_settings(leader: View, frame: View, settings: Floats, fixed: Collection[str] = ()) -> Floats | None:
    """Return the settings under which `frame` looks as `leader` does under `settings`; None if it is another scene."""
    if shared := shared_colors(leader, frame):
        leading, following = shared
    elif shared := shared_colors(frame, leader):  # the ratio test is not symmetric
        following, leading = shared
    else:
        return None
    every = len(leading) // 256 + 1
    colors, errors_of = following[::every], differences_from(adjust(leading[::every], settings))

    def differences(tries: Floats) -> Floats:
        errors = errors_of(adjust(colors, tries))
        softened: Floats = errors / np.sqrt(np.sqrt(1 + np.square(errors / _OUTLIER)))
        return softened

    plain = solve(differences, settings, {"exposure", "temperature", "tint"} - set(fixed))
    # Fitted to what the leader shows in their place, the frame's blown areas would be tinted.
    whites = ("white_red", "white_blue") if frame.thumbnail.min(axis=1).max() > _BLOWN else ()
    # Under a camera's tone curve, or where a frame is clipped, a stop is more than a gain. It takes a curve to undo.
    curved = solve(differences, plain, CONTROLS.keys() - {"backlight", *whites, *fixed})
    plain_error, curved_error = np.abs(differences(np.stack([plain, curved]))).mean(axis=(1, 2))
    return curved if plain_error > max(_INVISIBLE, _CLEARLY_BETTER * curved_error) else plain


def _link(views: Sequence[View]) -> _Links:
    """Return, for each frame, the frames of its scene that were found."""
    links: _Links = [[] for _ in views]
    layouts, tried = np.array([view.layout for view in views]), set()
    for frame, view in enumerate(views):
        alike = np.argsort(-(layouts @ view.layout), kind="stable")[: _LOOKALIKES + 1].tolist()
        for other in [*alike, *range(max(frame - _NEIGHBORS, 0), frame)]:
            if other != frame and (pair := frozenset((frame, other))) not in tried:
                tried.add(pair)
                if shared_colors(view, views[other]):
                    links[frame].append(other)
                    links[other].append(frame)
    return links


def _walk(links: _Links, start: int) -> list[tuple[int, int]]:
    """Return each other frame of a series with its leader, breadth first so that errors add up least."""
    seen, queue, steps = {start}, deque([start]), []
    while queue:
        leader = queue.popleft()
        for frame in links[leader]:
            if frame not in seen:
                seen.add(frame)
                queue.append(frame)
                steps.append((frame, leader))
    return steps


def _key_frame(frames: Sequence[int], views: Sequence[View], own: Sequence[Floats]) -> int:
    """Choose a frame that needs little, which leaves little to guess, and that ends about as the others would alone.

    The first test by itself would prefer a frame whose fault was overlooked, and hand that fault to all.
    """
    before = to_floats(np.array([views[frame].thumbnail for frame in frames]))
    after = adjust(before, np.array([own[frame] for frame in frames]))
    means = after.mean(axis=1)
    change, oddness = np.abs(after - before).mean(axis=(1, 2)), np.abs(means - np.median(means, axis=0)).mean(axis=1)
    return frames[int((change + _CONSENSUS * oddness).argmin())]

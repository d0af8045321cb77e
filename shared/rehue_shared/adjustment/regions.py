"""The backlight mask of a photo: which of its regions are dark. It never leaves the client."""

import cv2
import numpy as np

from rehue_shared.adjustment.controls import backlight_mask
from rehue_shared.arrays import Bytes, Floats
from rehue_shared.color import largest_channel, to_bytes, to_floats

_REACH = 0.25  # of the long side: how far brightness is averaged where no edge stops it
_STEP = 0.2  # across 3 × 3 pixels; less than this is texture
_EDGE = 9  # levels of 255, between neighbors' square roots; more lifts texture as one region, and lets halos through


def region_brightness(pixels: Bytes) -> Floats:
    """Return (height, width) in 0..1: the largest channel, smoothed within regions and not across their edges.

    The smoother is weighted least squares (Farbman and others, 2008), as solved by Min and others (2014).
    """
    # A pixel that straddles an edge would let light through it, so each takes the nearer side.
    brightness = to_floats(largest_channel(pixels))
    low, high = cv2.erode(brightness, None), cv2.dilate(brightness, None)
    snapped = np.where(brightness - low < high - brightness, low, high)
    roots = np.sqrt(np.where(high - low > _STEP, snapped, brightness))
    smoothness = (_REACH * max(roots.shape)) ** 2
    smooth: Floats = cv2.ximgproc.fastGlobalSmootherFilter(to_bytes(roots), roots, smoothness, _EDGE)
    return smooth * smooth


def measure_mask(pixels: Bytes) -> Floats:
    """Return (height, width): the share of the backlight control that each pixel of a preview gets."""
    mask: Floats = backlight_mask(region_brightness(pixels))
    return mask

"""Turn the colors of a core into the numbers that the network reads."""

import numpy as np

from rehue_shared.arrays import Floats
from rehue_shared.color import luma
from rehue_shared.signature.core import EDGES, LADDER, PALETTE, PEAKS, TAILS, VIVID

_DARK = 0.02  # added before a logarithm or a division, so that rounding near black does not dominate
_PALETTE_RANKS = [3, 14, 36, 72, 108, 130, 141]
_LADDER_THIRDS = [0, 4, 7, 10, 13, 16, 18]  # where to start each group of rungs whose color is pooled
_HUES = np.arange(10) * (2 * np.pi / 10)
_HUE_AXES = np.stack([np.cos(_HUES), np.sin(_HUES)]).astype(np.float32)
_OPPONENTS = np.array([[0.707, 0, -0.707], [-0.408, 0.816, -0.408]], np.float32).T  # warmth and greenness


def describe(colors: Floats) -> Floats:
    """Return (n, features) for n cores, given as colors (n, 214, 3) in 0..1."""
    tones = luma(colors[:, LADDER])
    black = tones[:, 1:2]
    span = np.abs(tones[:, -2:-1] - black) + _DARK
    # The same photo with its levels stretched shows the shape of tones and colors, apart from exposure and haze.
    stretched = (colors - black[..., None]) / span[..., None]
    parts = [
        *_ends(colors),
        tones,
        np.log(span),
        luma(stretched[:, LADDER])[:, 2:-2],
        *_casts(colors, stretched),
        *_colorfulness(colors[:, PALETTE], span),
        *_layout(stretched),
    ]
    return np.concatenate([part.reshape(len(colors), -1) for part in parts], axis=1, dtype=np.float32)


def _ends(colors: Floats) -> list[Floats]:
    """How near each channel comes to black and to white. A finished photo nearly touches both."""
    tails, peaks = colors[:, TAILS].reshape(-1, 5, 6, 3), colors[:, PEAKS]
    keys = [_largest(tails[:, 3]), _smallest(tails[:, 4]), _largest(peaks), _smallest(peaks), luma(peaks)]
    gaps = []
    for levels in keys:
        low, high = np.split(levels, 2, axis=1)
        gaps += [low, 1 - high]
    return [*gaps[4:8], *(np.log(gap + _DARK) for gap in gaps)]


def _casts(colors: Floats, stretched: Floats) -> list[Floats]:
    """The color of what is usually neutral: each zone of tones, the ends of each channel, and the steps at edges."""
    zones = np.add.reduceat(colors[:, LADDER], _LADDER_THIRDS, axis=1)
    zones /= np.diff(_LADDER_THIRDS, append=20)[:, None]
    tails = colors[:, TAILS].reshape(-1, 5, 6, 3)
    channel_ends = tails[:, :3].diagonal(axis1=1, axis2=3)
    whitest = tails[:, 4, 3:]
    dark, bright = np.split(colors[:, EDGES], 2, axis=1)
    neutrals = np.concatenate([zones, channel_ends, colors[:, PEAKS], whitest, np.abs(bright - dark)], axis=1)
    vivid = (stretched[:, VIVID] @ _OPPONENTS).reshape(-1, 2, 4, 2).diagonal(axis1=1, axis2=3)
    return [_soften(np.log(neutrals + 2 * _DARK) @ _OPPONENTS, 0.1), _soften(vivid, 0.1)]


def _colorfulness(palette: Floats, span: Floats) -> list[Floats]:
    """How strong the colors are, how they spread around their mean, and which hues they have."""
    opponents = palette @ _OPPONENTS
    chroma = np.hypot(opponents[..., 0], opponents[..., 1]) + 1e-3
    largest = _largest(palette)
    saturation = (largest - _smallest(palette)) / (largest + _DARK)
    mean = np.einsum("npc->nc", opponents) / opponents.shape[1]
    spread = np.sqrt(np.maximum(np.einsum("npc,npc->nc", opponents, opponents) / opponents.shape[1] - mean**2, 0))
    nearness = np.maximum((opponents / (chroma[..., None] + 0.01)) @ _HUE_AXES - 0.6, 0) ** 2
    return [
        _soften(np.sort(chroma)[:, _PALETTE_RANKS] / span, 0.05),
        np.sort(saturation)[:, _PALETTE_RANKS],
        _soften(mean / span, 0.05),
        _soften(spread / span, 0.02),
        np.sqrt(np.einsum("nph->nh", nearness) / nearness.shape[1]),
    ]


def _layout(stretched: Floats) -> list[Floats]:
    """Where the light is, how busy the picture is, and how much of it is flat. Mirroring changes none of these."""
    cells = stretched[:, PALETTE].reshape(-1, 9, 16, 3)
    bands = luma(cells).reshape(-1, 9, 4, 4).mean(axis=3)
    brightness, contrast = bands.mean(axis=2), np.abs(bands[..., 3] - bands[..., 0])
    regions = np.zeros((9, 4), np.float32)
    regions[:3, 0], regions[4, 1], regions[[3, 5], 2], regions[6:, 3] = 1 / 3, 1, 1 / 2, 1 / 3
    steps = np.abs(np.diff(bands, axis=2)).reshape(-1, 27)
    dark, bright = np.split(luma(stretched[:, EDGES]), 2, axis=1)
    return [
        brightness @ regions,
        np.sqrt(contrast @ regions),
        _soften(regions.T @ (np.einsum("ncpk->nck", cells) / 16 @ _OPPONENTS), 0.1),
        np.log(np.sort(steps)[:, [3, 8, 13, 22]] + 0.005),
        np.log(np.abs(bright - dark) + 0.01),
        dark + bright,
    ]


def _largest(colors: Floats) -> Floats:
    return np.maximum(np.maximum(colors[..., 0], colors[..., 1]), colors[..., 2])


def _smallest(colors: Floats) -> Floats:
    return np.minimum(np.minimum(colors[..., 0], colors[..., 1]), colors[..., 2])


def _soften(values: Floats, scale: float) -> Floats:
    """Keep values up to `scale` as they are, and compress larger ones, so that no outlier swamps the network."""
    return np.asarray(np.arcsinh(values / scale))

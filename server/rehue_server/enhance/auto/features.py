"""Turn cores into the numbers that the networks read: mostly soft histograms of tone and of log-chroma."""

import numpy as np

from rehue_shared.adjustment.controls import Controls
from rehue_shared.arrays import Floats
from rehue_shared.color import OPPONENT_AXES, largest_channel, luma, smallest_channel
from rehue_shared.signature.core import RANKS, Core

_BLACK, _WHITE = RANKS.index(0.001), RANKS.index(0.995)  # the quantiles that stand for a photo's ends
_CHROMA_AXES = OPPONENT_AXES[1:].T.astype(np.float32)
_STRONGEST = [-1, -2, -4, -8, -16, -32, -64, -96]  # ranks in the palette
_DARK = 0.01  # added before a logarithm or a division, so that rounding near black does not dominate


def extract_features(cores: Core) -> Floats:
    """Return (n, features) for n cores."""
    levels = luma(cores.quantiles)
    black, white = levels[:, _BLACK, None], levels[:, _WHITE, None]
    span = np.abs(white - black) + _DARK
    floor = (0.04 * white + 0.004)[..., None]
    chroma = _log_chroma(cores.palette, floor)
    relative = (luma(cores.palette) - black) / span
    blown = cores.traits[:, -1]
    parts = [
        *_levels(cores, levels, black, span),
        *_ends(cores),
        *_illuminants(cores, floor),
        *_tones(cores),
        *_zones(cores, chroma, relative),
        *_saturations(cores, span),
        *_chroma_histograms(cores, chroma, relative, _edge_chroma(cores, floor)[:, 1:2]),
        blown[:, :1],
        np.sqrt(blown[:, :1]) * np.column_stack([np.ones(len(blown)), blown[:, 1:]]),
    ]
    return np.concatenate([part.reshape(len(levels), -1) for part in parts], axis=1, dtype=np.float32)


def classic_estimates(cores: Core) -> Floats:
    """Return settings (n, 15) after auto-levels and gray edge. The network says how much of each to take."""
    red, green, blue = cores.quantiles[:, _BLACK].T
    top = largest_channel(cores.quantiles[:, _WHITE + 1])
    stretched = (top - green).clip(0) / (1 + _DARK - green) + _DARK
    warmth, magenta = _edge_chroma(cores, _DARK)[:, 1].T
    estimates = Controls(
        exposure=-2 * np.log2(stretched),
        white_point=(1 - stretched).clip(0, 0.15),
        black_point=green,
        black_red=red - green,
        black_blue=blue - green,
        temperature=-3 * warmth,
        tint=-2 * magenta,
    )
    return np.stack(np.broadcast_arrays(*estimates), axis=1, dtype=np.float32)


def _levels(cores: Core, levels: Floats, black: Floats, span: Floats) -> list[Floats]:
    """The tones as they are, in stops, and stretched; how near the ends come to black and white; and local contrast."""
    dark, bright = map(luma, cores.edges)
    return [
        levels,
        np.log(levels + _DARK),
        np.arcsinh((levels - black) / span),
        np.log(span),
        np.log(1 + 2 * _DARK - largest_channel(cores.quantiles[:, -5:])),
        np.log(1 + 2 * _DARK - smallest_channel(cores.quantiles[:, -5:])),
        np.log(_DARK + smallest_channel(cores.quantiles[:, :5])),
        smallest_channel(cores.quantiles[:, :3]),
        largest_channel(cores.quantiles[:, -3:]),
        np.log(np.abs(bright - dark) / span + _DARK),
        np.arcsinh((bright + dark - 2 * black) / span),
    ]


def _ends(cores: Core) -> list[Floats]:
    """How near whole pixels come to black and white, and where they pile up, as they do where a camera clipped."""
    levels, top = cores.levels, cores.quantiles[:, -5:]
    span = np.abs(levels[:, _WHITE, 1] - levels[:, _BLACK, 1])[:, None, None] + 2 * _DARK
    return [
        levels,
        np.log(levels[:, :4] + _DARK),
        np.log(1 + _DARK - levels[:, -5:]),
        np.log(np.abs(np.diff(levels, axis=1)) / span + _DARK),
        np.log(np.abs(np.diff(top, axis=1)) / span + _DARK),
        _compress(_log_chroma(top, 3 * _DARK), 0.05),
    ]


def _saturations(cores: Core, span: Floats) -> list[Floats]:
    """The strongest colors. A finished photo has some that near the edge of the gamut."""
    largest = largest_channel(cores.palette)
    chroma = largest - smallest_channel(cores.palette)
    saturations, chromas = (np.sort(values)[:, _STRONGEST] for values in (chroma / (largest + 5 * _DARK), chroma))
    return [np.log(1 + 3 * _DARK - saturations), np.log(chromas / span + _DARK)]


def _illuminants(cores: Core, floor: Floats) -> list[Floats]:
    """The color of what is usually neutral: each channel's quantiles, with and without its black, and edges."""
    above_black = np.abs(cores.quantiles[:, 7::2] - cores.quantiles[:, _BLACK, None])
    estimates = [_log_chroma(cores.quantiles, floor), _log_chroma(above_black, floor), _edge_chroma(cores, floor)]
    return [
        *(_compress(estimate, 0.15) for estimate in estimates),
        _compress(cores.quantiles[:, :4] @ _CHROMA_AXES, 0.02),
    ]


def _tones(cores: Core) -> list[Floats]:
    """Histograms of brightness, overall and by texture and place; of each channel; and of texture."""
    shares = cores.shares[:, None]
    texture = cores.traits[:, :-1, 1]
    tones = _bins(np.sqrt(luma(cores.palette)), 0.1, 1, 12)
    channels = _bins(np.sqrt(cores.palette.mT), 0, 1, 7)
    return [
        np.sqrt(_weightings(cores) @ tones),
        np.sqrt(shares[:, None] @ channels),
        np.sqrt(shares @ _bins(np.log(texture + 0.002), -6, -1, 8)),
        np.log(np.square(shares).sum(axis=2)),
    ]


def _zones(cores: Core, chroma: Floats, relative: Floats) -> list[Floats]:
    """For six zones from the photo's black to its white: the color, its spread, the saturation, texture and place."""
    zones = _bins(relative, 0, 1, 6).mT * cores.shares[:, None]
    zones /= zones.sum(axis=2, keepdims=True) + 1e-4
    largest = largest_channel(cores.palette)
    saturation = (largest - smallest_channel(cores.palette)) / (largest + 2 * _DARK)
    means = zones @ chroma
    spreads = np.sqrt(np.abs(zones @ (chroma * chroma) - means * means))
    traits = zones @ cores.traits[:, :-1, 1:]
    return [
        _compress(means, 0.15),
        np.log(spreads + 0.01),
        np.sqrt(zones @ saturation[..., None]),
        np.sqrt(cores.shares[:, None] @ _bins(saturation, 0, 1, 8)),
        np.log(traits[..., 0] + 0.005),
        traits[..., 1:],
    ]


def _chroma_histograms(cores: Core, chroma: Floats, relative: Floats, gray_edge: Floats) -> list[Floats]:
    """A cast shifts a log-chroma histogram and keeps its shape (Barron, 2015), so one is centered on a first guess."""
    plain, textured, _, _ = np.moveaxis(_weightings(cores) * (relative.clip(0, 1) + 0.1)[:, None], 1, 0)

    def histogram(points: Floats, weights: Floats, count: int) -> Floats:
        warmth, magenta = _compress(points[..., 0], 0.12), _compress(points[..., 1], 0.06)
        weights = weights / weights.sum(axis=1, keepdims=True)
        counts: Floats = np.sqrt((_bins(warmth, -3, 3, count) * weights[..., None]).mT @ _bins(magenta, -3, 3, count))
        return counts

    return [histogram(chroma, plain + textured, 9), histogram(chroma - gray_edge, textured, 7)]


def _weightings(cores: Core) -> Floats:
    """Return (n, 4, 128): the palette's shares overall, and of what is textured, high and low."""
    texture, height = np.moveaxis(cores.traits[:, :-1, 1:], 2, 0)
    emphasis = np.stack([np.ones_like(texture), texture, height**4, (1 - height) ** 4], axis=1)
    weights = (emphasis + 1e-4) * cores.shares[:, None]
    normalized: Floats = weights / weights.sum(axis=2, keepdims=True)
    return normalized


def _edge_chroma(cores: Core, floor: Floats | float) -> Floats:
    dark, bright = cores.edges
    return _log_chroma(np.abs(bright - dark), floor / 8)


def _log_chroma(colors: Floats, floor: Floats | float) -> Floats:
    chroma: Floats = np.log(colors + floor) @ _CHROMA_AXES
    return chroma


def _bins(values: Floats, low: float, high: float, count: int) -> Floats:
    """Return (..., count): each value shared between the two nearest of `count` even steps from low to high."""
    places = ((values - low) * ((count - 1) / (high - low))).clip(0, count - 1)
    shared: Floats = np.maximum(1 - np.abs(places[..., None] - np.arange(count, dtype=np.float32)), 0)
    return shared


def _compress(values: Floats, scale: float) -> Floats:
    """Keep values up to `scale` in proportion, and compress larger ones, so that no outlier swamps the network."""
    return np.asarray(np.arcsinh(values / scale))

"""What each control of `auto` does to a color. docs/internals/wire-core.md states the same as formulas.

The global part is a chain of four steps: a curve for each channel (`linearize`), a matrix, another curve for each
channel (`develop`), and another matrix. The first matrix is the identity unless the white balance moves far, and then
the two curves are one. `lift` follows, by a gain that depends on the pixel's surroundings.

Colors are planes here, (..., 3, n) in 0..1, and settings are (..., 15), so one call can try many settings. `xp` is the
array library: training passes PyTorch, and so differentiates the very code that renders.
"""

from typing import Any, NamedTuple

import numpy as np

from rehue_shared.arrays import Floats
from rehue_shared.color import CAMERA_TO_SRGB, LUMA_WEIGHTS, power, to_linear, to_srgb


class Controls(NamedTuple):
    """A value for each control. At zero a control rests. `CONTROLS` tells what each means."""

    exposure: Any = 0
    contrast: Any = 0
    highlights: Any = 0
    midtones: Any = 0
    shadows: Any = 0
    white_point: Any = 0
    black_point: Any = 0
    backlight: Any = 0
    temperature: Any = 0
    tint: Any = 0
    saturation: Any = 0
    black_red: Any = 0
    black_blue: Any = 0
    white_red: Any = 0
    white_blue: Any = 0


class Control(NamedTuple):
    """What a slider needs to know."""

    low: float
    high: float
    step: float
    """Settings are multiples of this. One step is not visible."""
    stride: float
    """A clear change. Fitting counts in these units, so that all controls weigh alike."""
    meaning: str


# Within these limits every curve rises, so no two tones swap places.
_TABLE = Controls(
    exposure=Control(-4, 8, 0.01, 0.7, "Brighter, in stops"),
    contrast=Control(-1.5, 1.5, 0.01, 0.4, "More contrast in the midtones"),
    highlights=Control(-2, 2, 0.01, 0.7, "Brighter highlights"),
    midtones=Control(-1.5, 1.5, 0.01, 0.3, "Brighter midtones"),
    shadows=Control(-2, 2, 0.01, 0.7, "Brighter shadows"),
    white_point=Control(-0.5, 0.5, 0.001, 0.1, "Brighter whites; below 0, dimmed"),
    black_point=Control(-0.3, 0.7, 0.001, 0.08, "Deeper blacks, less haze; below 0, matte"),
    backlight=Control(0, 5, 0.01, 1, "Lifts dark regions, in stops"),
    temperature=Control(-4, 4, 0.005, 0.4, "Warmer, in stops of red over blue"),
    tint=Control(-1.2, 1.2, 0.005, 0.2, "More magenta, less green"),
    saturation=Control(-3, 1.5, 0.01, 0.4, "Stronger color"),
    black_red=Control(-0.25, 0.25, 0.001, 0.04, "Less red in the blacks"),
    black_blue=Control(-0.25, 0.25, 0.001, 0.04, "Less blue in the blacks"),
    white_red=Control(-0.25, 0.25, 0.002, 0.06, "More red in the whites"),
    white_blue=Control(-0.25, 0.25, 0.002, 0.06, "More blue in the whites"),
)
CONTROLS: dict[str, Control] = _TABLE._asdict()
LOWEST, HIGHEST, STEPS, STRIDES = np.array([control[:4] for control in _TABLE]).T
COLOR_CONTROLS = np.array(Controls(temperature=1, tint=1, black_red=1, black_blue=1, white_red=1, white_blue=1), bool)
"""Those that can give gray a color."""

_MILD_CAST = 0.25  # stops in any channel; up to here gains in sRGB do as well as in a camera's RGB, and render faster
_STRONG_CAST = 0.6  # from here on the camera's RGB is used in full
_SHOULDER = 7  # higher is nearer to a plain gain, and keeps less of the detail that the gain pushes past white
_TOE = 0.15  # of a black or white point: wider keeps more of the detail beyond it, and leaves more haze
_GAMMA_OFFSET = 0.02  # keeps the slope of the midtone curve finite at black
_UNLIFTED = 0.85  # regions this bright get no backlight; lower spares skies better, and flattens the midtones
_SRGB_TO_CAMERA = np.linalg.inv(CAMERA_TO_SRGB)
_IDENTITY = np.eye(3, dtype=np.float32)


class Chain:
    """The global part of some settings (..., 15)."""

    def __init__(self, settings: Any, xp: Any = np) -> None:
        self._xp = xp
        self._controls = controls = Controls(*xp.moveaxis(settings, -1, 0)[..., None, None])
        self._blacks = _for_each_channel(controls.black_point, controls.black_red, controls.black_blue, xp)
        self._whites = _for_each_channel(controls.white_point, controls.white_red, controls.white_blue, xp)
        self.first_matrix, self._gains, unmixing = _white_balance(controls, xp)
        saturation = 2**controls.saturation
        self.last_matrix = (saturation * xp.asarray(_IDENTITY) + (1 - saturation) * xp.asarray(LUMA_WEIGHTS)) @ unmixing

    def __call__(self, planes: Any) -> Any:
        """Return the adjusted planes. Saturation may have taken them past 0..1."""
        return self.last_matrix @ self.develop(self.first_matrix @ self.linearize(planes))

    def linearize(self, planes: Any) -> Any:
        """Take away each channel's black point, and return linear light."""
        return to_linear(_cut_black(planes, self._blacks.clip(0), self._xp), self._xp)

    def develop(self, light: Any) -> Any:
        """Balance and expose linear light, and return sRGB values under the tone curve."""
        xp, controls = self._xp, self._controls
        # No channel is dimmed against the others, so what the camera blew out stays white.
        least = xp.amin(self._gains, axis=-2, keepdims=True)
        balanced = _amplify(light, self._gains / least, xp)
        gain = least * 2**controls.exposure
        exposed = _amplify(_bow(balanced, gain.clip(None, 1)), gain.clip(1), xp)
        toned = _tone_curve(to_srgb(exposed, xp), controls, xp)
        toned = 1 - _cut_black(1 - toned, self._whites.clip(0), xp)
        black, white = -self._blacks.clip(None, 0), 1 + self._whites.clip(None, 0)
        return black + (white - black).clip(0) * toned


def backlight_mask(brightness: Any) -> Any:
    """Return the share of the backlight control that a region gets, by its largest channel in the photo."""
    return (1 - brightness / _UNLIFTED).clip(0) ** 2


def backlight_gain(stops: Any) -> Any:
    """Return the factor on sRGB values that brightens by this many stops."""
    return 2 ** (stops / 2.2)


def lift(brightness: Any, gain: Any) -> Any:
    """Return the factor for a pixel whose largest channel is `brightness`: `gain` near black, and 1 at white."""
    return gain / (1 + (gain - 1) * brightness)


def adjust_planes(planes: Any, settings: Any, mask: Any, xp: Any = np) -> Any:
    """Apply all of the settings to planes whose backlight mask is (..., 1, n)."""
    adjusted = Chain(settings, xp)(planes)
    stops = Controls(*xp.moveaxis(settings, -1, 0)).backlight[..., None, None] * mask
    return adjusted * lift(xp.amax(adjusted, axis=-2, keepdims=True).clip(0, 1), backlight_gain(stops))


def adjust(colors: Floats, settings: Floats) -> Floats:
    """Apply settings (..., 15) to colors (..., n, 3), as if each color filled a region. The leading axes broadcast."""
    planes = np.ascontiguousarray(colors.mT)
    adjusted: Floats = adjust_planes(planes, settings, backlight_mask(planes.max(axis=-2, keepdims=True)))
    return adjusted.clip(0, 1).mT


def bounded(settings: Floats) -> Floats:
    """Hold settings (..., 15) to the controls' limits."""
    return np.clip(settings, LOWEST, HIGHEST).astype(np.float32)


def _for_each_channel(common: Any, red: Any, blue: Any, xp: Any) -> Any:
    return xp.concatenate([common + red, common, common + blue], axis=-2)


def _white_balance(controls: Controls, xp: Any) -> tuple[Any, Any, Any]:
    """Factor gains in a camera's RGB into a matrix, gains (..., 3, 1) and a matrix. Both matrices keep white.

    The first mixes the channels, which gives a blue that was clipped to zero something to amplify. The second is mild,
    so it can wait until after the tone curve, and be one with the saturation.
    """
    to_srgb_matrix, to_camera, identity = map(xp.asarray, (CAMERA_TO_SRGB, _SRGB_TO_CAMERA, _IDENTITY))
    warm, magenta = controls.temperature / 2, controls.tint / 3
    stops = xp.concatenate([magenta + warm, -2 * magenta, magenta - warm], axis=-2)
    exact = to_srgb_matrix @ (2**stops * to_camera)
    share = ((xp.amax(abs(stops), axis=-2, keepdims=True) - _MILD_CAST) / (_STRONG_CAST - _MILD_CAST)).clip(0, 1)
    positive = exact.clip(0)
    mixing = identity + share * (positive / positive.sum(axis=-1, keepdims=True) - identity)
    illuminant = mixing @ (to_srgb_matrix @ 2**-stops)
    unmixing = identity + share * (exact @ xp.linalg.inv(mixing) * illuminant.mT - identity)
    return mixing, 1 / illuminant, unmixing


def _cut_black(values: Any, level: Any, xp: Any) -> Any:
    """Stretch level..1 over 0..1, with a toe in place of clipping."""

    def ramp(x: Any) -> Any:
        return x - level + xp.sqrt((x - level) ** 2 + ((_TOE * level) ** 2 + 1e-12))

    return (ramp(values) - ramp(0)) / (ramp(1) - ramp(0))


def _amplify(light: Any, gain: Any, xp: Any) -> Any:
    """Multiply by a gain of 1 or more, with a shoulder that ends at white."""
    return gain * light * power(1 + (gain**_SHOULDER - 1) * power(light.clip(1e-4), _SHOULDER, xp), -1 / _SHOULDER, xp)


def _bow(values: Any, slope: Any) -> Any:
    """Map 0..1 onto itself, with this slope at 0."""
    return values * lift(values, slope)


def _tone_curve(values: Any, controls: Controls, xp: Any) -> Any:
    gamma = 2**-controls.midtones
    low, high = _GAMMA_OFFSET**gamma, (1 + _GAMMA_OFFSET) ** gamma
    centered = (power(values + _GAMMA_OFFSET, gamma, xp) - (low + high) / 2) / (high - low)
    values = 0.5 + centered * lift(2 * abs(centered), 2**controls.contrast)
    values = values + (2**controls.shadows - 1) * values * _cube(1 - values)
    return values - (2**-controls.highlights - 1) * (1 - values) * _cube(values)


def _cube(values: Any) -> Any:
    return values * values * values

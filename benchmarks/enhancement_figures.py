"""How near an enhanced picture is to its target, and the one-click tools that it is compared with."""

import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from rehue_shared.arrays import Bytes, Floats, Mask
from rehue_shared.color import delta_e, to_bytes, to_floats
from rehue_shared.images import open_image

SIDE = 512  # pictures are compared at no more than this length
_SATURATED = 0.5  # percent of the values at each end, in auto-levels
_GRAY_NORM = 6
_LEAST_ERROR = 1e-5  # holds the PSNR of equal pictures to 50 dB


def small(image: Path | bytes) -> Bytes:
    return open_image(image).preview(SIDE).pixels


def psnr(result: Bytes, target: Bytes) -> float:
    return float(-10 * np.log10(max(np.square(to_floats(result) - to_floats(target)).mean(), _LEAST_ERROR)))


def color_difference(first: Bytes, second: Bytes) -> float:
    """Return the mean ΔE00 at quarter size, where noise no longer counts."""

    def quarter(pixels: Bytes) -> Floats:
        return cv2.resize(to_floats(pixels), None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)

    return float(delta_e(quarter(first), quarter(second)).mean())


def clipped(photo: Bytes, result: Bytes, target: Bytes) -> float:
    """Return the share of pixels whose detail the result loses to white or black, and the target does not."""
    was = photo.max(axis=2)

    def lost(pixels: Bytes) -> Mask:
        now = pixels.max(axis=2)
        return np.asarray(np.where(now >= 250, was < 235, (now <= 5) & (was > 20)))

    return float((lost(result) & ~lost(target)).mean())


def stretch(path: Path) -> Bytes:
    """Auto-levels: the same straight line for all channels."""
    pixels = small(path)
    black, white = np.percentile(pixels, [_SATURATED, 100 - _SATURATED])
    return to_bytes((pixels - black) / max(white - black, 1))


def imagemagick(operator: str, path: Path) -> Bytes:
    command: list[str | Path] = ["convert", path, "-auto-orient", operator, "-depth", "8", "tiff:-"]
    return small(subprocess.run(command, capture_output=True, check=True).stdout)


@cache
def rawtherapee(path: Path) -> Bytes:
    with tempfile.TemporaryDirectory() as folder:
        run_rawtherapee(path, output := Path(folder, "result.png"), "-n", "-b8", "-a")  # -a admits PNG inputs
        return small(output.read_bytes())


def run_rawtherapee(path: Path, output: Path, *encoding: str) -> None:
    """Write the result of RawTherapee's auto levels, with its default clipping and nothing else."""
    with tempfile.TemporaryDirectory() as folder:
        profile = Path(folder, "auto.pp3")
        profile.write_text("[Exposure]\nAuto=true\nClip=0.02\n\n[Color Management]\nOutputProfile=RTv4_sRGB\n")
        command: list[str | Path] = ["rawtherapee-cli", "-o", output, *encoding, "-p", profile, "-c", path]
        settings = os.environ | {"RT_SETTINGS": folder, "RT_CACHE": folder}
        subprocess.run(command, capture_output=True, check=True, env=settings)


def gray_world(path: Path) -> Bytes:
    """Shades of gray (Finlayson and Trezzi, 2004): scale each channel so that their means of a high power agree."""
    colors = to_floats(small(path))
    light = (colors**_GRAY_NORM).mean(axis=(0, 1)) ** (1 / _GRAY_NORM) + 1e-6
    return to_bytes(colors * light.mean() / light)

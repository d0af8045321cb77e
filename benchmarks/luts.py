"""How closely another program reproduces a result from its exported LUT."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import rehue
from benchmarks.harness import Plot, Setup, Table
from rehue_shared.arrays import Bytes
from rehue_shared.color import delta_e, to_floats
from rehue_shared.images import open_image

SIDE = 1024


def run(setup: Setup) -> list[Table | Plot]:
    """Enhance badly exposed photos, and apply each one's LUT with ffmpeg."""
    errors = []
    with TemporaryDirectory() as scratch, rehue.Client(data=scratch) as client:
        for path in setup.sample("enhance/low", 4)[:: 4 if setup.full else 1]:
            pixels = open_image(path).preview(SIDE).pixels
            result = client.enhance(pixels)
            if result.status == "enhanced" and result.recipe:
                theirs = _through_ffmpeg(pixels, result.recipe.to_cube(), Path(scratch))
                ours = rehue.apply(result.recipe.overall(), pixels).image
                errors.append(float(delta_e(to_floats(theirs), to_floats(ours)).mean()))
    method = (
        "Each photo's mean ΔE00 between rehue's rendering of the global part and its `.cube` applied by ffmpeg's "
        "`lut3d`, both in 8 bits. The photos are badly exposed ones, which need the steepest curves."
    )
    row = [len(errors), float(np.mean(errors)), max(errors)]
    return [Table("Exported LUTs", method, ["Photos", "Mean", "Worst photo"], [row])]


def _through_ffmpeg(pixels: Bytes, cube: str, scratch: Path) -> Bytes:
    (scratch / "photo.cube").write_text(cube)
    raw, size = ["-f", "rawvideo", "-pix_fmt", "rgb24"], f"{pixels.shape[1]}x{pixels.shape[0]}"
    command = ["ffmpeg", "-v", "error", *raw, "-s", size, "-i", "-", "-vf", "lut3d=photo.cube", *raw, "-"]
    output = subprocess.run(command, input=pixels.tobytes(), capture_output=True, cwd=scratch, check=True).stdout
    return np.frombuffer(output, np.uint8).reshape(pixels.shape)

"""Sample photos: pictures that scikit-image ships, shot by the simulated phone.

The motorcycle is from the Middlebury 2014 stereo data set (Scharstein and others). The rest are public domain or CC0.
"""

from dataclasses import dataclass
from importlib.resources import files
from typing import Literal

import numpy as np

from rehue.demo.phone import shoot_dull, shoot_frame, shoot_print
from rehue_shared.errors import require_extra
from rehue_shared.images import encode_pixels, open_image

PHONE_QUALITY = 92  # about what phones save


@dataclass(frozen=True)
class Sample:
    """One picture of scikit-image, and how the phone shoots it. The same sample always gives the same bytes."""

    name: str
    job: Literal["restore", "enhance"]
    file: str
    seed: int = 0
    stops: float = 0
    haze: float = 0
    other_view: str = ""
    """For a scene: the picture of it from another spot, which the phone shoots in place of a print."""

    @property
    def reference_name(self) -> str:
        """The name of the clean picture in a library."""
        return f"rehue-demo/{self.file}"

    def reference(self) -> bytes:
        """Return the clean picture's file."""
        return _shipped(self.file)

    def photo(self) -> bytes:
        """Return the phone's JPEG."""
        picture = open_image(_shipped(self.other_view or self.file)).preview(1024).pixels
        rng = np.random.default_rng(self.seed)
        if self.other_view:
            shot = shoot_frame(picture, rng, stops=self.stops)
        elif self.job == "restore":
            shot = shoot_print(picture, rng)
        else:
            shot = shoot_dull(picture, rng, stops=self.stops, haze=self.haze)
        return encode_pixels(shot, "jpg", quality=PHONE_QUALITY)


def _shipped(name: str) -> bytes:
    require_extra("ui", "skimage")
    return (files("skimage") / "data" / name).read_bytes()


SAMPLES = (
    Sample("astronaut", "restore", "astronaut.png", seed=1),
    Sample("coffee", "restore", "coffee.png", seed=2),
    Sample("cat", "restore", "chelsea.png", seed=3),
    Sample("garage", "restore", "motorcycle_left.png", stops=-1.2, other_view="motorcycle_right.png"),
    Sample("dark-coffee", "enhance", "coffee.png", stops=-2.2),
    Sample("hazy-astronaut", "enhance", "astronaut.png", stops=-0.5, haze=0.14),
    Sample("dim-cat", "enhance", "chelsea.png", stops=-1.3, haze=0.04),
)

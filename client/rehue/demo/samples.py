"""Sample photos: the public-domain and CC0 pictures that scikit-image ships, shot by the simulated phone."""

from dataclasses import dataclass
from importlib.resources import files
from typing import Literal

import numpy as np

from rehue.demo.phone import shoot_dull, shoot_print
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

    @property
    def reference_name(self) -> str:
        """The name of the clean picture in a library."""
        return f"rehue-demo/{self.file}"

    def reference(self) -> bytes:
        """Return the clean picture's file."""
        require_extra("ui", "skimage")
        return (files("skimage") / "data" / self.file).read_bytes()

    def photo(self) -> bytes:
        """Return the phone's JPEG."""
        picture = open_image(self.reference()).preview(1024).pixels
        rng = np.random.default_rng(self.seed)
        if self.job == "restore":
            shot = shoot_print(picture, rng)
        else:
            shot = shoot_dull(picture, rng, stops=self.stops, haze=self.haze)
        return encode_pixels(shot, "jpg", quality=PHONE_QUALITY)


SAMPLES = (
    Sample("astronaut", "restore", "astronaut.png", seed=1),
    Sample("coffee", "restore", "coffee.png", seed=2),
    Sample("cat", "restore", "chelsea.png", seed=3),
    Sample("dark-coffee", "enhance", "coffee.png", stops=-2.2),
    Sample("hazy-astronaut", "enhance", "astronaut.png", stops=-0.5, haze=0.14),
    Sample("dim-cat", "enhance", "chelsea.png", stops=-1.3, haze=0.04),
)

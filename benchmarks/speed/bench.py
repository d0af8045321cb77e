"""The photos that are timed, and the ways to run a job on them."""

import compileall
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
import pyvips

import rehue
import rehue_server
import rehue_shared
from benchmarks.harness import Setup, rehue_command
from rehue_shared.images.orientation import Size

QUALITY = 92  # of the inputs and of every output, so that all encode the same amount
TWELVE_MP = (4000, 3000)
_LIFT = 2  # stops, where the model finds no backlight by itself

Fault = Literal["none", "dull", "backlit"]
Command = list[str | Path]


class Bench:
    """A client over the benchmark's library, and a scratch folder."""

    def __init__(self, setup: Setup, client: rehue.Client, scratch: Path) -> None:
        self.setup, self.client, self.scratch = setup, client, scratch
        self.shots = sorted((setup.data / "restore/full-size").iterdir())
        self.rounds = 5 if setup.full else 2
        self.out = scratch / "out/result.jpg"
        self.out.parent.mkdir()
        (scratch / "in").mkdir()
        for package in (rehue, rehue_server, rehue_shared):  # as an install does, whatever PYTHONDONTWRITEBYTECODE says
            compileall.compile_dir(package.__path__[0], quiet=1)

    def photo(self, shot: Path, fault: Fault = "none", size: Size = TWELVE_MP, *, p3: bool = False) -> Path:
        """Return a JPEG of a camera's photo at `size`: as it was, dark and flat, or with its lower part in shade."""
        path = self.scratch / f"in/{shot.stem}-{fault}-{size[0]}{'-p3' if p3 else ''}.jpg"
        if not path.exists():
            pixels = cv2.resize(pyvips.Image.new_from_file(str(shot)).numpy(), size, interpolation=cv2.INTER_CUBIC)
            if fault == "dull":
                pixels = cv2.convertScaleAbs(pixels, alpha=0.55, beta=14)
            elif fault == "backlit":
                pixels[size[1] // 3 :] = cv2.convertScaleAbs(pixels[size[1] // 3 :], alpha=0.35)
            profile = {"profile": "p3"} if p3 else {}
            image = pyvips.Image.new_from_array(pixels, interpretation="srgb")
            image.jpegsave(str(path), Q=QUALITY, subsample_mode="on", **profile)
        return path

    def settings(self, photos: list[Path], *, lifted: bool) -> dict[str, float]:
        """Return the controls to fix, if any, so that each photo's adjustment has a local lift, or none has."""
        lifts = [self.client.enhance(photo).report()["parameters"]["backlight"] > 0 for photo in photos]
        return {} if set(lifts) == {lifted} else {"backlight": _LIFT if lifted else 0}

    def reference(self, photo: Path) -> Path:
        return self.setup.data / "restore/references" / Path(str(self.client.restore(photo).reference)).name

    def bare(self, photo: Path) -> None:
        """Decode and encode: the floor."""
        output = self.out.with_stem("bare")
        cv2.imwrite(str(output), np.asarray(cv2.imread(str(photo))), [cv2.IMWRITE_JPEG_QUALITY, QUALITY])

    def save(self, job: Callable[[Path], rehue.Result], photo: Path) -> None:
        """Run a job from file to file."""
        result = job(photo)
        if result.status not in ("restored", "enhanced"):
            raise RuntimeError(f"{photo} is {result.status}, so its time would say nothing.")
        result.save(self.out, quality=QUALITY, overwrite=True)

    def command(self, job: str, path: Path, settings: dict[str, float] | None = None) -> Command:
        """Return the command line that does a job on a photo or a folder."""
        output = self.out.parent / path.name if path.is_dir() else self.out
        options: Command = ["-o", output, "--overwrite", "--quality", str(QUALITY), "--data", self.setup.library()]
        fixed = [f"--set={name}={value}" for name, value in (settings or {}).items()]
        return [*rehue_command(), job, path, *options, *fixed]


def variations(photo: Path, count: int) -> list[bytes]:
    """Return JPEGs of a photo, each with an exposure and a white balance of its own."""
    pixels, gains = np.asarray(cv2.imread(str(photo))), np.random.default_rng(0).uniform(0.85, 1.15, (count, 3))
    return [cv2.imencode(".jpg", cv2.transform(pixels, np.diag(gain)))[1].tobytes() for gain in gains]


def call(command: Command) -> None:
    subprocess.run(command, check=True, capture_output=True)

"""A series in two passes, so that a folder of frames never has to be in memory at once."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from rehue.enhance import job
from rehue.result import Result, untouched
from rehue.transport.traffic import Traffic
from rehue_shared.choices import Metadata
from rehue_shared.images import ImageInput, Source


class Measured(NamedTuple):
    """A frame after the first pass, from `Client.measure`."""

    measurement: job.Measurement
    traffic: Traffic


def plan_series(frames: Sequence[Measured]) -> list[Callable[[ImageInput | Source], Result]]:
    """Return for each frame the function that takes its photo and gives its result. None of them asks the server."""
    readings = job.plan_series([frame.measurement for frame in frames])
    return [partial(_finish, reading, frame.traffic) for reading, frame in zip(readings, frames, strict=True)]


def _finish(reading: job.Enhanced, traffic: Traffic, photo: ImageInput | Source) -> Result:
    blank = replace(untouched(photo, metadata=Metadata.ALL), traffic=traffic)
    return blank.with_recipe(reading.recipe, reading.message)

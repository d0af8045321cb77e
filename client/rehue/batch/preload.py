"""Decoding a command's only photo on a second core, while the first still imports the job's code."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from rehue_shared.errors import RehueError
from rehue_shared.images import Source, open_image
from rehue_shared.images.raster import Raster
from rehue_shared.images.source import DECODED_ONCE_PIXELS


class Preloaded:
    """A photo that is being opened. It holds the pixels for as long as it lives."""

    def __init__(self, path: Path, side: int) -> None:
        pool = ThreadPoolExecutor(1)
        self._loading = pool.submit(_load, path, side)
        pool.shutdown(wait=False)

    def open(self) -> Source:
        """Return the photo, or raise as `open_image` does."""
        return self._loading.result()[0]


def preload(paths: Sequence[Path], side: int) -> Preloaded | None:
    """If a command's paths are one file, start to decode it and to make its preview of `side`."""
    return Preloaded(paths[0], side) if len(paths) == 1 and os.path.isfile(paths[0]) else None  # noqa: PTH113


def _load(path: Path, side: int) -> tuple[Source, Raster | None]:
    source = open_image(path)
    if source.width * source.height <= DECODED_ONCE_PIXELS:
        with suppress(RehueError):  # the job decodes it again, and knows what to do
            pixels = source.decoded()
            source.expect_rendering()
            source.preview(side)
            return source, pixels
    return source, None

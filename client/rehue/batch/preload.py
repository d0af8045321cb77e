"""Decoding a command's only photo on a second core, while the first still imports the job's code."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from rehue_shared.errors import RehueError
from rehue_shared.images import Source, open_image
from rehue_shared.images.raster import Raster
from rehue_shared.images.source import DECODED_ONCE_PIXELS


class Preloaded:
    """A photo that is being opened. It holds the pixels for as long as it lives."""

    def __init__(self, path: Path) -> None:
        pool = ThreadPoolExecutor(1)
        self._loading = pool.submit(_load, path)
        pool.shutdown(wait=False)

    def open(self) -> Source:
        """Return the photo, or raise as `open_image` does."""
        return self._loading.result()[0]


def _load(path: Path) -> tuple[Source, Raster | None]:
    source = open_image(path)
    with suppress(RehueError):  # the job decodes it again, and knows what to do
        return source, source.decoded() if source.width * source.height <= DECODED_ONCE_PIXELS else None
    return source, None

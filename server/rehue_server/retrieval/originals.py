"""What an entry has no room for, derived on demand from a reference's file and kept for a while."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, TypeVar

from rehue_server.retrieval.entry import StoredFeatures, dense_features, read_features
from rehue_server.retrieval.postings import Candidate
from rehue_shared.arrays import Bytes
from rehue_shared.codec import Codec
from rehue_shared.errors import ImageError, TooLargeError
from rehue_shared.images import Preview, open_image
from rehue_shared.limits import MAX_REFERENCE_PIXELS
from rehue_shared.swatch import Swatch, decode_swatch

T = TypeVar("T")

CACHE_BYTES = 96 * 2**20  # in each process: the pictures of some 300 twins
PICTURE_SIDE = 384  # reads a number of a fortieth of the cover's height
_DENSE_SIDE = 640
_SMALL_BYTES = 4096  # what any value is taken to cost beside its arrays


class Originals:
    """Safe to share between threads. Values are kept under the hashes of their files, so none can go stale."""

    def __init__(self, files: Callable[[Sequence[int]], Mapping[int, bytes]]) -> None:
        self._files = files
        self._lock = threading.Lock()
        self._kept: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._bytes = 0

    def swatch(self, reference: Candidate) -> Swatch:
        """Return a reference's swatch, decoded."""
        return self.keep(("swatch", reference.sha256), lambda: decode_swatch(reference.swatch))

    def picture(self, reference: Candidate) -> Bytes | None:
        """Return a reference's sRGB pixels, unless its file is gone or damaged."""
        preview = self.keep(("picture", reference.sha256), lambda: self._preview(reference, PICTURE_SIDE))
        return preview.pixels if preview else None

    def features(self, reference: Candidate, codec: Codec) -> StoredFeatures:
        """Return a reference's dense features, or its entry's if its file is gone or damaged."""
        stored = read_features(reference.features)

        def derive() -> StoredFeatures | None:
            preview = self._preview(reference, _DENSE_SIDE)
            return dense_features(preview, stored.aspect, codec) if preview else None

        dense = self.keep(("features", reference.sha256, codec.fingerprint), derive)
        return dense if dense and len(dense.colors) > len(stored.colors) else stored

    def keep(self, key: Hashable, derive: Callable[[], T]) -> T:
        """Return the record that is kept under a key, or derive it. None is not kept: a file may be mended."""
        with self._lock:
            if key in self._kept:
                self._kept.move_to_end(key)
                kept: T = self._kept[key][0]
                return kept
        value = derive()
        if value is None:
            return value
        size = _SMALL_BYTES + sum(getattr(part, "nbytes", 0) for part in vars(value).values())
        with self._lock:
            if key not in self._kept:
                self._kept[key] = value, size
                self._bytes += size
            while self._bytes > CACHE_BYTES:
                self._bytes -= self._kept.popitem(last=False)[1][1]
        return value

    def _preview(self, reference: Candidate, side: int) -> Preview | None:
        try:
            file = self._files([reference.id]).get(reference.id, b"")
            return open_image(file, max_pixels=MAX_REFERENCE_PIXELS).preview(side)
        except (ImageError, TooLargeError):
            return None

"""The Python API."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from copy import copy
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypedDict, Unpack, overload

import numpy as np

from rehue.references import References
from rehue.restore.found import Confirmation
from rehue.result import Result, open_photo, traffic_of, untouched
from rehue.transport.connection import EmbeddedConnection, RemoteConnection
from rehue.transport.traffic import Traffic
from rehue_shared.choices import Metadata, Method, Model, Space, Unmatched
from rehue_shared.cores import cores, one_blas_thread
from rehue_shared.errors import CodecMismatchError, RehueError, UsageError
from rehue_shared.folders import data_folder
from rehue_shared.images import ImageInput, Source
from rehue_shared.parallel import in_order
from rehue_shared.service import Service

if TYPE_CHECKING:
    from rehue.enhance.job import Enhanced, Measurement
    from rehue.restore.job import Restored
    from rehue.restore.options import RestoreOptions
    from rehue.styles import Styles
    from rehue_shared.codec import Codec


class EnhanceArguments(TypedDict, total=False):
    """The options of `Client.enhance`, under the names that the CLI gives them."""

    style: str | None
    method: Method | str
    variants: int
    """Above 1, the result's `.variants` hold the runners-up that differ visibly."""
    strength: float
    set: Mapping[str, float] | None
    """Controls to fix. The others are chosen around them."""
    gray: tuple[float, float] | None
    """A spot to make neutral, in fractions of the upright photo's width and height."""


class Client:
    """Restores and enhances photos through a server, or through the same code run in this process.

    `server` is a URL and `data` the folder of an embedded library. With neither, REHUE_SERVER decides, and then
    REHUE_DATA. Nothing is opened before it is needed. A client may be shared by threads.
    """

    def __init__(
        self, server: str | None = None, token: str | None = None, data: str | os.PathLike[str] | None = None
    ) -> None:
        if server and data:
            raise UsageError("Give either a server or a data folder, not both.")
        self.server = server or (None if data else os.environ.get("REHUE_SERVER") or None)
        self._token = token or os.environ.get("REHUE_TOKEN") or None
        self._data: Path | None = Path(data).expanduser() if data else data_folder()
        self._lock = threading.RLock()
        self._opened: EmbeddedConnection | RemoteConnection | None = None
        self._codec: Codec | None = None

    @classmethod
    def for_reference(cls, reference: ImageInput | Source, *, name: str | None = None) -> Self:
        """Return a client whose library is this one image, held in memory."""
        client = cls()
        client.server = client._data = None
        client.open()
        try:
            source, path = open_photo(reference)
            client.references.add(name or (path.name if path else "reference"), source)
        except RehueError as error:
            client.close()
            raise type(error)(f"The reference cannot be used. {error}") from error
        return client

    @property
    def service(self) -> Service:
        """The server's routes, as methods."""
        return self._connection.service

    @property
    def references(self) -> References:
        """The library."""
        return References(self.service)

    @property
    def styles(self) -> "Styles":
        """The styles of this client's token."""
        from rehue.styles import Styles

        return Styles(self.service)

    def restore(
        self,
        photo: ImageInput | Source,
        *,
        reference: ImageInput | None = None,
        model: Model | str = Model.LIGHT,
        space: Space | str = Space.RGB,
        rectify: bool = False,
        margin: float | None = None,
        each: bool = False,
        pad: str | None = None,
        within: str | None = None,
        confirmed: Iterable[Confirmation] = (),
        colorize: bool = False,
        unmatched: Unmatched | str = Unmatched.SKIP,
        strength: float = 1.0,
    ) -> Result:
        """Undo the light and the camera in a photo of a known object: a path, bytes, an RGB array or a Pillow image.

        With `reference`, match against that image alone, in this process. `margin` is in percent of the object.
        """
        from rehue.restore.options import check_options

        options = check_options(
            has_reference=reference is not None,
            model=model,
            space=space,
            rectify=rectify,
            margin=margin,
            each=each,
            pad=pad,
            within=within,
            confirmed=confirmed,
            colorize=colorize,
            unmatched=unmatched,
            strength=strength,
        )
        blank = untouched(photo, metadata=Metadata.NO_LOCATION)
        with nullcontext(self) if reference is None else self.for_reference(reference) as client:
            restored = client._restore(blank.source, options, blank.traffic)
        catalogued = sorted({found.reference for found in restored.objects if found.match.has_fields})
        result = _as_result(restored, blank, cache(partial(self._fields, catalogued, blank.traffic)))
        return result if result.recipe else self._instead(result, options.unmatched, options.strength)

    @overload
    def enhance(
        self, photo: ImageInput | Source, *, series: Literal[False] = False, **options: Unpack[EnhanceArguments]
    ) -> Result: ...

    @overload
    def enhance(
        self, photo: Iterable[ImageInput | Source], *, series: Literal[True], **options: Unpack[EnhanceArguments]
    ) -> list[Result]: ...

    def enhance(
        self, photo: Any, *, series: bool = False, **options: Unpack[EnhanceArguments]
    ) -> Result | list[Result]:
        """Make a photo look its best: a path, bytes, an RGB array or a Pillow image.

        With `series`, take a list of photos, make the frames of each scene look alike, and return a list of results.
        """
        from rehue.enhance.job import check_options, enhance_photo

        if series:
            return self._enhance_series(photo, options)
        checked, blank = check_options(**options), untouched(photo, metadata=Metadata.ALL)
        with one_blas_thread():
            readings = enhance_photo(blank.source, checked, ask=self._connection.meter(blank.traffic).enhance)
        best, *variants = (blank.with_recipe(reading.recipe, reading.message) for reading in readings)
        return replace(best, variants=tuple(variants))

    def measure(self, source: Source, **options: Unpack[EnhanceArguments]) -> "tuple[Measurement, Traffic]":
        """Take the first pass of a series over one frame, and keep none of its pixels. `plan_series` is the second."""
        from rehue.enhance.job import check_options, measure_photo

        traffic = traffic_of(source)
        ask = self._connection.meter(traffic).enhance
        return measure_photo(source, check_options(series=True, **options), ask=ask), traffic

    @staticmethod
    def plan_series(frames: Sequence["tuple[Measurement, Traffic]"]) -> list[Callable[[ImageInput | Source], Result]]:
        """Return for each measured frame the function that takes its photo and gives its result, with no request."""
        from rehue.enhance.job import plan_series

        def finish(reading: "Enhanced", traffic: Traffic, photo: ImageInput | Source) -> Result:
            blank = replace(untouched(photo, metadata=Metadata.ALL), traffic=traffic)
            return blank.with_recipe(reading.recipe, reading.message)

        readings = plan_series([measurement for measurement, _ in frames])
        return [partial(finish, reading, traffic) for reading, (_, traffic) in zip(readings, frames, strict=True)]

    def open(self) -> Self:
        """Open the library or check the server's address now, rather than on first use."""
        _ = self._connection
        return self

    def close(self) -> None:
        """Release connections and files. Results stay usable."""
        with self._lock:
            if self._opened:
                self._opened.service.close()
            self._opened = self._codec = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _connection(self) -> EmbeddedConnection | RemoteConnection:
        with self._lock:
            if self._opened is None:
                remote = self.server
                self._opened = RemoteConnection(remote, self._token) if remote else EmbeddedConnection(self._data)
            return self._opened

    def _enhance_series(self, photos: Iterable[ImageInput | Source], options: EnhanceArguments) -> list[Result]:
        if not isinstance(photos, Iterable) or isinstance(photos, str | bytes | np.ndarray):
            raise UsageError("A series is a list of photos, such as sorted(folder.glob('*.jpg')).")
        frames = list(photos)
        measured = in_order(lambda frame: self.measure(open_photo(frame)[0], **options), frames, threads=cores())
        return [finish(frame) for finish, frame in zip(self.plan_series(list(measured)), frames, strict=True)]

    def _instead(self, missed: Result, unmatched: Unmatched, strength: float) -> Result:
        """Copy or enhance a photo that matched nothing. It is published with the rest, so it loses its location too."""
        if unmatched == Unmatched.SKIP:
            return missed
        if unmatched == Unmatched.COPY:
            return replace(missed, status="unchanged", message=f"{missed.message} Copied.")
        enhanced = self.enhance(missed.source, strength=strength)
        traffic = missed.traffic + replace(enhanced.traffic, photos=0, photo_bytes=0)
        message = f"{missed.message} {enhanced.message}"
        return replace(missed, status=enhanced.status, message=message, recipe=enhanced.recipe, traffic=traffic)

    def _restore(self, source: Source, options: "RestoreOptions", traffic: Traffic) -> "Restored":
        from rehue.restore.job import restore_photo
        from rehue_shared.codec import Codec

        meter = self._connection.meter(traffic)
        with self._lock:
            codec = self._codec = self._codec or self._connection.known_codec()
        try:
            return restore_photo(source, options, ask=meter.match, codec=codec)
        except CodecMismatchError:
            with self._lock:
                if self._codec is codec or self._codec is None:  # else another thread has just fetched it
                    fetched = meter.codec()
                    self._codec = Codec.from_bytes(fetched)
                    self._connection.remember_codec(fetched)
                codec = self._codec
            return restore_photo(source, options, ask=meter.match, codec=codec)

    def _fields(self, names: Sequence[str], traffic: Traffic) -> Mapping[str, Mapping[str, str]]:
        if not names:
            return {}
        with nullcontext(self) if self._opened else copy(self) as client:  # a result may outlive its connection
            return client._connection.meter(traffic).fields(names)


def _as_result(restored: "Restored", blank: Result, catalog: Callable[[], Mapping[str, Mapping[str, str]]]) -> Result:
    return replace(
        blank,
        status="restored" if restored.recipe else "no_match",
        message=restored.message,
        recipe=restored.recipe,
        objects=tuple(replace(found, catalog=catalog) for found in restored.objects),
        candidates=restored.candidates,
        crops=tuple(_as_result(crop, blank, catalog) for crop in restored.crops),
        at_limit=restored.at_limit,
    )

"""From a source and a correction to an array or a file. Decoding, painting and encoding overlap, band by band."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import starmap
from typing import TypeVar

from rehue.corrections.base import Correction
from rehue.rendering.auxiliaries import Auxiliaries, LiftMeter
from rehue.rendering.frame import Frame, rectify
from rehue.rendering.painting import ALL, FloatPainter
from rehue.rendering.tabulated import fastest
from rehue_shared.arrays import Bytes
from rehue_shared.choices import Metadata
from rehue_shared.cores import one_blas_thread
from rehue_shared.errors import UsageError
from rehue_shared.images import Format, Source, has_location, open_image, output_format
from rehue_shared.images.attachments.motion import Motion, carry_motion
from rehue_shared.images.libvips import Pixels
from rehue_shared.images.metadata.change import Change, Geometry
from rehue_shared.images.metadata.sidecars import carry_sidecar
from rehue_shared.images.metadata.tags import carry_tags
from rehue_shared.images.orientation import Size
from rehue_shared.images.profiles.icc import color_model
from rehue_shared.images.profiles.spaces import SRGB, ColorSpace
from rehue_shared.images.raster import Raster, fitted
from rehue_shared.images.refusals import reporting_memory
from rehue_shared.images.stored import BAND_ROWS, Encoding
from rehue_shared.images.writing import ABILITIES, Abilities, Canvas, Layout, Writer, fidelity_for, fit_tags
from rehue_shared.parallel import in_order
from rehue_shared.records import record

_THREADED_PIXELS = 2**19  # below this, starting threads costs more than they save
_DECODED_SURPLUS = 2  # JPEG's own reduction is a crude filter, so the last halving is left to a good one
_KEPT_FOR_CROPS = 2**26  # pixels: a photo up to this size is decoded once for all its crops, and a larger one for each

Part = TypeVar("Part")


@dataclass(frozen=True)
class Encoded:
    """A result as a file."""

    data: bytes
    format: Format
    dropped: list[str]
    """The names of what the photo's file had and this one has not."""
    change: Change = field(compare=False)

    def sidecar(self, data: bytes, suffix: str) -> bytes:
        """Return one of the photo's sidecars as it should lie beside this file, or raise `OutputError`."""
        return carry_sidecar(data, suffix, self.change)

    def __repr__(self) -> str:
        return f"Encoded(data=<{len(self.data)} bytes>, format={self.format!r}, dropped={self.dropped!r})"


@record
class _Job:
    """What to do to a raster, and what its pixels should be like afterward."""

    raster: Raster
    correction: Correction | None
    strength: float
    frame: Frame | None
    size: Size
    layout: Layout
    space: ColorSpace
    meter: LiftMeter | None = None


def render_pixels(
    pixels: Bytes, correction: Correction | None, *, strength: float = 1.0, frame: Frame | None = None
) -> Bytes:
    """Return uint8 sRGB pixels (height, width, 3) corrected, as a new array."""
    correction = correction and correction.for_photo(open_image(pixels))
    return _to_array(Raster(pixels), correction, strength, frame, threads=1)


def render_array(
    source: Source,
    correction: Correction | None,
    *,
    strength: float = 1.0,
    frame: Frame | None = None,
    threads: int = 1,
) -> Pixels:
    """Return the full-size result as sRGB (height, width, 3, or 4 with alpha), in the source's own type."""
    correction = correction and correction.for_photo(source)
    with reporting_memory():
        return source.tolerating_padding(lambda: _to_array(_whole(source, frame), correction, strength, frame, threads))


def copy_file(source: Source, metadata: Metadata) -> Encoded | None:
    """Return the photo's own file as a result, unless there is none or it may hold what `metadata` leaves out."""
    if not source.data or not source.format or metadata == Metadata.NONE:
        return None
    if metadata == Metadata.NO_LOCATION and has_location(source):
        return None
    return Encoded(source.data, source.format, [], Change(metadata=metadata))


@one_blas_thread()
def render_file(
    source: Source,
    correction: Correction | None,
    *,
    strength: float = 1.0,
    frame: Frame | None = None,
    format: str | None = None,
    quality: int | None = None,
    max_size: int | None = None,
    metadata: Metadata = Metadata.ALL,
    edit: Mapping[str, str] | None = None,
    threads: int = 1,
) -> Encoded:
    """Return the result as a file that keeps all it can of the source's. `edit` becomes the note in its XMP."""
    correction = correction and correction.for_photo(source)
    target = output_format(source.format, format)

    def render() -> Encoded:
        job = _plan(source, correction, strength, frame, max_size, ABILITIES[target])
        geometry, keeps_profile = _geometry(source, job), job.space.profile is not None
        change = Change(geometry=geometry, metadata=metadata, keeps_profile=keeps_profile, edit=edit or {})
        return _write(source, job, geometry, change, target, quality, threads)

    with reporting_memory():
        return source.tolerating_padding(render)


def _plan(
    source: Source,
    correction: Correction | None,
    strength: float,
    frame: Frame | None,
    max_size: int | None,
    abilities: Abilities,
) -> _Job:
    raster, size = _scaled(source, frame, max_size)
    layout = Layout.of(raster).within(abilities)
    if correction and strength and correction.colorizes:
        layout = replace(layout, gray=False)
    space = raster.space if _holds_profile(abilities, layout, raster.space) else SRGB
    return _Job(raster, correction, strength, frame, size, layout, space)


def _write(
    source: Source, job: _Job, geometry: Geometry, change: Change, target: Format, quality: int | None, threads: int
) -> Encoded:
    stored, abilities = source.stored, ABILITIES[target]
    tags, unwanted = carry_tags(stored.tags, change)
    tags, unfit = fit_tags(tags, abilities)
    motion, lost_motion = carry_motion(stored.motion, change) if abilities.motion else (Motion(), stored.motion.names)
    auxiliaries = Auxiliaries(stored.auxiliaries, abilities, change, job.raster.size)

    fidelity = fidelity_for(stored.fidelity, quality, reduction=max(geometry.photo_size) / max(job.raster.size))
    writer = Writer(target, job.size, job.layout, Encoding(fidelity, job.space.profile, tags, motion=motion))
    parts = _run(replace(job, meter=auxiliaries.meter), writer.put, threads)
    # A gain map depends on every painted band.
    data = writer.finish(list(parts), auxiliaries.finish(geometry, job.frame)) if auxiliaries else writer.finish(parts)
    dropped = [*auxiliaries.dropped, *lost_motion, *stored.extras, *unwanted, *unfit, *_lost(source, job, abilities)]
    return Encoded(data, target, list(dict.fromkeys(dropped)), change)


def _geometry(source: Source, job: _Job) -> Geometry:
    stored = source.stored
    return Geometry(
        photo_size=(source.width, source.height),
        size=job.size,
        orientation=stored.orientation if stored.turned_from == 1 else stored.turned_from,
        homography=job.frame.homography() if job.frame else None,
    )


@one_blas_thread()
def _to_array(
    raster: Raster, correction: Correction | None, strength: float, frame: Frame | None, threads: int
) -> Pixels:
    size = frame.size_in(raster.size) if frame else raster.size
    layout = replace(Layout.of(raster), gray=False)
    canvas = Canvas(size, layout)
    list(_run(_Job(raster, correction, strength, frame, size, layout, SRGB), canvas.put, threads))
    if raster.is_gray and not (correction and correction.colorizes):
        canvas.pixels[..., 0] = canvas.pixels[..., 2] = canvas.pixels[..., 1]
    return canvas.pixels


def _scaled(source: Source, frame: Frame | None, max_size: int | None) -> tuple[Raster, Size]:
    """Return the photo at no more than the resolution that the output needs, and the output's size."""
    if max_size is not None and max_size < 1:
        raise UsageError(f"The maximum size must be at least 1 pixel, not {max_size}.")
    whole = source.width, source.height
    natural = frame.size_in(whole) if frame else whole
    size = fitted(natural, max_size or max(natural))
    if size == natural:
        return _whole(source, frame), size
    side = max(1, round(max(whole) * max(size) / max(natural)))
    return source.raster(_DECODED_SURPLUS * side).resized(fitted(whole, side)), size


def _whole(source: Source, frame: Frame | None) -> Raster:
    return source.decoded() if frame and source.width * source.height <= _KEPT_FOR_CROPS else source.raster()


def _holds_profile(abilities: Abilities, layout: Layout, space: ColorSpace) -> bool:
    """Whether the profile is of the kind that the output's channels need."""
    if not space.profile:
        return True
    return color_model(space.profile) == (b"GRAY" if layout.gray and abilities.gray_profile else b"RGB")


def _lost(source: Source, job: _Job, abilities: Abilities) -> list[str]:
    """Name what the output's format or space has no place for."""
    model = job.raster.converted_from
    losses = {
        "transparency (now white)": job.raster.has_alpha and not job.layout.alpha,
        "bit depth (now 8)": job.raster.dtype.itemsize > 1 and not abilities.deep,
        f"{model} (now sRGB)": model,
        "color profile (now sRGB)": source.stored.profile and not job.space.profile and not model,
    }
    return [name for name, lost in losses.items() if lost]


def _run(job: _Job, put: Callable[[int, Pixels], Part], threads: int) -> Iterator[Part]:
    """Hand each finished band to `put`, with its first row, and yield what that returns."""
    raster = job.raster
    painter = fastest(FloatPainter(raster, job.correction, job.strength, job.layout, job.space))

    def paint(top: int, band: Pixels, columns: slice = ALL) -> Pixels:
        if not job.meter:
            return painter.paint(band, top, columns)
        painted = painter.paint(band, top)
        job.meter.measure(top, band, painted)
        return painted[:, columns]

    threads = 1 if raster.size[0] * raster.size[1] < _THREADED_PIXELS else threads
    if not job.frame:
        return _each_band(lambda top, band: put(top, paint(top, band)), raster.bands(BAND_ROWS), threads)

    # A correction knows places in the photo, so painting comes before the warp. Only what the warp reads needs it.
    rows, columns = job.frame.window(raster.size)
    tops = range(rows.start - rows.start % BAND_ROWS, rows.stop, BAND_ROWS)
    canvas = Canvas((columns.stop - columns.start, min(tops[-1] + BAND_ROWS, raster.size[1]) - tops[0]), job.layout)
    bands = raster.bands(BAND_ROWS, tops)
    list(_each_band(lambda top, band: canvas.put(top - tops[0], paint(top, band, columns)), bands, threads))
    crop = rectify(canvas.pixels, job.frame, job.size, photo=raster.size, origin=(columns.start, tops[0]))
    return _each_band(put, Raster(crop).bands(BAND_ROWS), threads)


def _each_band(
    work: Callable[[int, Pixels], Part], bands: Iterator[tuple[int, Pixels]], threads: int
) -> Iterator[Part]:
    """Decode on this thread, while others paint and encode the bands before."""
    return starmap(work, bands) if threads == 1 else in_order(lambda numbered: work(*numbered), bands, threads=threads)

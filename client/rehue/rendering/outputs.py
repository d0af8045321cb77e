"""From a source and a correction to an array or a file. Decoding, painting and encoding overlap, band by band."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from rehue.corrections.base import Correction
from rehue.rendering.frame import Frame, rectify
from rehue.rendering.painting import BandPainter
from rehue_shared.arrays import Bytes
from rehue_shared.choices import Metadata
from rehue_shared.errors import UsageError
from rehue_shared.images import Format, Source, output_format
from rehue_shared.images.libvips import Pixels
from rehue_shared.images.metadata.change import Change
from rehue_shared.images.metadata.tags import Tags, carry_tags, drop_tags
from rehue_shared.images.orientation import Size
from rehue_shared.images.profiles.icc import color_model
from rehue_shared.images.profiles.spaces import SRGB, ColorSpace
from rehue_shared.images.raster import Raster, fitted
from rehue_shared.images.stored import BAND_ROWS, Encoding
from rehue_shared.images.writing import ABILITIES, Abilities, Canvas, Layout, Writer, fidelity_for
from rehue_shared.parallel import in_order

_THREADED_PIXELS = 2**19  # below this, starting threads costs more than they save
_DECODED_SURPLUS = 2  # JPEG's own reduction is a crude filter, so the last halving is left to a good one

Part = TypeVar("Part")


@dataclass(frozen=True)
class Encoded:
    """A result as a file."""

    data: bytes
    format: Format
    dropped: list[str]
    """The names of what the photo's file had and this one has not."""

    def __repr__(self) -> str:
        return f"Encoded(data=<{len(self.data)} bytes>, format={self.format!r}, dropped={self.dropped!r})"


@dataclass(frozen=True)
class _Job:
    """What to do to a raster, and what its pixels should be like afterward."""

    raster: Raster
    correction: Correction | None
    strength: float
    frame: Frame | None
    size: Size
    layout: Layout
    space: ColorSpace


def render_pixels(
    pixels: Bytes, correction: Correction | None, *, strength: float = 1.0, frame: Frame | None = None
) -> Bytes:
    """Return uint8 sRGB pixels (height, width, 3) corrected, as a new array."""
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
    return _to_array(source.raster(), correction, strength, frame, threads)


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
    stored, target = source.stored, output_format(source.format, format)
    abilities = ABILITIES[target]
    raster, size = _scaled(source, frame, max_size)
    layout = Layout.of(raster).within(abilities)
    if correction and strength and correction.colorizes:
        layout = replace(layout, gray=False)
    space = raster.space if _holds_profile(abilities, layout, raster.space) else SRGB

    change = Change(
        size=size,
        orientation=stored.orientation,
        reframed=frame is not None,
        keeps_profile=space.profile is not None,
        keeps_location=metadata == Metadata.ALL,
        edit=edit or {},
    )
    tags, dropped = drop_tags(stored.tags) if metadata == Metadata.NONE else carry_tags(stored.tags, change)
    fidelity = fidelity_for(stored.fidelity, quality, resampled=raster.size != (source.width, source.height))
    writer = Writer(target, size, layout, Encoding(fidelity, space.profile, tags))
    job = _Job(raster, correction, strength, frame, size, layout, space)
    data = writer.finish(_run(job, writer.put, threads))
    dropped += _lost(source, job, tags, abilities)
    return Encoded(data, target, list(dict.fromkeys([*stored.extras, *dropped])))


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
        return source.raster(), size
    side = max(1, round(max(whole) * max(size) / max(natural)))
    return source.raster(_DECODED_SURPLUS * side).resized(fitted(whole, side)), size


def _holds_profile(abilities: Abilities, layout: Layout, space: ColorSpace) -> bool:
    """Whether the profile is of the kind that the output's channels need."""
    if not space.profile:
        return True
    return color_model(space.profile) == (b"GRAY" if layout.gray and abilities.gray_profile else b"RGB")


def _lost(source: Source, job: _Job, tags: Tags, abilities: Abilities) -> list[str]:
    """Name what the output's format or space has no place for."""
    model = job.raster.converted_from
    losses = {
        "transparency (now white)": job.raster.has_alpha and not job.layout.alpha,
        "bit depth (now 8)": job.raster.dtype.itemsize > 1 and not abilities.deep,
        f"{model} (now sRGB)": model,
        "color profile (now sRGB)": source.stored.profile and not job.space.profile and not model,
        "IPTC": tags.iptc and not abilities.iptc,
        "comments": tags.texts and not abilities.texts,
    }
    return [name for name, lost in losses.items() if lost]


def _run(job: _Job, put: Callable[[int, Pixels], Part], threads: int) -> Iterator[Part]:
    """Hand each finished band to `put`, with its first row, and yield what that returns."""
    raster, painter = job.raster, BandPainter(job.raster, job.correction, job.strength, job.layout, job.space)
    if job.frame:
        # A correction knows places in the photo, so painting comes before the warp.
        painted = Canvas(raster.size, job.layout)
        list(_paint_bands(raster, painter, painted.put, threads))
        raster = Raster(rectify(painted.pixels, job.frame, job.size))
        painter = BandPainter(raster, None, 0, job.layout, raster.space)
    return _paint_bands(raster, painter, put, threads)


def _paint_bands(
    raster: Raster, painter: BandPainter, put: Callable[[int, Pixels], Part], threads: int
) -> Iterator[Part]:
    """Decode on this thread, while others paint and encode the bands before."""

    def work(numbered: tuple[int, Pixels]) -> Part:
        top, band = numbered
        return put(top, painter.paint(band, top))

    bands = raster.bands(BAND_ROWS)
    alone = threads == 1 or raster.size[0] * raster.size[1] < _THREADED_PIXELS
    return map(work, bands) if alone else in_order(work, bands, threads=threads)

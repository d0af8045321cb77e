"""What each file format costs: the time of an enhancement, and its memory."""

import io
import tempfile
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
import pyvips

import rehue
from benchmarks.harness import CORES, Plot, Setup, Table, race, rehue_command
from benchmarks.memory import peak_megabytes
from rehue_shared.arrays import Bytes
from rehue_shared.images.attachments.gain import Channel, IsoGain

PHOTO = "formats/ultra_hdr/Ultra_HDR_Samples_Originals_01.jpg"
DULLING = (0.55, 0.5, 0.45)  # a gain for each channel, so that the photo really gets changed


def _jpeg(pixels: Bytes, **options: str) -> bytes:
    return bytes(_image(pixels).jpegsave_buffer(Q=92, subsample_mode="on", **options))


def _portrait_jpeg(pixels: Bytes) -> bytes:
    image = _image(pixels).copy()
    image.set_type(pyvips.GValue.gint_type, "orientation", 6)
    return bytes(image.jpegsave_buffer(Q=92, subsample_mode="on"))


def _ultra_hdr(pixels: Bytes) -> bytes:
    """A gain map of a quarter of the side, as phones write it, that follows the brightness."""
    gain = _image(pixels).resize(0.25).colourspace("b-w").copy()
    gain.set_type(pyvips.GValue.blob_type, "xmp-data", IsoGain((Channel(0, 2),), (0, 2)).to_xmp())
    return _jpeg(pixels) + bytes(gain.jpegsave_buffer(Q=85))


def _heic(pixels: Bytes) -> bytes:
    file, size = io.BytesIO(), (pixels.shape[1], pixels.shape[0])
    pillow_heif.encode("RGB", size, pixels.tobytes(), file, quality=75, enc_params={"preset": "ultrafast"})
    return file.getvalue()


def _avif(image: pyvips.Image) -> bytes:
    return bytes(image.heifsave_buffer(compression="av1", Q=92, effort=0, bitdepth=8, subsample_mode="on"))


def _image(pixels: Bytes) -> pyvips.Image:
    return pyvips.Image.new_from_array(pixels, interpretation="srgb")


def _deep(pixels: Bytes) -> pyvips.Image:
    noise = np.random.default_rng(0).integers(0, 256, pixels.shape, np.uint16)  # as a sensor fills the low bits
    return pyvips.Image.new_from_array(noise + (pixels.astype(np.uint16) << 8), interpretation="rgb16")


def _load(data: bytes) -> pyvips.Image:
    return pyvips.Image.new_from_buffer(data, "", access="sequential")


def _bare_jpeg(data: bytes) -> object:
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    assert pixels is not None
    return cv2.imencode(".jpg", pixels)


def _png(image: pyvips.Image) -> bytes:
    return bytes(image.pngsave_buffer(compression=2, filter="up"))


def _tiff(image: pyvips.Image) -> bytes:
    return bytes(image.tiffsave_buffer(compression="deflate", level=2))


def _webp(image: pyvips.Image) -> bytes:
    return bytes(image.webpsave_buffer(Q=95, effort=2))


# For each kind of file: how to make one, and its bare decode and encode, at the encoder settings that rehue uses.
KINDS: dict[str, tuple[Callable[[Bytes], bytes], Callable[[bytes], object]]] = {
    "JPEG, sRGB": (_jpeg, _bare_jpeg),
    "JPEG, turned by EXIF": (_portrait_jpeg, _bare_jpeg),
    "JPEG, Display P3": (lambda pixels: _jpeg(pixels, profile="p3"), _bare_jpeg),
    "JPEG, Ultra HDR": (_ultra_hdr, _bare_jpeg),
    "HEIC": (_heic, lambda data: _heic(np.asarray(pillow_heif.open_heif(io.BytesIO(data))))),
    "AVIF": (lambda pixels: _avif(_image(pixels)), lambda data: _avif(_load(data))),
    "WebP": (lambda pixels: _webp(_image(pixels)), lambda data: _webp(_load(data))),
    "PNG": (lambda pixels: _png(_image(pixels)), lambda data: _png(_load(data))),
    "TIFF, 16 bits": (lambda pixels: _tiff(_deep(pixels)), lambda data: _tiff(_load(data))),
}


def run(setup: Setup) -> list[Table | Plot]:
    with tempfile.TemporaryDirectory() as scratch, rehue.Client(data=scratch) as client:
        return [_times(setup, client), _memory(setup, Path(scratch))]


def _dull_photo(setup: Setup, megapixels: float) -> Bytes:
    """Return a phone photo of this size. Larger ones are tiled, since an enlargement is too easy to compress."""
    photo = cv2.transform(pyvips.Image.jpegload(str(setup.data / PHOTO)).numpy(), np.diag(DULLING))
    height = round((megapixels * 1e6 * 3 / 4) ** 0.5)
    width = height * 4 // 3
    if height < len(photo):
        return cv2.resize(photo, (width, height), interpolation=cv2.INTER_AREA)
    return cv2.copyMakeBorder(photo, 0, height - photo.shape[0], 0, width - photo.shape[1], cv2.BORDER_REFLECT)


def _times(setup: Setup, client: rehue.Client) -> Table:
    sizes = (0.3, 12, 48) if setup.full else (0.3, 3)
    rows: dict[str, list[str | float]] = {kind: [kind] for kind in KINDS}
    for megapixels in sizes:
        pixels = _dull_photo(setup, megapixels)
        for kind, (make, bare) in KINDS.items():
            rounds = 5 if megapixels < 1 or kind.startswith("JPEG") else 1
            seconds = _race(client, make(pixels), bare, rounds)
            rows[kind] += [round(1000 * seconds["rehue"]), seconds["rehue"] / seconds["bare"]]
    return Table(
        "Enhancement by format and size",
        f"`Client.enhance(data).encode()` in a warm process on {CORES} cores, analysis included, and its ratio to a "
        "bare decode and encode: OpenCV's for JPEG, pillow-heif's for HEIC and libvips's for the rest, at the "
        "encoder settings that rehue uses.",
        ["Format", *(name for size in sizes for name in (f"{size} MP, ms", "× bare"))],
        list(rows.values()),
    )


def _race(client: rehue.Client, data: bytes, bare: Callable[[bytes], object], rounds: int) -> dict[str, float]:
    def enhance() -> None:
        result = client.enhance(data)
        assert result.status == "enhanced", "a copy would be no measure"
        result.encode()

    return race({"rehue": enhance, "bare": lambda: bare(data)}, rounds=rounds)


def _memory(setup: Setup, scratch: Path) -> Table:
    cases = [("JPEG, sRGB", 12), ("JPEG, turned by EXIF", 12), ("JPEG, Display P3", 12)]
    if setup.full:
        cases += [("HEIC", 12), ("AVIF", 12), ("WebP", 12), ("PNG", 12), ("TIFF, 16 bits", 12)]
        cases += [("JPEG, sRGB", 100), ("JPEG, turned by EXIF", 100), ("JPEG, sRGB", 200)]
    rows: list[list[str | int | float]] = []
    for kind, megapixels in cases:
        (scratch / "photo").write_bytes(KINDS[kind][0](_dull_photo(setup, megapixels)))
        options: list[str | Path] = ["--data", scratch, "-o", scratch / "out", "--overwrite"]
        rows.append([kind, megapixels, peak_megabytes([*rehue_command(), "enhance", scratch / "photo", *options])])
    method = "The largest resident size of `rehue enhance` on one photo, with the embedded server in the same process."
    return Table("Peak memory", method, ["Format", "MP", "MB"], rows)

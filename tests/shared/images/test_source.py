"""Opening pictures of every format, and refusing the rest by name."""

import io
import struct
import subprocess
import sys
import weakref
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from unittest.mock import Mock

import cv2
import numpy as np
import pytest
import pyvips
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from rehue_shared.errors import ImageError, RehueError, TooLargeError, UsageError
from rehue_shared.images import Format, open_image, output_format, sniff_format
from rehue_shared.images.containers import png
from rehue_shared.images.refusals import MAX_PARTS
from support.image_files import FORMATS, distance, file_of, pillow_file, small, with_alpha, with_chunk

PHOTO = small()


@pytest.fixture(scope="module")
def files():
    return {format: file_of(PHOTO, format) for format in FORMATS}


def tiff_of(*pages):
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        for pixels, options in pages:
            writer.write(pixels, metadata=None, **options)
    return file.getvalue()


@pytest.mark.parametrize("format", FORMATS)
def test_the_bytes_tell_the_format_whatever_the_name(format, files, tmp_path):
    path = tmp_path / "photo [1].JPG"
    path.write_bytes(files[format])
    source = open_image(path)
    assert source.format == sniff_format(path) == Format(format.lower().replace("heif", "heic"))
    assert (source.width, source.height, source.data) == (120, 90, files[format])
    assert distance(source.preview(500).pixels, PHOTO) < 4


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_comes_out_upright(format, orientation):
    image = Image.fromarray(PHOTO)
    image.getexif()[274] = {6: 8, 8: 6}.get(orientation, orientation)  # the opposite turn
    exif = Image.Exif()
    exif[274] = orientation
    source = open_image(file_of(np.asarray(ImageOps.exif_transpose(image)), format, exif=exif.tobytes()))
    assert (source.width, source.height) == (120, 90)
    assert distance(source.preview(120).pixels, PHOTO) < 3
    assert distance(np.vstack([band for _, band in source.raster().bands(64)]), PHOTO) < 3


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("share", [0.01, 0.2, 0.6, 0.99])
def test_a_cut_file_is_refused_when_it_is_opened_or_previewed(format, share, files):
    with pytest.raises(ImageError, match=r"cut short|not a picture"):
        open_image(files[format][: int(share * len(files[format]))]).preview(10)


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("missing", [60, 400])
def test_a_jpeg_that_was_cut_and_closed_again_gives_no_partial_picture(progressive, missing):
    source = open_image(file_of(small(128, 96), "JPEG", progressive=progressive)[:-missing] + b"\xff\xd9")
    for side in (10, 500):
        with pytest.raises(ImageError, match="cut short"):
            source.preview(side)


def test_a_gif_that_was_cut_and_closed_again_gives_no_partial_picture(files):
    with pytest.raises(ImageError, match="cut short"):
        open_image(files["GIF"][:3000] + bytes(300) + b";").preview(10)


def test_the_harmless_slips_of_cameras_are_no_damage(files):
    data = files["JPEG"]
    scan = data.index(b"\xff\xda")
    stray_bytes, wrong_band = data[:scan] + b"abc" + data[scan:], data[: scan + 12] + b"\0" + data[scan + 13 :]
    for odd in (stray_bytes, wrong_band):
        assert np.array_equal(open_image(odd).preview(120).pixels, open_image(data).preview(120).pixels)


@pytest.mark.parametrize("format", FORMATS)
@given(changes=st.lists(st.tuples(st.integers(0, 600), st.integers(0, 255)), min_size=1, max_size=4))
def test_a_changed_header_gives_a_picture_or_a_refusal(format, files, changes):
    data = bytearray(files[format])
    for place, value in changes:
        data[place] = value
    try:
        assert open_image(bytes(data), max_pixels=10**6).preview(32).pixels.shape[2] == 3
    except RehueError as error:
        assert isinstance(error, ImageError | TooLargeError)  # noqa: PT017


@pytest.mark.parametrize(
    ("format", "cause"),
    [("GIF", "animation"), ("PNG", "animation"), ("WEBP", "animation"), ("AVIF", "animation"), ("TIFF", "multi-page")],
)
def test_several_frames_are_refused(format, cause):
    data = pillow_file(Image.fromarray(PHOTO), format, save_all=True, append_images=[Image.fromarray(255 - PHOTO)])
    with pytest.raises(ImageError, match=cause):
        open_image(data)


@pytest.mark.parametrize("order", [1, -1])
def test_a_tiffs_thumbnail_is_no_page(order):
    source = open_image(tiff_of(*[(PHOTO, {}), (PHOTO[::4, ::4], {"subfiletype": 1})][::order]))
    assert np.array_equal(source.preview(120).pixels, PHOTO)
    assert "thumbnail" in source.stored.extras


@pytest.mark.parametrize(
    "options",
    [{"bigtiff": True}, {"byteorder": ">"}, {"tile": (32, 32)}, {"compression": "zlib"}, {"planarconfig": "separate"}],
)
def test_every_layout_of_tiff_is_read(options):
    file, deep = io.BytesIO(), PHOTO * np.uint16(257)
    tifffile.imwrite(file, deep.transpose(2, 0, 1) if "planarconfig" in options else deep, photometric="rgb", **options)
    assert np.array_equal(open_image(file.getvalue()).raster().array(), deep)


def test_a_pyramid_is_one_page_if_its_levels_share_a_page_number():
    def pages(*numbers):
        sizes = zip((PHOTO, PHOTO[::2, ::2]), numbers, strict=True)
        return tiff_of(*((pixels, {"extratags": [(297, "H", 2, (number, 2))]}) for pixels, number in sizes))

    assert open_image(pages(0, 0)).width == 120
    with pytest.raises(ImageError, match="multi-page"):
        open_image(pages(0, 1))


def test_a_spare_channel_is_not_taken_for_alpha():
    source = open_image(tiff_of((with_alpha(PHOTO), {"photometric": "rgb", "extrasamples": ["unspecified"]})))
    assert np.array_equal(source.raster().array(), PHOTO)


@pytest.mark.parametrize("compression", [None, "tiff_lzw", "jpeg"])
def test_a_ycbcr_tiff_is_read_as_rgb(compression):
    source = open_image(pillow_file(Image.fromarray(PHOTO).convert("YCbCr"), "TIFF", compression=compression))
    assert source.raster().array().shape == PHOTO.shape
    assert distance(source.preview(120).pixels, PHOTO) < 3


def test_a_ycbcr_tiff_in_the_range_of_video_gets_its_black_and_white():
    levels = (532, "2I", 6, (16, 1, 235, 1, 128, 1, 240, 1, 128, 1, 240, 1))
    pixels = np.uint8([[[16, 128, 128], [235, 128, 128], [81, 90, 240]]])
    data = tiff_of((pixels, {"photometric": "ycbcr", "subsampling": (1, 1), "extratags": [levels]}))
    assert distance(open_image(data).raster().array(), np.uint8([[[0, 0, 0], [255, 255, 255], [255, 0, 0]]])) < 0.5


@pytest.mark.parametrize("start", [b"IIII", b"IIII\1waR", b"CR\2\0"])
def test_a_tiff_whose_first_pixels_spell_a_raw_signature_is_read(start):
    pixels = np.frombuffer(start.ljust(64, b"I"), np.uint8).reshape(8, 8, 1)
    data = pyvips.Image.new_from_array(pixels).tiffsave_buffer()
    assert data[8:].startswith(start)
    assert np.array_equal(open_image(data).raster().array(), pixels)


def test_old_style_jpeg_in_a_tiff_is_refused_by_name():
    with pytest.raises(ImageError, match="compressed with old-style JPEG"):
        open_image(tiff_of((PHOTO, {})).replace(struct.pack("<HHIH", 259, 3, 1, 1), struct.pack("<HHIH", 259, 3, 1, 6)))


def test_a_scanners_infrared_pass_is_named():
    scan = tiff_of((PHOTO, {}), (PHOTO[..., 0], {"subfiletype": 1}))
    scan = scan.replace(struct.pack("<HHII", 254, 4, 1, 1), struct.pack("<HHII", 254, 4, 1, 4))
    assert open_image(scan).stored.extras == ["infrared channel"]


@pytest.mark.parametrize(
    "error",
    [
        MemoryError(),
        pyvips.Error("no", "VipsJpeg: Insufficient memory (case 4)"),
        cv2.error("Failed to allocate"),
        ValueError("Internal error (unexpected C++ exception)"),
        RuntimeError("can't start new thread"),
    ],
)
def test_running_out_of_memory_is_no_damage(error, files, monkeypatch):
    monkeypatch.setattr(pyvips.Region, "fetch", Mock(side_effect=error))
    with pytest.raises(TooLargeError, match="not enough memory"):
        open_image(files["JPEG"]).preview(10)


@pytest.mark.parametrize("bug", [KeyError, ValueError, RuntimeError])
def test_a_bug_in_a_parser_is_no_damage(bug, files, monkeypatch):
    monkeypatch.setattr(png, "read", Mock(side_effect=bug))
    with pytest.raises(bug):
        open_image(files["PNG"])


def test_a_floating_point_tiff_is_refused_by_name():
    with pytest.raises(ImageError, match="floating-point"):
        open_image(tiff_of((PHOTO.astype(np.float32), {"photometric": "rgb"})))


@pytest.mark.parametrize(
    "data",
    [
        tiff_of((PHOTO, {"extratags": [(50706, "B", 4, (1, 4, 0, 0))]})),
        tiff_of((PHOTO, {"subfiletype": 1, "subifds": 1}), (PHOTO[..., 0], {"photometric": "cfa"})),
        b"FUJIFILMCCD-RAW 0201" + bytes(99),
        b"\0\0\0\x18ftypcrx \0\0\0\1crx isom" + bytes(99),
    ],
    ids=["DNG", "NEF", "RAF", "CR3"],
)
def test_camera_raw_is_refused_by_its_content(data):
    with pytest.raises(ImageError, match="camera RAW"):
        open_image(data)


@pytest.mark.parametrize(
    "data", [b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>', b"P6 1 1 255 abc", b"%PDF-1.4"]
)
def test_formats_that_only_the_libraries_know_are_refused(data):
    with pytest.raises(ImageError, match="not a picture"):
        open_image(data)


@pytest.mark.parametrize("format", FORMATS)
def test_the_pixel_limit_is_checked_without_decoding(format, files):
    assert open_image(files[format], max_pixels=120 * 90).width == 120
    with pytest.raises(TooLargeError, match="120×90"):
        open_image(files[format], max_pixels=120 * 90 - 1)


def test_a_header_that_claims_too_much_is_refused(files):
    with pytest.raises(TooLargeError, match="250 megapixels"):
        open_image(files["PNG"][:16] + struct.pack(">II", 20_000, 20_000) + files["PNG"][24:])


def test_compressed_metadata_cannot_fill_the_memory(files):
    with pytest.raises(TooLargeError, match="metadata"):
        open_image(with_chunk(files["PNG"], b"zTXt", b"Comment\0\0" + zlib.compress(bytes(2**25), 1)))


def test_a_file_of_endless_empty_chunks_is_refused(files):
    with pytest.raises(ImageError, match="damaged"):
        open_image(files["PNG"][:33] + b"\0\0\0\0noNe\0\0\0\0" * MAX_PARTS + files["PNG"][33:])


def test_what_is_no_picture_says_so(tmp_path):
    (tmp_path / "empty.jpg").touch()
    for name, cause in [("empty.jpg", "empty"), ("missing.jpg", "No such file"), (".", "folder")]:
        with pytest.raises(ImageError, match=cause):
            open_image(tmp_path / name)
    with pytest.raises(UsageError, match="not list"):
        open_image([[1]])


@pytest.mark.parametrize(
    "pixels",
    [PHOTO, PHOTO * np.uint16(257), (PHOTO * np.uint16(257)).astype(">u2"), PHOTO / 255, np.asfortranarray(PHOTO)],
)
def test_arrays_of_every_type_are_the_same_picture(pixels):
    assert np.array_equal(open_image(pixels).preview(120).pixels, PHOTO)


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (PHOTO.astype(float), "0..1"),
        (np.full((2, 2), np.nan), "NaN"),
        (PHOTO.astype(int), "int64"),
        (PHOTO.transpose(2, 0, 1), "shape"),
        (PHOTO[:0], "shape"),
    ],
)
def test_arrays_that_would_be_misread_are_refused(pixels, cause):
    with pytest.raises(ImageError, match=cause):
        open_image(pixels)


def test_an_array_may_change_after_it_was_opened():
    pixels = PHOTO.copy()
    source = open_image(pixels)
    pixels[:] = 0
    assert np.array_equal(source.preview(120).pixels, PHOTO)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "CMYK", "YCbCr", "HSV"])
def test_pillow_images_of_every_mode_look_as_in_pillow(mode):
    image = Image.fromarray(PHOTO).convert(mode)
    assert distance(open_image(image).preview(120).pixels, np.asarray(image.convert("RGB"))) < 0.5


@pytest.mark.parametrize("format", ["JPEG", "TIFF", "AVIF"])
def test_a_pillow_image_is_turned_once_like_its_file(format):
    exif = Image.Exif()
    exif[274] = 6
    image = Image.open(io.BytesIO(file_of(np.rot90(PHOTO), format, exif=exif)))
    assert distance(open_image(image).preview(120).pixels, PHOTO) < 3
    assert distance(open_image(ImageOps.exif_transpose(image)).preview(120).pixels, PHOTO) < 3


def test_threads_may_share_a_source(files):
    source = open_image(files["JPEG"])
    with ThreadPoolExecutor(4) as pool:
        assert all(distance(pixels, PHOTO) < 3 for pixels in pool.map(lambda _: source.raster().array(), range(16)))


def test_the_output_format_follows_the_source_unless_one_is_named():
    assert [output_format(format, None) for format in (Format.HEIC, Format.GIF, Format.BMP, None)] == [
        "heic",
        *["png"] * 3,
    ]
    assert output_format(Format.PNG, ".JPG").suffix == ".jpg"
    with pytest.raises(UsageError, match="cannot write 'gif'"):
        output_format(None, "gif")


def test_a_jpeg_needs_no_pillow_and_prints_nothing(files):
    code = "import sys, rehue_shared.images as i; i.open_image(sys.stdin.buffer.read()).preview(9); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], input=files["JPEG"], capture_output=True, check=True)
    assert b"PIL" not in done.stdout.split()
    assert not done.stderr


def test_one_decode_serves_the_previews_and_the_output():
    source, decodes = open_image(file_of(small(1600, 1200), "JPEG")), []
    decode = source.stored.decode_reduced
    source.stored = replace(source.stored, decode_reduced=lambda shrink: decodes.append(shrink) or decode(shrink))
    source.expect_rendering()
    for side in (100, 400):
        source.preview(side)
    assert np.array_equal(source.raster().array(), open_image(source.data).raster().array())
    assert decodes == [1]


def test_a_thread_holds_the_pixels_of_one_jpeg_and_only_while_its_source_lives():
    first, second = (open_image(file_of(small(), "JPEG")) for _ in range(2))
    pixels = [weakref.ref(source.decoded().array()) for source in (first, second)]
    assert [held() is not None for held in pixels] == [False, True]
    assert np.array_equal(first.raster().array(), pixels[1]())
    del second
    assert pixels[1]() is None

"""The renderer: its arithmetic, and what its files keep."""

import io

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

from rehue.rendering import render_array, render_file, render_pixels
from rehue_shared.errors import ImageError, OutputError, UsageError
from rehue_shared.images import encode_pixels, open_image
from support.image_files import FORMATS, WRITTEN, Tint, distance, file_of, opened, seen, small, with_alpha
from support.pictures import picture

PHOTO = small()


def noise(channels, dtype=np.uint8, size=(70, 50)):
    return np.random.default_rng(0).integers(0, np.iinfo(dtype).max + 1, (*size, channels), dtype)


def test_a_case_by_hand():
    pixels = np.array([[[100, 100, 100], [250, 0, 9]]], np.uint8)
    assert render_pixels(pixels, Tint()).tolist() == [[[120, 100, 80], [255, 0, 7]]]
    assert render_pixels(pixels, Tint(), strength=0.4).tolist() == [[[108, 100, 92], [252, 0, 8]]]


def test_nothing_is_clipped_or_rounded_between_the_steps():
    assert render_pixels(np.full((1, 1, 3), 200, np.uint8), Tint(gains=(2, 2, 2), slope=-0.4)).tolist() == [[[247] * 3]]


@pytest.mark.parametrize("threads", [1, 3])
def test_strips_and_threads_leave_no_seams(threads):
    pixels = noise(3, size=(300, 2000))
    y, x = np.ogrid[:300, :2000]
    exact = pixels * (1.2, 1, 0.8) + 255 * 0.1 * ((x + 0.5) / 2000 + 2 * (y + 0.5) / 300)[..., None]
    result = render_array(open_image(pixels), Tint(slope=0.1), threads=threads)
    assert np.abs(result - exact.clip(0, 255)).max() < 0.501


@given(st.integers(1, 90), st.integers(1, 200), st.sampled_from([1, 3]), st.sampled_from([80, 95]))
def test_a_jpeg_of_bands_is_the_jpeg_of_one_pass(width, height, channels, quality):
    pixels = noise(channels, size=(height, width))
    whole = file_of(
        pixels if channels == 3 else pixels[..., 0], "JPEG", quality=quality, subsampling=2 * (quality < 90)
    )
    assert np.array_equal(seen(encode_pixels(pixels, "jpg", quality)), seen(whole))


def test_threads_do_not_change_the_file():
    source = open_image(file_of(small(1000, 700), "JPEG"))
    assert render_file(source, Tint(), threads=3) == render_file(source, Tint())


def test_damage_found_while_threads_paint_gives_no_file():
    with pytest.raises(ImageError, match="cut short"):
        render_file(open_image(file_of(small(1000, 700), "JPEG")[:-5000] + b"\xff\xd9"), Tint(), threads=2)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("size", [(1, 1), (121, 91)])
def test_the_format_is_kept_without_visible_loss(format, size):
    source = open_image(file_of(small(*size), format))
    result = render_file(source, Tint())
    assert opened(result.data).format == {"BMP": "PNG", "GIF": "PNG", "HEIF": None}.get(format, format)
    assert distance(seen(result.data), render_pixels(seen(source.data), Tint())) < 1.6
    assert result.dropped == []


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("shape", [(1, 1, 3), (64, 7, 3), (65, 3, 4), (200, 3001, 3), (129, 5)])
def test_the_strips_of_a_tiff_join_up(shape, compression):
    pixels, file = np.random.default_rng(0).integers(0, 65536, shape, np.uint16), io.BytesIO()
    tifffile.imwrite(file, pixels, photometric="rgb" if len(shape) == 3 else "minisblack", compression=compression)
    result = render_file(open_image(file.getvalue()), None, edit={"Edit": "enhance"}, threads=2)
    assert np.array_equal(tifffile.imread(io.BytesIO(result.data)), pixels)


@pytest.mark.parametrize("format", ["png", "tif"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_at_strength_zero_a_lossless_file_keeps_every_sample(format, channels, dtype):
    pixels = noise(channels, dtype)
    first = render_file(open_image(pixels), None, format=format).data
    assert np.array_equal(open_image(render_file(open_image(first), Tint(), strength=0).data).raster().array(), pixels)


@pytest.mark.parametrize("format", ["webp", "avif", "heic"])
def test_lossless_stays_lossless(format):
    first = render_file(open_image(noise(4)), None, format=format).data
    assert np.array_equal(opened(render_file(open_image(first), Tint(), strength=0).data), noise(4))


def test_sixteen_bits_are_corrected_in_sixteen_bits():
    pixels = noise(3, np.uint16)
    data = render_file(open_image(pixels), Tint()).data
    result = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)[..., ::-1]
    assert np.abs(result - (pixels * (1.2, 1, 0.8)).clip(0, 65535)).max() < 0.51


@pytest.mark.parametrize("format", ["avif", "heic"])
def test_ten_bits_stay_ten_bits_and_opaque_stays_opaque(format):
    deep = with_alpha(PHOTO) * np.uint16(257)
    result = open_image(render_file(open_image(file_of(deep, "HEIF", bit_depth=10)), None, format=format).data)
    assert result.stored.fidelity.bits == 10
    assert distance(result.raster().array(), deep) < 1.5 * 257
    assert (
        open_image(file_of(np.full((16, 16, 4), 65535, np.uint16), "HEIF", quality=-1)).raster().array().min() == 65535
    )


@pytest.mark.parametrize("format", WRITTEN[1:])
def test_alpha_is_kept(format):
    result = np.asarray(opened(render_file(open_image(with_alpha(PHOTO)), Tint(), format=format, quality=95).data))
    assert distance(result[..., 3], with_alpha(PHOTO)[..., 3]) < 0.3
    assert distance(result[:, 60:, :3], render_pixels(PHOTO, Tint())[:, 60:]) < 2


def test_jpeg_gets_eight_bits_over_white_and_says_so():
    pixels = with_alpha(PHOTO)
    result = render_file(open_image(pixels * np.uint16(257)), None, format="jpg")
    assert distance(seen(result.data), 255 + pixels[..., 3:] / 255 * (PHOTO - 255.0)) < 1
    assert result.dropped == ["transparency (now white)", "bit depth (now 8)"]


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "HEIF", "AVIF"])
def test_gray_stays_gray_unless_it_is_colorized(format):
    source = open_image(file_of(PHOTO[..., 1], format))
    gray = render_file(source, Tint()).data
    assert np.ptp(seen(gray), axis=2).max() == 0
    assert opened(gray).mode == "L" or format == "AVIF"
    assert (
        distance(seen(render_file(source, Tint(colors=True)).data), render_pixels(PHOTO[..., [1, 1, 1]], Tint())) < 2.5
    )


def test_a_jpeg_keeps_its_finer_quality_and_its_full_color():
    fine = open_image(render_file(open_image(file_of(PHOTO, "JPEG", quality=98, subsampling=0)), Tint()).data)
    assert (fine.stored.fidelity.quality, fine.stored.fidelity.subsampled) == (98, False)
    assert len(render_file(fine, None, quality=60).data) < len(fine.data) / 2


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_an_array_comes_back_in_its_type_with_its_alpha(dtype, channels):
    white = 1 if dtype == np.float32 else np.iinfo(dtype).max
    result = render_array(open_image(np.full((3, 2, channels), white * 0.8, dtype)), Tint(gains=(0.5, 0.5, 0.5)))
    assert result.dtype == dtype
    assert result[2, 1] / white == pytest.approx([0.4] * 3 + [0.8] * (channels % 2 == 0))


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_max_size_reduces_and_never_enlarges(format):
    source, tint = open_image(file_of(small(900, 600), format)), Tint(slope=0.1)
    expected = cv2.resize(render_array(source, tint), (200, 133), interpolation=cv2.INTER_AREA)
    assert distance(seen(render_file(source, tint, max_size=200).data), expected) < 2.5
    assert opened(render_file(source, tint, max_size=5000).data).size == (900, 600)


def test_a_panorama_too_wide_for_one_heic_tile_is_written():
    pixels = small(8200, 64)
    assert distance(seen(render_file(open_image(pixels), None, format="heic", quality=75).data), pixels) < 1.5


def test_what_cannot_be_written_is_refused_clearly():
    wide = open_image(np.zeros((1, 17_000, 3), np.uint8))
    with pytest.raises(OutputError, match="WEBP cannot hold 17000×1"):
        render_file(wide, None, format="webp")
    assert opened(render_file(wide, None, format="webp", max_size=100).data).size == (100, 1)
    for options in ({"quality": 0}, {"max_size": 0}):
        with pytest.raises(UsageError):
            render_file(wide, None, **options)


def test_every_real_file_is_rendered_or_refused_by_name(real_data):
    refused = {}
    for path in (real_data / "formats").rglob("*.*"):
        try:
            source = open_image(path)
        except ImageError as error:
            refused[path.name] = str(error)
            continue
        result = render_file(source, None, format="png", max_size=96)
        preview = source.preview(96)
        shown = open_image(result.data).preview(96)
        assert distance(shown.pixels, preview.pixels) < 8, path.name
    assert refused.keys() == {"README.md", "seine_hdr_rec2020.avif"}
    assert "PQ" in refused["seine_hdr_rec2020.avif"]


@pytest.mark.parametrize("quality", [45, 70])
def test_a_heic_comes_out_about_as_large_as_it_went_in(quality):
    data = file_of(picture("astronaut")[:256, 128:384], "HEIF", quality=quality)
    assert len(render_file(open_image(data), Tint()).data) == pytest.approx(len(data), rel=0.2)

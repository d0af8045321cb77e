"""HDR stays HDR: outputs are decoded by libultrahdr, libheif and Pillow."""

import io
from contextlib import suppress

import cv2
import numpy as np
import pillow_heif
import pytest
import pyvips
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from rehue.rendering import Frame, render_file
from rehue.rendering.auxiliaries import scale_back
from rehue_shared.choices import Metadata
from rehue_shared.errors import ImageError, TooLargeError
from rehue_shared.images import open_image
from rehue_shared.images.attachments.gain import AppleGain, Channel, IsoGain, gain_from_bytes, gain_from_xmp
from rehue_shared.images.metadata.maker_notes import apple_headroom
from rehue_shared.images.metadata.rdf import Tree
from support.image_files import Tint, distance, exif_with, file_of, opened, small, xmp_values
from support.mutations import mutations
from support.phone_files import APPLE_GAIN, LIVE_PHOTO_ID, apple_jpeg, gain_ramp, hdr_gain, ultra_hdr

PHOTO, GAIN = small(128, 96) // 2 + 60, gain_ramp(64, 48)
STOPS = gain_ramp(128, 96) * (2 / 255)


def upright(pixels, orientation):
    return np.asarray(ImageOps.exif_transpose(opened(file_of(pixels, "PNG", exif=exif_with(orientation)))))


def through(data, *formats, **options):
    for format in formats:
        data = render_file(open_image(data), None, format=format, **options).data
    return data


@pytest.mark.parametrize("orientation", range(1, 9))
def test_the_gain_turns_with_the_picture(orientation):
    result = render_file(open_image(ultra_hdr(PHOTO, GAIN, orientation=orientation)), None)
    assert distance(hdr_gain(result.data), upright(gain_ramp(128, 96), orientation) * (2 / 255)) < 0.03
    assert result.dropped == []


@pytest.mark.parametrize("metadata", list(Metadata))
@pytest.mark.parametrize("format", ["jpg", "heic", "avif"])
def test_the_gain_outlasts_another_format_and_any_choice_of_metadata(format, metadata):
    assert distance(hdr_gain(through(ultra_hdr(PHOTO, GAIN), format, "jpg", metadata=metadata)), STOPS) < 0.03


def test_a_gain_for_each_color_stays_three():
    colored = np.dstack([GAIN, 255 - GAIN, GAIN // 2])
    (found,) = open_image(through(ultra_hdr(PHOTO, colored, subsampling=0), "jpg")).stored.auxiliaries
    assert distance(found.decode(), colored) < 2


def test_the_gain_is_scaled_with_the_picture():
    data = through(ultra_hdr(PHOTO, GAIN), "jpg", max_size=64)
    assert distance(hdr_gain(data), GAIN * (2 / 255)) < 0.04
    assert open_image(data).stored.auxiliaries[0].decode().shape == (24, 32, 1)


def test_the_gain_is_cropped_with_the_picture_and_the_padding_gets_none():
    frame = Frame(corners=((0.5, 0.125), (0.875, 0.125), (0.875, 0.875), (0.5, 0.875)), aspect=2 / 3, pad=1)
    gain = hdr_gain(render_file(open_image(ultra_hdr(PHOTO, GAIN, low=-1)), None, frame=frame).data)
    assert distance(gain[:, 16:56], (1.5 * STOPS - 1)[12:84, 68:108]) < 0.04
    assert np.abs(gain[:, :6]).max() < 0.05


def test_a_lift_is_taken_off_the_gain_only_where_it_is():
    source = open_image(ultra_hdr(np.full_like(PHOTO, 120), np.full_like(GAIN, 255)))
    data = render_file(source, Tint(gains=(1, 1, 1), slope=0.12)).data
    lift = 2.2 * np.log2(np.asarray(opened(data))[..., 1] / 120)
    assert (lift.min(), lift.max()) == pytest.approx((0, 1.8), abs=0.1)
    assert distance(hdr_gain(data), np.maximum(2 - lift, 1)) < 0.06
    assert hdr_gain(render_file(source, Tint(gains=(0.7, 0.7, 0.7))).data).mean() == pytest.approx(2, abs=0.03)


def test_a_twig_that_was_lifted_less_leaves_no_bright_speck():
    lift, stops = np.full((20, 20), 32, np.uint8), IsoGain((Channel(0, 2),), (0, 2)).stops()
    lift[:, 10] = 0
    assert np.unique(scale_back(np.full((20, 20, 1), 255, np.uint8), lift, stops, stops)).tolist() == [191]


@given(st.floats(-2, 0), st.floats(0.5, 6), st.floats(0.3, 3), st.integers(0, 255))
def test_scaling_back_never_brightens_and_never_takes_all(low, high, gamma, lift):
    stops, samples = IsoGain((Channel(low, high, gamma),), (0, high)).stops(), np.arange(256, dtype=np.uint8)
    result = scale_back(samples.reshape(1, 256, 1), np.full((1, 1), lift, np.uint8), stops, stops).ravel()
    assert (result <= samples).all()
    assert (stops[0, np.minimum(result + 1.0, 255).astype(int)] >= np.minimum(stops[0], stops[0] / 2)).all()
    assert lift or np.array_equal(result, samples)


@given(st.lists(st.tuples(st.floats(-3, 0), st.floats(0, 6), st.floats(0.2, 4)), min_size=3, max_size=3), st.booleans())
def test_the_numbers_survive_both_spellings(channels, single):
    gain = IsoGain(tuple(Channel(*numbers) for numbers in channels[: 1 if single else 3]), (0, 2.5))
    for again in (gain_from_bytes(gain.to_bytes()), gain_from_xmp(Tree([gain.to_xmp()]))):
        assert np.abs(again.stops() - gain.stops()).max() < 1e-4


def test_an_apple_jpeg_keeps_its_gain_map_headroom_and_depth_without_its_location():
    result = render_file(open_image(apple_jpeg(PHOTO, GAIN, orientation=6)), None, metadata=Metadata.NO_LOCATION)
    image = Image.open(io.BytesIO(result.data))
    note = image.getexif().get_ifd(34665)[37500]
    assert (LIVE_PHOTO_ID in note, b"Secret" in result.data, result.dropped) == (True, False, ["maker notes"])
    image.seek(1)
    assert distance(np.asarray(image), upright(GAIN, 6)) < 1
    assert float(xmp_values(image)["HDRGainMapHeadroom"]) == 8
    image.seek(2)
    assert distance(np.asarray(image), upright(255 - GAIN, 6)) < 1
    assert apple_headroom(note) == 8


def test_a_heic_keeps_its_gain_map_and_depth():
    photo, gain = cv2.resize(PHOTO, (256, 192)), gain_ramp(128, 96)
    file = pillow_heif.open_heif(io.BytesIO(through(apple_jpeg(photo, gain, orientation=8), "heic", "heic")))
    assert distance(np.asarray(file.get_aux_image(*file.info["aux"][APPLE_GAIN])), upright(gain, 8)) < 1.5
    assert distance(np.asarray(file.info["depth_images"][0]), upright(255 - gain, 8)) < 1.5


def test_apples_gain_becomes_the_standard_one_in_avif():
    result = render_file(open_image(apple_jpeg(PHOTO, GAIN)), None, format="avif")
    assert result.dropped == ["depth map"]
    assert distance(hdr_gain(through(result.data, "jpg")), AppleGain(8).stops()[0, gain_ramp(128, 96)]) < 0.05


def test_a_gain_map_that_cannot_be_kept_is_named_and_not_pointed_at():
    whole = ultra_hdr(PHOTO, GAIN)
    for data, format in [(whole, "png"), (whole[:-60], "jpg"), (whole[:-60] + b"\xff\xd9", "jpg")]:
        result = render_file(open_image(data), None, format=format)
        assert (result.dropped, b"hdr-gain-map" in result.data) == (["gain map"], False)


@pytest.fixture(scope="module")
def phone_heic():
    return through(apple_jpeg(PHOTO, GAIN), "heic")


@given(st.data())
def test_a_changed_heic_gives_a_file_or_a_refusal(phone_heic, data):
    with suppress(ImageError, TooLargeError):
        source = open_image(data.draw(mutations(phone_heic, within=1500)), max_pixels=10**6)
        assert opened(render_file(source, None, format="jpg").data).size == (source.width, source.height)


@pytest.mark.parametrize("name", ["formats/ultra_hdr/Ultra_HDR_Samples_Originals_01.jpg", "wild/files/ultra-hdr.jpg"])
def test_a_real_ultra_hdr_photo_keeps_its_gain(name, real_data):
    data = (real_data / name).read_bytes()
    before, after = (pyvips.Image.uhdrload_buffer(file) for file in (data, through(data, "jpg", max_size=400)))
    assert after.uhdr2scRGB().avg() == pytest.approx(before.uhdr2scRGB().avg(), rel=0.05)


def test_a_real_heic_keeps_its_size_and_its_gain_map(real_data):
    data = (real_data / "formats/pillow_heif/heif_other/pug.heic").read_bytes()
    result = render_file(open_image(data), None)
    assert (len(result.data) / len(data), result.dropped) == (pytest.approx(1, abs=0.25), [])
    files = [pillow_heif.open_heif(io.BytesIO(file)) for file in (data, result.data)]
    assert distance(*(np.asarray(file.get_aux_image(*file.info["aux"][APPLE_GAIN])) for file in files)) < 2

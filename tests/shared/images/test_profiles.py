"""Color management, with Little CMS as the judge."""

import io
import struct

import numpy as np
import pytest
import pyvips
from PIL import Image, ImageCms

from rehue.rendering import render_array, render_file, render_pixels
from rehue_shared.color import delta_e, to_floats, to_linear, to_srgb
from rehue_shared.errors import ImageError
from rehue_shared.images import open_image
from rehue_shared.images.profiles.spaces import ColorSpace, MatrixSpace, TableSpace, space_of
from rehue_shared.images.profiles.standards import (
    SRGB_POINTS,
    adobe_rgb,
    colorants,
    profile_of_codes,
    profile_of_points,
)
from support.image_files import (
    WRITTEN,
    Tint,
    converted,
    distance,
    file_of,
    opened,
    pillow_file,
    profile_with,
    seen,
    small,
    with_chunk,
)

PHOTO = small()
P3 = bytes(pyvips.Image.profile_load("p3"))
PROPHOTO = profile_of_points("ProPhoto", (0.3457, 0.3585, 0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001), (1.8,))
GRAY = profile_with(b"GRAY", {b"kTRC": b"curv" + struct.pack(">IIH", 0, 1, 461)})  # gamma 1.8


def table_tag(matrix, before, after, corners):
    """A lut16 tag with a grid of two points a side."""
    numbers = [np.rint(np.clip(part, 0, 1) * 65535).astype(">u2").tobytes() for part in (before, corners, after)]
    head = b"mft2" + struct.pack(">I4B", 0, 3, 3, 2, 0) + np.rint(matrix * 65536).astype(">i4").tobytes()
    return head + struct.pack(">HH", len(before), len(after)) + numbers[0] * 3 + numbers[1] + numbers[2] * 3


def table_profile(*, both_ways=True):
    """sRGB with red and green swapped, as lookup tables."""
    to_xyz, steps = colorants(SRGB_POINTS)[0][:, [1, 0, 2]] / 2, np.linspace(0, 1, 4096)  # XYZ is stored halved
    corners = np.array(list(np.ndindex(2, 2, 2)))
    tags = {b"A2B0": table_tag(np.eye(3), to_linear(steps), [0, 1], corners @ to_xyz.T)}
    if both_ways:
        tags[b"B2A0"] = table_tag(np.linalg.inv(to_xyz), [0, 1], to_srgb(steps), corners)
    return profile_with(b"RGB ", tags, kind=b"spac" if both_ways else b"scnr")


def mean_error(first, second):
    return delta_e(to_floats(first), to_floats(second)).mean()


def test_an_srgb_profile_costs_nothing():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    assert [type(space_of(found)) for found in (profile, P3, table_profile())] == [ColorSpace, MatrixSpace, TableSpace]


def test_the_built_p3_profile_has_the_published_red():
    # Display P3's red in linear sRGB, from CSS Color 4's matrices.
    assert space_of(profile_of_codes(12, 13)).matrix[:, 0] == pytest.approx([1.2249, -0.0421, -0.0196], abs=2e-4)


@pytest.mark.parametrize(
    "profile", [P3, adobe_rgb(), PROPHOTO, table_profile()], ids=["P3", "Adobe", "ProPhoto", "table"]
)
@pytest.mark.parametrize("strength", [1, 0.5])
def test_a_photo_with_a_profile_is_corrected_like_its_srgb_twin(profile, strength):
    source, tint = open_image(file_of(converted(PHOTO, profile), "PNG", icc_profile=profile)), Tint(gains=(0.9, 0.8, 1))
    expected = render_pixels(PHOTO, tint, strength=strength)
    result = render_file(source, tint, strength=strength)
    assert mean_error(source.preview(120).pixels, PHOTO) < 0.5
    assert mean_error(render_array(source, tint, strength=strength), expected) < 0.6
    assert mean_error(seen(result.data), expected) < 0.7
    assert opened(result.data).info["icc_profile"] == profile


@pytest.mark.parametrize("profile", [P3, adobe_rgb(), PROPHOTO], ids=["P3", "Adobe", "ProPhoto"])
def test_colors_outside_srgb_survive_the_trip(profile):
    pixels = np.random.default_rng(0).integers(16, 256, (64, 64, 3), np.uint8)
    source = open_image(file_of(pixels, "PNG", icc_profile=profile))
    through = np.asarray(opened(render_file(source, Tint(gains=(1, 1, 1))).data))
    assert np.abs(through.astype(int) - pixels).max() <= 1
    assert np.array_equal(opened(render_file(source, Tint(), strength=0).data), pixels)


def test_sixteen_bits_of_wide_gamut_keep_their_precision():
    pixels = np.random.default_rng(0).integers(0, 65536, (64, 64, 3), np.uint16)
    image = pyvips.Image.new_from_array(pixels, interpretation="rgb16")
    result = render_file(open_image(image.pngsave_buffer(profile="p3")), Tint(gains=(1, 1, 1)))
    assert np.abs(open_image(result.data).raster().array().astype(int) - pixels).max() <= 1


@pytest.mark.parametrize("format", WRITTEN)
def test_every_format_carries_the_profile(format):
    result = render_file(
        open_image(file_of(converted(PHOTO, P3), "PNG", icc_profile=P3)), None, format=format, quality=95
    )
    assert opened(result.data).info["icc_profile"] == P3
    assert mean_error(seen(result.data), PHOTO) < 1.5


def test_a_profile_with_no_way_back_gives_srgb():
    result = render_file(
        open_image(file_of(PHOTO[..., [1, 0, 2]], "PNG", icc_profile=table_profile(both_ways=False))), None
    )
    assert mean_error(seen(result.data), PHOTO) < 0.5
    assert result.dropped == ["color profile (now sRGB)"]


def test_code_points_count_like_a_profile():
    pixels = converted(PHOTO, P3)
    png = with_chunk(file_of(pixels, "PNG"), b"cICP", bytes([12, 13, 0, 1]))
    heic = file_of(pixels, "HEIF", chroma=444, color_primaries=12, transfer_characteristics=13)
    for data in (png, heic):
        assert mean_error(open_image(data).preview(120).pixels, PHOTO) < 0.9 < mean_error(pixels, PHOTO)
        assert mean_error(seen(render_file(open_image(data), None, format="png").data), PHOTO) < 0.9


def test_a_cameras_mark_for_adobe_rgb_counts_like_a_profile():
    exif = Image.Exif()
    exif[34665] = {40961: 0xFFFF, 40965: {1: "R03"}}
    source = open_image(file_of(converted(PHOTO, adobe_rgb()), "JPEG", exif=exif, quality=100, subsampling=0))
    assert mean_error(source.preview(120).pixels, PHOTO) < 0.9


@pytest.mark.parametrize(("inverse_gamma", "expected"), [(45_455, 128), (100_000, 188)])
def test_pngs_gamma_counts_unless_it_spells_srgb(inverse_gamma, expected):
    data = with_chunk(file_of(np.full((2, 2, 3), 128, np.uint8), "PNG"), b"gAMA", inverse_gamma.to_bytes(4))
    assert (open_image(data).preview(2).pixels == expected).all()


@pytest.mark.parametrize(("transfer", "name"), [(16, "PQ"), (18, "HLG")])
def test_hdr_is_refused_by_name(transfer, name):
    profile = profile_with(b"RGB ", {b"cicp": b"cicp\0\0\0\0" + bytes([9, transfer, 0, 1])})
    for data in (
        with_chunk(file_of(PHOTO, "PNG"), b"cICP", bytes([9, transfer, 0, 1])),
        file_of(PHOTO, "HEIF", color_primaries=9, transfer_characteristics=transfer),
        file_of(PHOTO, "JPEG", icc_profile=profile),
        file_of(PHOTO, "JPEG", icc_profile=profile_of_points(f"Rec. ITU-R BT.2100 {name}", SRGB_POINTS, (2.2,))),
    ):
        with pytest.raises(ImageError, match=name):
            open_image(data)


def test_a_gray_profile_is_kept_with_gray_and_converted_for_color():
    source = open_image(file_of(PHOTO[..., 1], "PNG", icc_profile=GRAY))
    assert distance(source.preview(120).pixels, seen(source.data)) < 0.5
    assert opened(render_file(source, Tint()).data).info["icc_profile"] == GRAY
    for result in (render_file(source, None, format="webp"), render_file(source, Tint(gains=(1, 1, 1), colors=True))):
        assert "icc_profile" not in opened(result.data).info
        assert distance(seen(result.data), seen(source.data)) < 0.5


@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
def test_cmyk_becomes_srgb_by_its_profile_or_plainly(format):
    press = bytes(pyvips.Image.profile_load("cmyk"))
    muted = PHOTO // 2 + 90  # within what a press can print
    flags = ImageCms.Flags.BLACKPOINTCOMPENSATION
    inked = ImageCms.profileToProfile(
        Image.fromarray(muted), ImageCms.createProfile("sRGB"), io.BytesIO(press), 1, "CMYK", flags=flags
    )
    for data in (
        pillow_file(inked, format, icc_profile=press),
        pillow_file(Image.fromarray(muted).convert("CMYK"), format),
    ):
        result = render_file(open_image(data), None, format="png")
        assert mean_error(seen(result.data), muted) < 2
        assert result.dropped == ["CMYK (now sRGB)"]


@pytest.mark.parametrize(
    "profile",
    [b"junk", P3[:200], GRAY, P3.replace(b"rXYZ", b"rXXX"), P3.replace(b"para", b"xxxx").replace(b"curv", b"xxxx")],
    ids=range(5),
)
def test_a_broken_or_unfitting_profile_counts_as_none(profile):
    result = render_file(open_image(file_of(PHOTO, "TIFF", icc_profile=profile)), None)
    assert np.array_equal(seen(result.data), PHOTO)
    assert result.dropped == ["color profile (now sRGB)"]

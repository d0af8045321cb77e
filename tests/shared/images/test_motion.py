"""Motion photos, whose video is found as a gallery finds it: by the XMP, or by Samsung's index."""

import re
import struct

import pytest

from rehue.rendering import Frame, copy_file, render_file
from rehue_shared.choices import Metadata
from rehue_shared.images import open_image
from rehue_shared.images.attachments.samsung import Record, write_trailer
from support.image_files import Tint, file_of, opened, small, xmp_packet, xmp_values
from support.phone_files import (
    LIVE_PHOTO_ID,
    PLACE,
    box,
    gain_ramp,
    google_motion,
    hdr_gain,
    movie,
    samsung_trailer,
    ultra_hdr,
)

JPEG, VIDEO = file_of(small(), "JPEG"), movie()
PHOTOS = {"Google": google_motion(JPEG, VIDEO), "Samsung": JPEG + samsung_trailer(VIDEO)}


def video_of(data):
    xmp = xmp_values(re.search(rb"<x:xmpmeta.*?</x:xmpmeta>", data)[0])
    assert (xmp["MotionPhoto"], xmp["Semantic"]) == ("1", "MotionPhoto")
    return data[-int(xmp["Length"]) :][: len(VIDEO)]


@pytest.mark.parametrize("maker", PHOTOS)
@pytest.mark.parametrize("formats", [["jpg"], ["heic", "heic"], ["avif", "jpg"]])
def test_the_video_is_kept(maker, formats):
    data = PHOTOS[maker]
    for format in formats:
        result = render_file(open_image(data), Tint(), format=format)
        data = result.data
        assert (video_of(data), result.dropped, opened(data).size) == (VIDEO, [], (120, 90))
    assert (b'TimestampUs="500"' in data) == (maker == "Google")


def test_samsungs_index_finds_the_video():
    source = open_image(PHOTOS["Samsung"])
    assert render_file(source, Tint()).data.endswith(samsung_trailer(VIDEO))
    heic = render_file(source, Tint(), format="heic").data
    start, length = struct.unpack_from(">II", heic, heic.index(b"MotionPhoto_Datampv2") + 20)
    assert heic[start : start + length] == VIDEO


def test_a_gain_map_and_a_video_share_a_file():
    data = render_file(open_image(ultra_hdr(small(128, 96), gain_ramp(32, 24)) + samsung_trailer(VIDEO)), None).data
    assert (video_of(data), hdr_gain(data).max()) == (VIDEO, pytest.approx(2, abs=0.15))
    assert data.partition(b"</x:xmpmeta>")[0].count(b"<rdf:Description") == 1  # or Android finds no video


@pytest.mark.parametrize("maker", PHOTOS)
def test_no_location_cleans_the_video(maker):
    source = open_image(PHOTOS[maker])
    result = render_file(source, None, metadata=Metadata.NO_LOCATION)
    assert not any(word in result.data for word in (PLACE, b"Secret", b"MCC_Data"))
    assert all(word in video_of(result.data) for word in (b"frames", b"avc1", LIVE_PHOTO_ID))
    assert (result.dropped, copy_file(source, Metadata.NO_LOCATION)) == (["location"], None)
    assert copy_file(open_image(result.data), Metadata.NO_LOCATION).data == result.data


@pytest.mark.parametrize(
    ("track", "kept"),
    [
        (box(b"gpmd"), False),
        (box(b"camm"), False),
        (box(b"mebx", b"\0keydmdtacom.apple.quicktime.location.ISO6709"), False),
        (box(b"mebx", b"\0keydmdtacom.apple.quicktime.still-image-time"), True),
        (box(b"mett", b"\0application/motionphoto-image-meta"), True),
    ],
)
def test_a_video_with_a_track_that_may_hold_a_location_stays_behind(track, kept):
    source = open_image(google_motion(JPEG, movie(located=False, track=track)))
    result = render_file(source, None, metadata=Metadata.NO_LOCATION)
    assert (b"frames" in result.data, b"MotionPhoto" in result.data) == (kept, kept)
    assert result.dropped == ([] if kept else ["motion video"])


@pytest.mark.parametrize(
    "options",
    [
        {"format": "png"},
        {"metadata": Metadata.NONE},
        {"frame": Frame(corners=((0, 0), (0.5, 0), (0.5, 1), (0, 1)), aspect=1)},
    ],
)
def test_a_video_that_has_no_place_is_named(options):
    result = render_file(open_image(PHOTOS["Google"]), None, **options)
    assert ("motion video" in result.dropped, b"frames" in result.data, b"MotionPhoto" in result.data) == (
        True,
        False,
        False,
    )


@pytest.mark.parametrize(
    ("options", "is_kept"), [({}, True), ({"max_size": 50}, False), ({"metadata": "no-location"}, False)]
)
def test_a_depth_map_of_googles_or_samsungs_stays_while_no_pixel_moves(options, is_kept):
    google = "http://ns.google.com/photos/1.0/"
    xmp = xmp_packet(
        'GDepth:Data="depths" GImage:Data="original"', GDepth=f"{google}depthmap/", GImage=f"{google}image/"
    )
    records = [Record(bytes(4), b"DualShot_DepthMap_1", b"depths"), Record(bytes(4), b"DualShot_1", JPEG + b"original")]
    for photo in (file_of(small(), "JPEG", xmp=xmp), JPEG + write_trailer(records, b"")[0]):
        result = render_file(open_image(photo), Tint(), **options)
        assert (b"depths" in result.data, "depth map" not in result.dropped) == (is_kept, is_kept)
        assert b"original" not in result.data

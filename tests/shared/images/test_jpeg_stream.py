"""A JPEG is read if every row decodes, and only then."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rehue.rendering import render_array, render_file
from rehue_shared.errors import ImageError
from rehue_shared.images import open_image
from support.image_files import file_of, seen
from support.phone_files import gain_ramp, movie, samsung_trailer, ultra_hdr
from support.pictures import picture

PHOTO = np.ascontiguousarray(picture("astronaut")[100:260, 150:278])
KINDS = {
    "baseline": {},
    "restarts": {"restart_marker_rows": 1},
    "progressive": {"progressive": True},
    "progressive with restarts": {"progressive": True, "restart_marker_rows": 1},
}
FILES = {kind: file_of(PHOTO, "JPEG", quality=90, **options) for kind, options in KINDS.items()}


def padded(data, padding=bytes(20)):
    return re.sub(rb"\xff[\xd0-\xd7\xd9]", lambda marker: padding + marker[0], data)


def decoded_once(data):
    source = open_image(data)
    source.expect_rendering()
    source.preview(20)
    return source.raster().array()


SLIPS = {
    "no end marker": lambda data: data[:-2],
    "zeros in its place": lambda data: data[:-2] + bytes(500),
    "a video in its place": lambda data: data[:-2] + movie(),
    "a trailer in its place": lambda data: data[:-2] + samsung_trailer(movie()),
    "padding": padded,
    "other padding": lambda data: padded(data, b"spare bytes of any kind\xff\xff"),
    "padding and no end marker": lambda data: padded(data)[:-2],
}


@pytest.mark.parametrize("slip", SLIPS)
@pytest.mark.parametrize("kind", KINDS)
def test_a_slip_that_loses_no_row_is_no_damage(kind, slip):
    data, whole = SLIPS[slip](FILES[kind]), open_image(FILES[kind])
    assert np.array_equal(open_image(data).preview(20).pixels, whole.preview(20).pixels)
    assert np.array_equal(render_array(open_image(data), None), whole.raster().array())
    assert np.array_equal(seen(render_file(open_image(data), None, format="png").data), whole.raster().array())
    assert np.array_equal(decoded_once(data), whole.raster().array())


@pytest.mark.parametrize("kind", KINDS)
@given(share=st.floats(0.2, 0.99), ending=st.sampled_from([b"", bytes(9000)]), pad=st.booleans())
def test_a_cut_file_is_refused_whatever_else_it_has(kind, share, ending, pad):
    data = FILES[kind][: int(share * len(FILES[kind]))]
    for read in (lambda file: open_image(file).preview(20), decoded_once):
        with pytest.raises(ImageError, match="cut short"):
            read((padded(data) if pad else data) + ending)


def test_a_progressive_file_that_lacks_a_scan_is_cut():
    data = FILES["progressive"]
    with pytest.raises(ImageError, match="cut short"):
        open_image(data[: data.rindex(b"\xff\xc4")])


@pytest.mark.parametrize(("first", "last", "extra"), [(2, 3, 0), (0, 8, 0), (3, 3, 80), (8, 9, 0)])
def test_padding_hides_no_missing_rows(first, last, extra):
    data = padded(FILES["restarts"])
    markers = [found.start() for found in re.finditer(rb"\xff[\xd0-\xd7\xd9]", data)]
    with pytest.raises(ImageError, match="cut short"):
        open_image(data[: markers[first] - extra] + data[markers[last] :]).preview(20)


def test_hundreds_of_padded_intervals_and_a_padded_gain_map_are_read():
    photo = file_of(np.tile(PHOTO, (2, 1, 1)), "JPEG", restart_marker_blocks=1)
    assert np.array_equal(render_array(open_image(padded(photo)), None), open_image(photo).raster().array())
    hdr = ultra_hdr(PHOTO, gain_ramp(64, 80), restart_marker_rows=1)
    assert render_file(open_image(padded(hdr)), None).data == render_file(open_image(hdr), None).data


def test_the_slips_of_real_phones_are_read(real_data):
    for name in ("padded-restart-markers.jpg", "panorama-without-end-marker.jpg"):
        result = render_file(open_image(real_data / "wild/files" / name), None)
        assert (seen(result.data).shape, result.dropped) == ((400, 600, 3), [])

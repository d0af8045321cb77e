"""Metadata that points at places in the picture follows it."""

import struct

import numpy as np
import pytest

from rehue.rendering import Frame, copy_file, render_file
from rehue_shared.choices import Metadata
from rehue_shared.images import open_image
from support.image_files import exif_with, file_of, opened, small, with_resources, xmp_packet, xmp_values

PHOTO = small(200, 100)
QUARTER_TURN = exif_with(6)  # clockwise: the top left goes to the top right
LEFT_HALF = Frame(corners=((0, 0), (0.5, 0), (0.5, 1), (0, 1)), aspect=1)
RIGHT_HALF = Frame(corners=((0.5, 0), (1, 0), (1, 1), (0.5, 1)), aspect=1)
FACES = xmp_packet(
    'tiff:Orientation="6"',
    """<rs:Regions rdf:parseType="Resource"><rs:AppliedToDimensions d:w="200" d:h="100"/><rs:RegionList><rdf:Bag>
    <rdf:li rdf:parseType="Resource"><rs:Name>Face</rs:Name><rs:Area a:x="0.2" a:y="0.1" a:w="0.3"><a:h>0.05</a:h>
    </rs:Area></rdf:li></rdf:Bag></rs:RegionList></rs:Regions>
    <ms:Regions><rdf:Bag><rdf:li ms:Rectangle="0.1, 0.2, 0.3, 0.4" ms:PersonDisplayName="Face"/></rdf:Bag></ms:Regions>
    <ext:ImageRegion><rdf:Bag><rdf:li rdf:parseType="Resource"><ext:Name>Face</ext:Name><ext:RegionBoundary
    ext:rbUnit="pixel" ext:rbX="20" ext:rbY="20" ext:rbW="60" ext:rbH="40"/></rdf:li></rdf:Bag></ext:ImageRegion>""",
    tiff="http://ns.adobe.com/tiff/1.0/",
    rs="http://www.metadataworkinggroup.com/schemas/regions/",
    a="http://ns.adobe.com/xmp/sType/Area#",
    d="http://ns.adobe.com/xap/1.0/sType/Dimensions#",
    ms="http://ns.microsoft.com/photo/1.2/t/Region#",
    ext="http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
)


def faces(source):
    values = xmp_values(source)
    return [" ".join(values[name] for name in names.split()) for names in ("x y w h", "Rectangle", "rbX rbY rbW rbH")]


TURNED = ["0.9 0.2 0.05 0.3", "0.4, 0.1, 0.4, 0.3", "40 20 40 60"]


@pytest.mark.parametrize("format", ["JPEG", "HEIF", "AVIF"])
def test_faces_turn_with_the_picture(format):
    result = render_file(open_image(file_of(PHOTO, format, exif=QUARTER_TURN, xmp=FACES)), None, format="jpg")
    assert faces(opened(result.data)) == TURNED
    assert b'd:w="100" d:h="200"' in result.data


def test_a_sidecar_follows_a_turned_output_and_not_a_copy():
    source = open_image(file_of(PHOTO, "JPEG", exif=QUARTER_TURN))
    turned = render_file(source, None, edit={"Edit": "enhance"}).sidecar(FACES, ".xmp")
    assert (faces(turned), xmp_values(turned)["Orientation"], b"rehue" in turned) == (TURNED, "1", False)
    assert xmp_values(copy_file(source, Metadata.NO_LOCATION).sidecar(FACES, ".xmp")) == xmp_values(FACES)


def test_faces_follow_a_crop_or_go_with_what_it_cuts_off():
    source = open_image(file_of(PHOTO, "JPEG", xmp=FACES))
    inside, outside = render_file(source, None, frame=LEFT_HALF), render_file(source, None, frame=RIGHT_HALF)
    assert faces(opened(inside.data)) == ["0.4 0.1 0.6 0.05", "0.2, 0.2, 0.6, 0.4", "20 20 60 40"]
    assert (inside.dropped, outside.dropped, b"Face" in outside.data) == ([], ["regions outside the crop"], False)


def test_a_photospheres_sizes_are_scaled():
    sizes = 'p:FullPanoWidthPixels="400" p:CroppedAreaImageHeightPixels="100" p:CroppedAreaLeftPixels="50"'
    source = open_image(file_of(PHOTO, "JPEG", xmp=xmp_packet(sizes, p="http://ns.google.com/photos/1.0/panorama/")))
    values = xmp_values(opened(render_file(source, None, max_size=100).data))
    assert [value for name, value in values.items() if name.endswith("Pixels")] == ["200", "50", "25"]
    assert render_file(source, None, frame=LEFT_HALF).dropped == ["photosphere"]


def test_lightrooms_crop_turns_with_the_picture():
    edges = 'c:CropLeft="0.1" c:CropTop="0.2" c:CropRight="0.4" c:CropBottom="0.9"'
    result = render_file(open_image(file_of(PHOTO, "JPEG", exif=QUARTER_TURN)), None)
    values = xmp_values(result.sidecar(xmp_packet(edges, c="http://ns.adobe.com/camera-raw-settings/1.0/"), ".xmp"))
    assert [values[f"Crop{edge}"] for edge in ("Left", "Top", "Right", "Bottom")] == ["0.1", "0.1", "0.8", "0.4"]


def test_the_subject_area_of_exif_follows():
    source = open_image(file_of(PHOTO, "JPEG", exif=exif_with(6, SubjectLocation=(40, 10, 60, 8))))
    details = opened(render_file(source, None, max_size=100).data).getexif().get_ifd(34665)
    assert list(details.values()) == [(45, 20, 4, 30)]


@pytest.mark.parametrize(
    ("exif", "frame", "expected"),
    [(b"", None, (0.25, 0.125)), (QUARTER_TURN, None, (0.875, 0.25)), (b"", LEFT_HALF, (0.5, 0.125))],
)
def test_photoshops_paths_follow(exif, frame, expected):
    path = struct.pack(">HH22x", 0, 1) + struct.pack(">H6i", 2, *[2**21, 2**22] * 3)
    data = with_resources(file_of(PHOTO, "JPEG", exif=exif), {2000: path, 2999: b"\6Path 1"})
    resources = opened(render_file(open_image(data), None, frame=frame).data).info["photoshop"]
    assert (resources[2000][:28], resources[2999]) == (path[:28], b"\6Path 1")
    assert np.frombuffer(resources[2000][28:], ">i4") / 2**24 == pytest.approx(expected[::-1] * 3)
    assert "Photoshop's paths" in render_file(open_image(data), None, format="webp").dropped

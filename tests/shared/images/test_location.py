"""Under no-location, nothing carries a place out: no vendor's field, no part of a file, and no sidecar."""

import json

import pytest
from hypothesis import given

from rehue.rendering import Frame, copy_file, render_file
from rehue_shared.choices import Metadata
from rehue_shared.errors import OutputError
from rehue_shared.images import open_image
from rehue_shared.images.metadata.location import holds_coordinates, names_location
from rehue_shared.images.metadata.movie import movie_without_location
from support.image_files import exif_with, file_of, small, with_chunk, with_resources, xmp_packet, xmp_values
from support.mutations import mutations
from support.phone_files import LIVE_PHOTO_ID, PLACE, box, gain_ramp, movie, ultra_hdr

PHOTO = small()
JPEG = file_of(PHOTO, "JPEG")
PRIVATE = Metadata.NO_LOCATION
PLACES = """LRFTargetLat LRFTargetLon LRFTargetAbsAlt RtkStdHgt GpsLongtitude HomeLng TargetLong lat_deg LATREF_LAT
targetlon UTMEasting CameraPositionNED geoDataExif decimalLatitude CountryCode Sublocation StreetAddress POIName"""
OTHERS = """AltTextAccessibility LongExposure Flat Template Translate Platform Capacity AuthorsPosition WebStatement
GimbalYawDegree Saturation ExposureLatency EmailAddress UsageTerms Rating Replace"""


def test_names_of_places_are_told_from_others():
    assert [name for name in PLACES.split() if not names_location(name)] == []
    assert [name for name in OTHERS.split() if names_location(name)] == []


POSITIONS = """48.8583, 2.2945
-33.856784 151.215297 12.5
https://maps.example/@48.858370,2.294481,17z
https://maps.example/?q=51.5007%2C-0.1246
https://maps.example/#map=17/48.85837/2.29448
48°51'30.1"N 2°17'40.1"E
48° 51\u2032 N, 2° 17\u2032 E
48 deg 51' 30.13" N, 2 deg 17' 40.13" E
2024/05/01 12:00:00 N48.858370 E2.294481 48km/h
48,8583N 2,2945E
S 33° 51.407 E 151° 12.918
4851.5022N,00217.6689E"""
NO_POSITIONS = """d 0.412345 0.523456
1.002000000,0.000000000,12.000000000,0.031000000
3713.2900, 2671.5500
f/2.8, 1/250 s, 12.50 EUR
2024-05-01T12:00:00.123456+02:00
Nikon D850 S 24-70 E"""


def test_coordinates_are_told_from_other_numbers():
    assert [text for text in POSITIONS.splitlines() if not holds_coordinates(text)] == []
    assert [text for text in NO_POSITIONS.splitlines() if holds_coordinates(text)] == []


def vendor(attributes="", elements=""):
    return xmp_packet(attributes, elements, v="http://example.org/drone/")


HIDING_PLACES = {
    "a vendor's field": file_of(PHOTO, "JPEG", xmp=vendor('v:LRFTargetLat="48.8583"')),
    "JSON in XMP": file_of(PHOTO, "JPEG", xmp=vendor(elements='<v:Info>{"lat": 48.8583}</v:Info>')),
    "an XML comment": file_of(PHOTO, "JPEG", xmp=vendor('v:Rating="5"', "<!-- <v:Lat>48.8583</v:Lat> -->")),
    "a comment": file_of(PHOTO, "JPEG", comment=b"Shot at " + PLACE),
    "a map's link": file_of(PHOTO, "JPEG", xmp=vendor('v:Source="https://maps.example/@48.8583,2.2945"')),
    "EXIF's comment": file_of(
        PHOTO, "JPEG", exif=exif_with(UserComment=b"UNICODE\0" + "Lat=48.8583".encode("utf-16-le"))
    ),
    "a gain map's comment": ultra_hdr(PHOTO, gain_ramp(60, 45), comment=PLACE),
    "a gain map's EXIF": ultra_hdr(PHOTO, gain_ramp(60, 45), exif=exif_with(UserComment=PLACE)),
    "a plug-in's data": with_resources(JPEG, {4000: b"48.8583"}),
    "a trailer": JPEG + b"48.8583",
    "a private chunk": with_chunk(file_of(PHOTO, "PNG"), b"prIv", b"48.8583"),
    "a private TIFF field": file_of(PHOTO, "TIFF", tiffinfo={50000: "48.8583"}),
    "a box": file_of(PHOTO, "AVIF") + box(b"uuid", b"48.8583"),
}


@pytest.mark.parametrize("place", HIDING_PLACES)
def test_a_location_leaves_neither_in_an_output_nor_in_a_copy(place):
    source = open_image(HIDING_PLACES[place])
    result = render_file(source, None, metadata=PRIVATE)
    assert b"48.8583" in source.data.replace(b"\0", b"")
    assert b"48.8583" not in result.data.replace(b"\0", b"")
    assert result.dropped
    assert copy_file(source, PRIVATE) is None
    assert copy_file(source, Metadata.ALL).data == source.data


def test_a_photo_without_a_location_is_copied():
    for data in (JPEG, ultra_hdr(PHOTO, gain_ramp(60, 45))):
        assert copy_file(open_image(data), PRIVATE).data == data


def test_the_creators_address_is_a_rights_field():
    xmp = xmp_packet('c:CiAdrCity="Studio town"', c="http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/")
    assert b"Studio town" in render_file(open_image(file_of(PHOTO, "JPEG", xmp=xmp)), None, metadata=PRIVATE).data


@pytest.mark.parametrize("make", [copy_file, lambda source, metadata: render_file(source, None, metadata=metadata)])
def test_sidecars_are_cleaned_or_stay_behind(make):
    public, private = make(open_image(JPEG), Metadata.ALL), make(open_image(JPEG), PRIVATE)
    takeout = json.dumps({"description": "Coffee", "geoData": {"latitude": 1.0}, "people": [{"place": "x"}]}).encode()
    xmp = vendor('v:GPSLatitude="48" v:Rating="5"')
    for data, suffix in [(takeout, ".json"), (xmp, ".xmp"), (movie(), ".MOV")]:
        assert public.sidecar(data, suffix) == data
        with pytest.raises(OutputError, match="cannot be"):
            private.sidecar(data[:-9], suffix)

    assert json.loads(private.sidecar(takeout, ".json")) == {"description": "Coffee", "people": [{}]}
    assert xmp_values(private.sidecar(xmp, ".xmp")).keys() & {"GPSLatitude", "Rating"} == {"Rating"}
    cleaned = private.sidecar(movie(), ".MOV")
    assert (len(cleaned), PLACE in cleaned, LIVE_PHOTO_ID in cleaned) == (len(movie()), False, True)


def test_a_movie_does_not_go_with_a_crop():
    frame = Frame(corners=((0, 0), (0.5, 0), (0.5, 1), (0, 1)), aspect=1)
    with pytest.raises(OutputError, match="more than the crop"):
        render_file(open_image(JPEG), None, frame=frame).sidecar(movie(), ".mov")


@given(mutations(movie()))
def test_a_changed_movie_is_cleaned_in_place_or_refused(data):
    cleaned = movie_without_location(data)
    assert cleaned is None or len(cleaned) == len(data)

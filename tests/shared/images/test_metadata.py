"""What an output carries of its photo's metadata, read back with Pillow."""

import io
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, IptcImagePlugin, PngImagePlugin

from rehue.rendering import render_file
from rehue_shared import __version__
from rehue_shared.choices import Metadata
from rehue_shared.images import edit_note, has_location, is_rehue_output, open_image
from rehue_shared.images.metadata.change import Change
from rehue_shared.images.metadata.directories import UNDEFINED, Directory, Field, Tag
from rehue_shared.images.metadata.exif import MAX_EXIF_BYTES, carry_exif, read_exif, write_exif
from rehue_shared.images.profiles.standards import adobe_rgb
from support.image_files import (
    WRITTEN,
    file_of,
    opened,
    pillow_file,
    small,
    with_chunk,
    with_resources,
    with_segment,
    xmp_packet,
    xmp_values,
)

PHOTO = small()
TERMS = "http://purl.org/dc/terms/"
NOTE = b"Maker\0knows Secretville"
XMP = b"""<x:xmpmeta xmlns:x="adobe:ns:meta/" xmlns:dc="http://purl.org/dc/elements/1.1/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description rdf:about=""
 xmlns:e="http://ns.adobe.com/exif/1.0/" xmlns:tiff="http://ns.adobe.com/tiff/1.0/"
 xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/" xmlns:ext="http://iptc.org/std/Iptc4xmpExt/2008-02-29/"
 xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" xmlns:GCamera="http://ns.google.com/photos/1.0/camera/"
 xmlns:dji="http://www.dji.com/drone-dji/1.0/" xmlns:rs="http://www.metadataworkinggroup.com/schemas/regions/"
 e:GPSLatitude="Secret48" dji:GpsLongtitude="Secret2" tiff:Orientation="6" hdrgm:Version="1.0" GCamera:MotionPhoto="1">
<dc:rights>Mine &amp; yours</dc:rights><photoshop:City>Secretville</photoshop:City><rs:Regions>Faces</rs:Regions>
<ext:LocationShown><rdf:Bag><rdf:li ext:Sublocation="Secret street"/></rdf:Bag></ext:LocationShown>
</rdf:Description></rdf:RDF></x:xmpmeta>"""


def tagged_jpeg():
    exif = Image.Exif()
    exif.update({271: "Acme", 274: 6, 316: "Phone"})
    exif[34665] = {36867: "2020:01:02 03:04:05", 37500: NOTE, 40962: 90, 40963: 120}
    exif[34853] = {1: "N", 2: (48.0, 51.0, 30.0), 18: "Secret datum"}
    iptc = b"".join(
        struct.pack(">BBBH", 28, 2, key, len(text)) + text for key, text in [(5, b"Title"), (90, b"Secretville")]
    )
    data = file_of(
        np.rot90(PHOTO), "JPEG", exif=exif, xmp=XMP, dpi=(300, 300), comment="Hello", icc_profile=adobe_rgb()
    )
    return with_segment(data, 0xED, b"Photoshop 3.0\x008BIM\4\4\0\0" + len(iptc).to_bytes(4) + iptc)


@pytest.mark.parametrize("format", WRITTEN)
def test_everything_is_kept_and_says_upright(format):
    result = render_file(open_image(tagged_jpeg()), None, format=format)
    image = opened(result.data) if format == "heic" else Image.open(io.BytesIO(result.data))
    exif, xmp = image.getexif(), xmp_values(image)
    assert (image.size, exif.get(274, 1), xmp.get("Orientation", "1")) == ((120, 90), 1, "1")
    assert (exif[271], exif[316], exif.get_ifd(34853)[2]) == ("Acme", "Phone", (48, 51, 30))
    assert exif.get_ifd(34665) == {36867: "2020:01:02 03:04:05", 37500: NOTE, 40962: 120, 40963: 90}
    assert (xmp["rights"], xmp["City"], xmp["Regions"]) == ("Mine & yours", "Secretville", "Faces")
    assert float(exif.get(282) or image.info["dpi"][0]) == pytest.approx(300, abs=0.01)
    assert (b"Title" in open_image(result.data).stored.tags.iptc) == (format not in ("webp", "avif"))
    assert (xmp.get("li") == "Title") == (format in ("webp", "avif", "heic"))
    assert result.dropped == ([] if format in ("jpg", "png") else ["comments"])


@pytest.mark.parametrize("first", WRITTEN)
def test_no_location_leaves_no_trace_of_it(first):
    source = open_image(render_file(open_image(tagged_jpeg()), None, format=first).data)
    result = render_file(source, None, format="jpg", metadata=Metadata.NO_LOCATION)
    image = opened(result.data)
    assert b"Secret" not in result.data
    assert not image.getexif().get_ifd(34853)
    assert (image.getexif()[271], xmp_values(image)["rights"]) == ("Acme", "Mine & yours")
    assert {"location", "maker notes"} <= set(result.dropped)
    assert has_location(source)
    assert not has_location(open_image(result.data))


def test_iptc_and_comments_outlast_the_location():
    image = opened(render_file(open_image(tagged_jpeg()), None, metadata=Metadata.NO_LOCATION).data)
    assert (IptcImagePlugin.getiptcinfo(image), image.info["comment"]) == ({(2, 5): b"Title"}, b"Hello")


def test_a_location_in_png_texts_goes_too():
    texts, exif = PngImagePlugin.PngInfo(), Image.Exif()
    exif.update({271: "Acme", 34853: {18: "Secret"}})
    texts.add_text("Raw profile type exif", f"\nexif\n 99\n{exif.tobytes().hex()}\n", zip=True)
    texts.add_text("exif:GPSLatitude", "Secret")
    texts.add_itxt("Title", "Été 東京", zip=True)
    result = render_file(open_image(file_of(PHOTO, "PNG", pnginfo=texts)), None, metadata=Metadata.NO_LOCATION)
    assert (opened(result.data).text, dict(opened(result.data).getexif())) == ({"Title": "Été 東京"}, {271: "Acme"})


@pytest.mark.parametrize("format", WRITTEN)
def test_none_keeps_only_the_profile(format):
    result = render_file(open_image(tagged_jpeg()), None, format=format, metadata=Metadata.NONE, edit={"Edit": "x"})
    assert not any(word in result.data for word in (b"Acme", b"Secret", b"Title", b"Hello", b"rdf:", b"Exif"))
    assert opened(result.data).info["icc_profile"] == adobe_rgb()


def test_pointers_to_what_the_file_no_longer_has_go_without_a_word():
    result = render_file(open_image(tagged_jpeg()), None)
    assert result.dropped == []
    assert not any(word in result.data for word in (b"hdr-gain-map", b"MotionPhoto"))


@pytest.mark.parametrize(
    ("marker", "body", "name"),
    [
        (0xE1, b"FLIR\0\1", "thermal data"),
        (0xE2, b"\0\2\0\1IJPEG\0", "thermal data"),
        (0xEB, b"JP\2\x11", "content credentials"),
        (0xE1, b"Vendor\0", "maker segments"),
        (0xEF, b"Vendor\0", "maker segments"),
    ],
)
def test_a_segment_that_is_not_kept_is_named_and_may_hold_a_location(marker, body, name):
    source = open_image(with_segment(file_of(PHOTO, "JPEG"), marker, body))
    assert (render_file(source, None).dropped, has_location(source)) == ([name], True)


def test_a_pointer_to_content_credentials_goes():
    xmp = xmp_packet('terms:provenance="https://example.org/manifest" terms:license="Mine"', terms=TERMS)
    result = render_file(open_image(file_of(PHOTO, "JPEG", xmp=xmp)), None)
    assert (result.dropped, b"manifest" in result.data, b"Mine" in result.data) == (
        ["content credentials"],
        False,
        True,
    )


@pytest.mark.parametrize("format", WRITTEN)
def test_the_rights_fields_stay_in_every_format(format):
    iptc = struct.pack(">BBBH", 28, 2, 116, 4) + "© Me".encode("cp1252")
    data = with_resources(file_of(PHOTO, "JPEG"), {0x0404: iptc, 0x040A: b"\1", 0x040B: b"https://example.org/rights"})
    result = render_file(open_image(data), None, format=format, metadata=Metadata.NO_LOCATION)
    assert result.dropped == []
    if format in ("jpg", "png", "tif"):
        image = opened(render_file(open_image(result.data), None, format="jpg").data)
        assert image.info["photoshop"] == opened(data).info["photoshop"]
    else:
        xmp = xmp_values(opened(result.data))
        assert (xmp["li"], xmp["Marked"], xmp["WebStatement"]) == ("© Me", "True", "https://example.org/rights")


def test_an_mpo_gives_its_first_picture():
    data = pillow_file(Image.fromarray(PHOTO), "MPO", save_all=True, append_images=[Image.fromarray(255 - PHOTO)])
    result = render_file(open_image(data), None)
    assert (opened(result.data).format, result.dropped) == ("JPEG", ["further pictures"])
    assert has_location(open_image(data))  # the other picture could hold one


@pytest.mark.parametrize("format", WRITTEN)
def test_the_edit_note_stays_text_and_replaces_an_earlier_one(format, tmp_path):
    earlier = render_file(open_image(tagged_jpeg()), None, edit={"Style": "old"})
    result = render_file(open_image(earlier.data), None, format=format, edit={"Reference": '</a>&"é\0'})
    values = xmp_values(opened(result.data))
    assert (values["Reference"], "Style" in values) == ('</a>&"é\ufffd', False)
    (tmp_path / "result").write_bytes(result.data)
    (tmp_path / "photo").write_bytes(tagged_jpeg())
    assert [is_rehue_output(tmp_path / name) for name in ("result", "photo", "missing")] == [True, False, False]
    assert edit_note(tmp_path / "result") == {"version": __version__, "Reference": '</a>&"é\ufffd'}


@pytest.mark.parametrize("format", WRITTEN)
def test_a_result_is_known_by_the_ends_of_its_file(format, tmp_path, monkeypatch):
    monkeypatch.setattr("rehue_shared.images.source._END_BYTES", 4000)
    noise = np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8)
    result = render_file(open_image(noise), None, format=format, edit={"Edit": "enhance"}).data
    (tmp_path / "result").write_bytes(result)
    assert len(result) > 20_000
    assert is_rehue_output(tmp_path / "result")


def test_a_gif_keeps_its_xmp_comment_and_profile():
    gif, profile = file_of(PHOTO, "GIF", comment="Hello " * 60), adobe_rgb()
    parts = [profile[start : start + 255] for start in range(0, len(profile), 255)]
    colors = b"!\xff\x0bICCRGBG1012" + b"".join(bytes([len(part)]) + part for part in parts) + b"\0"
    xmp = b"!\xff\x0bXMP DataXMP" + XMP + b"\1" + bytes(range(255, -1, -1)) + b"\0"
    image = opened(render_file(open_image(gif[:-1] + colors + xmp + b";"), None).data)
    assert xmp_values(image)["rights"] == "Mine & yours"
    assert (image.text["Comment"], image.info["icc_profile"]) == ("Hello " * 60, profile)


def test_iptc_that_a_tiff_wraps_as_imagemagick_does_is_kept():
    title = struct.pack(">BBBH", 28, 2, 5, 7) + b"A title"
    tiff = file_of(PHOTO, "TIFF", tiffinfo={33723: b"8BIM\4\4\0\0" + len(title).to_bytes(4) + title})
    image = opened(render_file(open_image(tiff), None, format="jpg").data)
    assert IptcImagePlugin.getiptcinfo(image) == {(2, 5): b"A title"}


def test_xmp_too_long_for_one_jpeg_segment_is_extended():
    long = XMP.replace(b"Faces", b"x" * 150_000)
    jpeg = render_file(open_image(file_of(PHOTO, "WEBP", xmp=long)), None, format="jpg", edit={"Edit": "enhance"}).data
    assert {"rights", "Edit", "HasExtendedXMP"} <= xmp_values(opened(jpeg)).keys()
    back = xmp_values(opened(render_file(open_image(jpeg), None, format="webp").data))
    assert (back["Regions"], "HasExtendedXMP" in back) == ("x" * 150_000, False)


@pytest.mark.parametrize(
    "xmp",
    [XMP[:-30], b'<!DOCTYPE x [<!ENTITY a "b">]>' + XMP, XMP.replace(b"Faces", b"<a>" * 3000 + b"</a>" * 3000)],
    ids=["cut", "entities", "deep"],
)
def test_metadata_that_cannot_be_filtered_is_dropped(xmp):
    result = render_file(open_image(file_of(PHOTO, "JPEG", xmp=xmp, exif=b"Exif\0\0II*\0\xff\xff\0\0Secret")), None)
    assert result.dropped == ["unreadable EXIF", "unreadable XMP"]
    assert b"Secret" not in result.data


def test_maker_notes_stay_in_place_without_their_preview():
    note = b"Maker\xff\xd8\xff\xdbpicture\xff\xd9end"
    details = Directory(fields={Tag.MAKER_NOTE: Field(UNDEFINED, note, 900)})
    exif, dropped = carry_exif(Directory(children={Tag.EXIF: details}), Change())
    assert (write_exif(exif)[900 : 900 + len(note)], dropped) == (b"Maker" + bytes(13) + b"end", ["thumbnail"])


@pytest.mark.parametrize(
    ("order", "offset", "format", "kept"),
    [("<", 900, "jpg", True), ("<", 900, "tif", True), (">", 900, "tif", False), ("<", 70_000, "jpg", False)],
)
def test_a_maker_note_that_moving_would_break_stays_in_place_or_is_named(order, offset, format, kept):
    note = struct.pack(order + "HHHIII", 1, 6, 2, 6, offset + 18, 0) + b"Model\0"  # a directory, as Canon's
    details = Directory(order, {Tag.MAKER_NOTE: Field(UNDEFINED, note, offset)})
    png = with_chunk(file_of(PHOTO, "PNG"), b"eXIf", write_exif(Directory(order, children={Tag.EXIF: details})))
    result = render_file(open_image(png), None, format=format)
    start = result.data.find(b"II*\0")
    assert (result.data.find(note), result.dropped) == ((start + offset, []) if kept else (-1, ["maker notes"]))


def test_exif_too_long_for_a_block_loses_its_largest_field():
    fields = {270: Field(UNDEFINED, bytes(MAX_EXIF_BYTES)), 271: Field(UNDEFINED, b"Acme")}
    exif, dropped = carry_exif(Directory(fields=fields), Change())
    assert (list(exif.fields), dropped) == ([271], ["oversized EXIF fields"])


@given(st.dictionaries(st.integers(1, 30_000), st.lists(st.integers(0, 2**32 - 1), min_size=1, max_size=5), max_size=9))
def test_fields_survive_writing_in_either_byte_order(values):
    directory = Directory(">")
    for tag, numbers in values.items():
        directory.put(tag, 4, *numbers)
    for order in "<>":
        again = read_exif(write_exif(directory.copy(order)))
        assert {tag: list(again.numbers(tag)) for tag in again.fields} == values

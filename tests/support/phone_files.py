"""Small files laid out as phones write them: with gain maps, motion videos and Samsung's trailer."""

import struct

import numpy as np
import pyvips

from support.image_files import exif_with, file_of, with_segment, xmp_packet

CAMERA = "http://ns.google.com/photos/1.0/camera/"
APPLE_GAIN = "urn:com:apple:photo:2020:aux:hdrgainmap"
PLACE = b"+48.8583+002.2945/"
LIVE_PHOTO_ID = b"A1B2C3D4-PAIR\0"


def gain_ramp(width, height):
    """A gain map that rises to the right, and more slowly downward, so that every turn of it differs."""
    y, x = np.mgrid[:height, :width]
    return np.uint8(170 * x / width + 85 * y / height)


def ultra_hdr(pixels, gain, *, orientation=1, low=0, **gain_options):
    """A JPEG whose gain map reaches two stops, as a Pixel writes it."""
    hdrgm = "http://ns.adobe.com/hdr-gain-map/1.0/"
    numbers = (
        f'g:Version="1.0" g:GainMapMin="{low}" g:GainMapMax="2" g:HDRCapacityMax="2" g:OffsetSDR="0" g:OffsetHDR="0"'
    )
    photo = file_of(pixels, "JPEG", quality=95, exif=exif_with(orientation), xmp=xmp_packet('g:Version="1.0"', g=hdrgm))
    return photo + file_of(gain, "JPEG", quality=95, xmp=xmp_packet(numbers, g=hdrgm), **gain_options)


def hdr_gain(jpeg):
    """How many stops brighter each pixel is when libultrahdr and libvips decode the file as HDR."""
    hdr = pyvips.Image.uhdrload_buffer(jpeg).uhdr2scRGB().numpy()[..., :3]
    sdr = pyvips.Image.jpegload_buffer(jpeg).sRGB2scRGB().numpy()
    return np.log2((hdr.sum(axis=2) + 1e-3) / (sdr.sum(axis=2) + 1e-3))


def apple_jpeg(pixels, gain, *, orientation=1):
    """An older iPhone's JPEG, whose maker note alone says that the gain map reaches three stops, and a depth map."""
    values = {
        17: (2, LIVE_PHOTO_ID),
        26: (2, b"Secretville\0"),
        33: (10, struct.pack(">ii", 3, 2)),
        48: (10, struct.pack(">ii", 0, 1)),
    }
    table, data = struct.pack(">H", len(values)), b""
    for tag, (kind, value) in values.items():
        table += struct.pack(">HHII", tag, kind, 1 if kind == 10 else len(value), 20 + 12 * len(values) + len(data))
        data += value
    exif = exif_with(orientation, MakerNote=b"Apple iOS\0\0\1MM" + table + bytes(4) + data)

    def auxiliary(image, kind):
        xmp = xmp_packet(f'a:AuxiliaryImageType="{kind}"', a="http://ns.apple.com/pixeldatainfo/1.0/")
        return file_of(image, "JPEG", quality=95, xmp=xmp)

    return (
        file_of(pixels, "JPEG", quality=95, exif=exif)
        + auxiliary(255 - gain, "disparity")
        + auxiliary(gain, APPLE_GAIN)
    )


def box(name, *parts):
    return struct.pack(">I4s", 8 + sum(map(len, parts)), name) + b"".join(parts)


def movie(*, located=True, track=b""):
    """A movie with its location where Android, Samsung and Apple put it, and perhaps a track of timed metadata."""
    keys = [b"com.apple.quicktime.location.ISO6709", b"com.apple.quicktime.content.identifier"]
    values = [
        box((number + 1).to_bytes(4), box(b"data", bytes(8), value))
        for number, value in enumerate([PLACE, LIVE_PHOTO_ID])
    ]
    meta = box(
        b"meta",
        box(b"hdlr", bytes(8), b"mdta"),
        box(b"keys", bytes(7), b"\2", *(box(b"mdta", key) for key in keys)),
        box(b"ilst", *values),
    )
    places = box(b"udta", box(b"\xa9xyz", PLACE), box(b"loci", b"Secretville")) + meta

    def trak(handler, entry):
        table = box(b"minf", box(b"stbl", box(b"stsd", bytes(8), entry)))
        return box(b"trak", box(b"mdia", box(b"hdlr", bytes(8), handler), table))

    tracks = trak(b"vide", box(b"avc1")) + (trak(b"meta", track) if track else b"")
    header = box(b"moov", box(b"mvhd", bytes(100)), tracks, places if located else b"")
    return box(b"ftyp", b"mp42\0\0\0\0isom") + box(b"mdat", b"frames \xff\xd8\xff\xd9") + header


def google_motion(jpeg, video):
    xmp = xmp_packet('c:MotionPhoto="1" c:MotionPhotoPresentationTimestampUs="500"', c=CAMERA)
    return with_segment(jpeg, 0xE1, b"http://ns.adobe.com/xap/1.0/\0" + xmp) + video


def samsung_trailer(video):
    """The time, the mobile network's country, and the video."""
    records = [
        (0x0A01, b"Image_UTC_Data", b"1500000000000"),
        (0x0AA1, b"MCC_Data", b"208"),
        (0x0A30, b"MotionPhoto_Data", video),
    ]
    blocks = [struct.pack("<HHI", 0, kind, len(name)) + name + data for kind, name, data in records]
    index = b"SEFH" + struct.pack("<II", 107, len(blocks))
    for number, block in enumerate(blocks):
        index += block[:4] + struct.pack("<II", sum(map(len, blocks[number:])), len(block))
    return b"".join(blocks) + index + struct.pack("<I", len(index)) + b"SEFT"

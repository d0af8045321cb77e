"""Samsung's trailer: named records, and then an index that counts back to each."""

import re
import struct
from collections.abc import Sequence
from typing import NamedTuple

from rehue_shared.images.metadata.change import Change
from rehue_shared.images.metadata.movie import movie_without_location

MOTION_VIDEO = b"MotionPhoto_Data"

_INDEX_START, _INDEX_END, _VERSION = b"SEFH", b"SEFT", 107
_ENTRY = struct.Struct("<4sII")
_MAX_RECORDS = 256
_DEPTH_MAP = re.compile(rb"DualShot|DepthMap|SingleShot")
_EDIT_HISTORY = re.compile(rb"Re_Edit|Original_Path")
_WITHOUT_LOCATION = re.compile(rb"MotionPhoto_|Image_UTC_Data|Color_Display_P3|Camera_Capture_Mode|Panorama\w*_Info")
_NETWORK_COUNTRY = b"MCC_Data"


class Record(NamedTuple):
    """One record."""

    kind: bytes
    name: bytes
    data: bytes

    @property
    def is_video(self) -> bool:
        return self.data[4:8] == b"ftyp"


def read_trailer(data: bytes) -> tuple[tuple[Record, ...], int]:
    """Return the records that a file ends in, and where they start. Without any, that is the file's end."""
    index = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    if not data.endswith(_INDEX_END) or index < 0 or not data.startswith(_INDEX_START, index):
        return (), len(data)
    entries = data[index + 12 : -8][: _ENTRY.size * _MAX_RECORDS]
    records, first, room = [], index, index
    for kind, back, length in _ENTRY.iter_unpack(entries[: len(entries) - len(entries) % _ENTRY.size]):
        start, room = index - back, room - length
        if start < 0 or not 8 <= length <= back or room < 0:
            return (), len(data)
        name_end = min(start + 8 + int.from_bytes(data[start + 4 : start + 8], "little"), start + length)
        records.append(Record(kind, data[start + 8 : name_end], data[name_end : start + length]))
        first = min(first, start)
    return tuple(records), first


def write_trailer(records: Sequence[Record], video: bytes) -> tuple[bytes, int]:
    """Return the trailer with `video` in the record of the motion video, and the offset of that, or 0."""
    if not records:
        return b"", 0
    body, places, offset = bytearray(), [], 0
    for kind, name, data in records:
        start = len(body)
        body += kind + struct.pack("<I", len(name)) + name
        if name == MOTION_VIDEO:
            data, offset = video, len(body)
        body += data
        places.append((kind, start, len(body) - start))
    index = _INDEX_START + struct.pack("<II", _VERSION, len(records))
    index += b"".join(_ENTRY.pack(kind, len(body) - start, length) for kind, start, length in places)
    return b"".join([body, index, struct.pack("<I", len(index)), _INDEX_END]), offset


def carry_records(records: Sequence[Record], change: Change) -> tuple[list[Record], list[str]]:
    """Return the records of an output that shows the whole photo, and the names of what was left out."""
    kept, dropped = [], []
    for record in records:
        if _EDIT_HISTORY.search(record.name):
            dropped.append("Samsung's edit history")
        elif _DEPTH_MAP.search(record.name) and not change.keeps_unread_maps:
            dropped.append("depth map")
        elif record.data.startswith(b"\xff\xd8\xff"):
            dropped.append("further pictures")
        elif record.is_video:
            video, lost = carry_video(record.data, change)
            kept += [record._replace(data=video)] if video else []
            dropped += lost
        elif change.keeps_location or _WITHOUT_LOCATION.search(record.name):
            kept.append(record)
        else:
            dropped.append("location" if record.name == _NETWORK_COUNTRY else "maker notes")
    return kept, dropped


def carry_video(video: bytes, change: Change) -> tuple[bytes, list[str]]:
    """Return a video for an output, or none if its location cannot be removed, and the name of what was left out."""
    carried = video if change.keeps_location else movie_without_location(video) or b""
    return carried, [] if carried == video else ["location" if carried else "motion video"]

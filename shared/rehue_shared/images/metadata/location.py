"""Telling a field that gives a place away, by its name or by its value, whichever vendor made it up."""

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")  # LRFTargetLat and lrf_target_lat both have three
_NAME = re.compile(
    r"gps|gnss|latitude|longt?itude|altitude|location|locality|geo(tag|hash|code|data|pos)|lat ?(lon|lng)"
    r"|\b(lat|lon|lng|geo|rtk|utm|mgrs|ecef|ned|nmea|wgs|msl|amsl|agl|easting|northing|elevation|coords?|coordinates?"
    r"|city|town|village|county|district|municipality|province|country|street|(?<!mail )address|postal|postcode"
    r"|place|poi|landmark|waypoint)\b"
    r"|\b(zip|plus) ?code|\bworld ?region|^(province)?state$|^country|^coverage$"
    r"|\b(camera|vehicle|drone|aircraft|home|take ?off|target|pilot) ?(position|pos|point)\b"
    # Short forms that begin other words too, as in AltText and LongExposure, or that end a name in one case.
    r"|\b(long|alt) (ref|deg|dd|m)\b|(\blong|(?<!f)lat|lon|lng|alt)$"
)
_COORDINATES = re.compile(
    rb"(?i)(?:latitude|longitude|(?<!f)lat|lon|lng|gps|geo)\W{1,8}(?:[nsew]\W{0,2})?\d{1,3}[.,]\d{2}"  # lat="52.52"
    rb"|[-+]\d{2,6}\.\d{2,20}[-+]\d{3,7}\.\d{2}"  # ISO 6709
    rb"|\$G[PNL](?:RMC|GGA|GLL),"  # NMEA
)
_ANGLE = rb"\d{1,5}+(?:[.,]\d{2,20}+|(?:(?: ?deg)?\W{1,4}+\d{1,2}+){1,2}(?:[.,]\d{1,20}+)?)\W{0,6}+"  # 52.52 or 52°31'
_WITH_HEMISPHERES = re.compile(rb"\b(?:%b[NS]\W{0,3}%b[EW]\b|[NS]\W{0,2}%b[EW]\W{0,2}%b)" % ((_ANGLE,) * 4))
_PRECISE = re.compile(rb"\d++\.\d{4,}+")  # as degrees, to ten meters
_PRECISE_LIST = re.compile(rb"(?<!\d)%b(?:(?:%%2C|\W){1,5}+%b)++" % ((_PRECISE.pattern,) * 2))


def names_location(name: str) -> bool:
    """Whether a field's name says that it holds a coordinate, a height or a named place."""
    return bool(_NAME.search(" ".join(_WORD.findall(name)).lower()))


def holds_coordinates(value: bytes | str) -> bool:
    """Whether a value spells out coordinates, as drones and dashboard cameras do in comments. Reads UTF-16 too."""
    data = value.encode(errors="replace") if isinstance(value, str) else value
    data = data.replace(b"\0", b"")
    lists = (_PRECISE.findall(found) for found in _PRECISE_LIST.findall(data))
    return bool(_COORDINATES.search(data) or _WITH_HEMISPHERES.search(data)) or any(map(_is_position, lists))


def _is_position(numbers: list[bytes]) -> bool:
    """Whether a bare list is two angles, as in a map's link. Editors' settings are longer lists, or fractions."""
    angles = sorted(map(float, numbers))
    return len(angles) == 2 and angles[0] <= 90 and 2 <= angles[1] <= 180

"""The files that lie beside a photo and belong to it: XMP, Google Takeout's JSON, and a Live Photo's movie."""

import json

from rehue_shared.choices import Metadata
from rehue_shared.errors import OutputError
from rehue_shared.images.metadata.change import Change
from rehue_shared.images.metadata.location import holds_coordinates, names_location
from rehue_shared.images.metadata.movie import movie_without_location
from rehue_shared.images.metadata.xmp import carry_xmp

_MOVIES = (".mov", ".mp4")


def carry_sidecar(data: bytes, suffix: str, change: Change) -> bytes:
    """Return a sidecar as it should lie beside an output. Raises `OutputError` with the reason if it must not."""
    suffix = suffix.lower()
    if change.metadata == Metadata.NONE:
        raise OutputError("no metadata is kept")
    if suffix in _MOVIES and change.is_cropped:
        raise OutputError("it shows more than the crop")
    if suffix == ".xmp":
        return _carry_xmp(data, change)
    if change.keeps_location:
        return data
    cleaned = movie_without_location(data) if suffix in _MOVIES else _clean_json(data) if suffix == ".json" else None
    if cleaned is None:
        raise OutputError("its location cannot be removed")
    return cleaned


def _carry_xmp(data: bytes, change: Change) -> bytes:
    if change.keeps_location and (not change.geometry or change.geometry.is_identity):
        return data
    packet, dropped = carry_xmp([data], Change(geometry=change.geometry, metadata=change.metadata))
    if not packet:
        raise OutputError("it cannot be read" if "unreadable XMP" in dropped else "nothing of it is left")
    return packet


def _clean_json(data: bytes) -> bytes | None:
    try:
        return json.dumps(_without_location(json.loads(data)), indent=2).encode()
    except (ValueError, RecursionError):
        return None


def _without_location(value: object) -> object:
    if isinstance(value, dict):
        return {key: _without_location(inner) for key, inner in value.items() if not names_location(key)}
    if isinstance(value, list):
        return [_without_location(inner) for inner in value]
    return "" if isinstance(value, str) and holds_coordinates(value) else value

"""What references, styles and tokens may be called."""

import unicodedata
from pathlib import PureWindowsPath

from rehue_shared.errors import UsageError
from rehue_shared.limits import MAX_NAME_BYTES

_UNPRINTABLE = {"Cc", "Cs", "Zl", "Zp"}  # control characters, lone surrogates, line and paragraph separators
_PATHS = ("reference", "folder")
_MAX_PART_BYTES = 255  # the longest file name on common file systems


def check_name(name: str, *, what: str) -> str:
    """Return the name in Unicode's composed form, in which equal-looking names are equal, or raise `UsageError`.

    `what` is "reference", "style" or the like. A reference or a folder is a relative path with forward slashes, which
    stays inside the folder that it is exported to on any system. Other names have no slash.
    """
    name = unicodedata.normalize("NFC", name)
    if fault := _text_fault(name) or (_path_fault(name) if what in _PATHS else _word_fault(name)):
        raise UsageError(f"{name[:80]!r} cannot name a {what}: {fault}. Choose another name.")
    return name


def _text_fault(name: str) -> str | None:
    if not name.strip():
        return "it is empty"
    if any(unicodedata.category(character) in _UNPRINTABLE for character in name):
        return "it has a control character, or bytes that are not text"
    if len(name.encode()) > MAX_NAME_BYTES:
        return f"it is longer than {MAX_NAME_BYTES} bytes"
    return None


def _path_fault(name: str) -> str | None:
    parts = name.split("/")
    if "\\" in name or PureWindowsPath(name).drive or any(not part.strip(". ") for part in parts):
        return "it must be a relative path with forward slashes, without a drive, '.' or '..'"
    if any(len(part.encode()) > _MAX_PART_BYTES for part in parts):
        return f"a part of it is longer than {_MAX_PART_BYTES} bytes"
    return None


def _word_fault(name: str) -> str | None:
    return "it has a slash, or only dots" if "/" in name or not name.strip(".") else None

"""The file formats that rehue reads and writes, told apart by their first bytes and never by a file's name."""

from enum import StrEnum
from pathlib import Path

from rehue_shared.errors import UsageError

# fmt: off
IMAGE_SUFFIXES = frozenset({
    ".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".jpeg", ".jpg", ".mpo", ".png", ".tif",
    ".tiff", ".webp",
})
RAW_SUFFIXES = frozenset({
    ".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".iiq", ".kdc", ".mef", ".mos", ".mrw", ".nef",
    ".nrw", ".orf", ".pef", ".raf", ".raw", ".rw2", ".rwl", ".sr2", ".srf", ".srw", ".x3f",
})
# fmt: on

HEAD_BYTES = 256  # room for the longest list of HEIF brands
_HEIC_BRANDS = {b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1"}
# Olympus (three), Panasonic, Fujifilm, Minolta and Sigma. Most other RAW files are TIFF, and are found out there.
_RAW_STARTS = (b"IIRO", b"IIRS", b"MMOR", b"IIU\0", b"FUJIFILMCCD-RAW", b"\0MRM", b"FOVb")
_BMP_HEADER_SIZES = {12, 40, 52, 56, 64, 108, 124}


class Format(StrEnum):
    """A file format. BMP and GIF are read but never written."""

    JPEG = "jpeg"
    PNG = "png"
    WEBP = "webp"
    TIFF = "tiff"
    AVIF = "avif"
    HEIC = "heic"
    BMP = "bmp"
    GIF = "gif"

    @property
    def suffix(self) -> str:
        """The usual end of a file's name, with its dot."""
        return {Format.JPEG: ".jpg", Format.TIFF: ".tif"}.get(self, f".{self}")

    @property
    def media_type(self) -> str:
        """The value of a Content-Type header."""
        return f"image/{self}"


_OUTPUT_NAMES = {
    **dict.fromkeys(("jpg", "jpeg", "jpe", "jfif"), Format.JPEG),
    **dict.fromkeys(("tif", "tiff"), Format.TIFF),
    **dict.fromkeys(("heic", "heif", "hif"), Format.HEIC),
    "png": Format.PNG,
    "webp": Format.WEBP,
    "avif": Format.AVIF,
}


def output_format(source_format: Format | None, asked: str | None) -> Format:
    """Return the format that `asked` names, such as "jpg" or ".TIFF"; or else the source's, or PNG in its place."""
    if asked is None:
        return source_format if source_format and source_format in _OUTPUT_NAMES.values() else Format.PNG
    if format := _OUTPUT_NAMES.get(asked.lower().removeprefix(".")):
        return format
    raise UsageError(f"rehue cannot write {asked!r} files. Choose jpg, png, webp, tif, avif or heic.")


def brands(data: bytes) -> set[bytes]:
    """Return the brands that an ISO base media file (HEIC, AVIF, CR3, MP4) claims, or none for any other file."""
    if data[4:8] != b"ftyp":
        return set()
    end = min(int.from_bytes(data[:4]), HEAD_BYTES)
    return {data[start : start + 4] for start in range(8, end, 4)}


def is_camera_raw(data: bytes) -> bool:
    """Whether the file that starts with `data` is a camera RAW file with a signature of its own."""
    return data.startswith(_RAW_STARTS) or data[6:14] == b"HEAPCCDR" or b"crx " in brands(data)


def format_of(data: bytes) -> Format | None:
    """Return the format of the file that starts with `data`, or None if rehue does not read it."""
    if data.startswith(b"\xff\xd8\xff"):
        return Format.JPEG
    if data.startswith(b"\x89PNG\r\n\x1a\n"):
        return Format.PNG
    if data.startswith(b"RIFF") and data[8:12] == b"WEBP":
        return Format.WEBP
    if data.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
        return Format.TIFF
    if data.startswith((b"GIF87a", b"GIF89a")):
        return Format.GIF
    if data.startswith(b"BM") and int.from_bytes(data[14:18], "little") in _BMP_HEADER_SIZES:
        return Format.BMP
    if brands(data) & {b"avif", b"avis"}:
        return Format.AVIF
    return Format.HEIC if brands(data) & _HEIC_BRANDS else None


def sniff_format(path: Path) -> Format | None:
    """Return a file's format from its first bytes, or None if it is unreadable or of no format that rehue reads."""
    try:
        with path.open("rb") as file:
            return format_of(file.read(HEAD_BYTES))
    except OSError:
        return None

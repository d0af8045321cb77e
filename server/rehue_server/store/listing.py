"""How references are searched and sorted. Both stores keep these texts, so changing one takes a new format."""

import re
import unicodedata

from rehue_shared.fields import Fields

_ACCENTS = dict.fromkeys(range(0x300, 0x370))  # of Latin, Greek and Cyrillic; other scripts' marks make other letters
_STROKED = str.maketrans("øłđħı", "oldhi")
_QUOTES = str.maketrans("‘’‛ʼʻ′`´“”„", "''''''''\"\"\"")  # noqa: RUF001
_PLAIN = {**_ACCENTS, **_STROKED, **_QUOTES}
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_NUMBER = re.compile(r"\d+")


def fold(text: str) -> str:
    """Drop what a search ignores: letter case, accents, and the kinds of apostrophe and of white space."""
    plain = unicodedata.normalize("NFD", text).casefold().translate(_PLAIN)
    return _BLANKS.sub(" ", unicodedata.normalize("NFC", plain))


def search_text(name: str, fields: Fields | None = None) -> str:
    """Return what a folded search is looked for in. It has no line break, so it never spans two values."""
    return "\n".join(fold(text) for text in (name, *(fields or {}).values()))


def sort_key(name: str) -> str:
    """Return a text that sorts, by code point, where a file browser puts the name. No two names have the same."""
    numbered = _NUMBER.sub(lambda digits: _sortable(int(digits[0])), fold(name))
    # A folder's contents stay together, and "a.jpg" comes before "a 2.jpg".
    return numbered.replace("/", "\x02").replace(".", "\x03") + "\x01" + name


def _sortable(number: int) -> str:
    return f"{len(str(number)):03}{number}"

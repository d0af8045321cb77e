"""A reference's fields: the columns of its row in a catalog, as text."""

import json
import unicodedata
from collections.abc import Mapping

from rehue_shared.errors import TooLargeError, UsageError
from rehue_shared.names import check_name

MAX_CATALOG_ROWS = 1_000_000
MAX_FIELDS = 200  # of one reference; more than a marketplace's listing template has
MAX_FIELDS_BYTES = 16 * 2**10  # of one reference, as JSON; its search text then fits one term of OpenSearch
MAX_FIELDS_NAMES = 256  # references whose fields one request may ask for

Fields = Mapping[str, str]


def check_catalog(rows: Mapping[str, Fields]) -> dict[str, dict[str, str]]:
    """Return the fields by reference name, as the library stores them, or raise for the first row that it cannot."""
    if len(rows) > MAX_CATALOG_ROWS:
        raise TooLargeError(f"A catalog may have {MAX_CATALOG_ROWS:,} rows, not {len(rows):,}. Split it.")
    return {check_name(name, what="reference"): check_fields(name, fields) for name, fields in rows.items()}


def check_fields(name: str, fields: Fields) -> dict[str, str]:
    """Return the fields of the reference `name` as a dict, or raise `UsageError` or `TooLargeError`."""
    if len(fields) > MAX_FIELDS:
        raise TooLargeError(f"{name!r} has {len(fields):,} fields, and may have {MAX_FIELDS}. Leave some columns out.")
    if not all(isinstance(text, str) for field in fields.items() for text in field):
        raise UsageError(f"The fields of {name!r} must be text, both their names and their values.")
    if not all(column.strip() for column in fields):
        raise UsageError(f"A field of {name!r} has no name. Give every column a header.")
    if len({unicodedata.normalize("NFC", column).casefold() for column in fields}) < len(fields):
        raise UsageError(f"Two fields of {name!r} have the same name but for letter case. Rename one.")
    try:
        size = len(fields_json(fields).encode())
    except UnicodeEncodeError:
        raise UsageError(f"The fields of {name!r} have bytes that are not text. Save the catalog as UTF-8.") from None
    if size > MAX_FIELDS_BYTES:
        raise TooLargeError(f"The fields of {name!r} are over {MAX_FIELDS_BYTES >> 10} KiB. Leave long columns out.")
    return dict(fields)


def fields_json(fields: Fields) -> str:
    """Write fields as the stores keep them, in the order of their columns."""
    return json.dumps(dict(fields), ensure_ascii=False, separators=(",", ":"))

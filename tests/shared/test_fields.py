import pytest

from rehue_shared import fields
from rehue_shared.errors import TooLargeError, UsageError
from rehue_shared.fields import MAX_FIELDS, MAX_FIELDS_BYTES, check_catalog


@pytest.mark.parametrize(
    ("row", "error"),
    [
        ({"sku": 7}, UsageError),
        ({" ": "a"}, UsageError),
        ({"SKU": "1", "sku": "2"}, UsageError),
        ({"Größe": "1", "GRÖSSE": "2"}, UsageError),
        ({"title": "caf\udce9"}, UsageError),
        ({"title": "é" * (MAX_FIELDS_BYTES // 2)}, TooLargeError),
        ({str(number): "" for number in range(MAX_FIELDS + 1)}, TooLargeError),
    ],
)
def test_a_row_that_cannot_be_stored_is_named(row, error):
    with pytest.raises(error, match="'card'"):
        check_catalog({"card": row})


def test_rows_are_limited(monkeypatch):
    monkeypatch.setattr(fields, "MAX_CATALOG_ROWS", 1)
    with pytest.raises(TooLargeError, match="rows"):
        check_catalog({"a": {}, "b": {}})

import pytest

from rehue.batch.inputs import catalog
from rehue.batch.inputs.catalog import assign_rows, read_catalog, write_catalog
from rehue_shared.errors import TooLargeError, UsageError


def assigned(files, names):
    rows = read_catalog("\n".join(["file;n", *(f"{file};{number}" for number, file in enumerate(files))]).encode())
    return assign_rows(rows, {name: f"/home/cards/{name}" for name in names})


def test_the_file_column_outranks_the_name_column():
    [both], [one] = read_catalog(b"Name,FILE\nAce,a.jpg"), read_catalog(b"sku,NAME\n007,a")
    assert (both.file, both.fields, one.file, one.fields) == ("a.jpg", {"Name": "Ace"}, "a", {"sku": "007"})


@pytest.mark.parametrize(
    "file", ["set/Vol. 2.jpg", "SET\\vol. 2.JPG", "Vol. 2", "./set/Vol. 2", "cards/set/Vol. 2.jpg"]
)
def test_a_row_may_name_its_image_in_many_ways(file):
    assert assigned([file], ["set/Vol. 2.jpg", "set/Vol. 3.jpg"]).fields == {"set/Vol. 2.jpg": {"n": "0"}}


def test_the_more_exact_row_wins_and_the_rest_is_listed():
    found = assigned(["a", "x/a.jpg", "other/b.jpg", ""], ["x/a.jpg", "b.jpg"])
    assert (found.fields, found.images_without_row) == ({"x/a.jpg": {"n": "1"}}, ["b.jpg"])
    assert list(map(str, found.rows_without_image)) == ["line 2: a", "line 4: other/b.jpg", "line 5: (no file name)"]


@pytest.mark.parametrize(
    ("files", "names", "cause"),
    [
        (["a"], ["a.jpg", "a.png"], "line 2: a fits both a.jpg and a.png"),
        (["a.jpg"], ["x/a.jpg", "y/a.jpg"], "fits both x/a.jpg and y/a.jpg"),
        (["a.jpg", "a.jpg"], ["a.jpg"], "lines 2 and 3 are both for a.jpg"),
    ],
)
def test_an_ambiguous_row_is_refused(files, names, cause):
    with pytest.raises(UsageError, match=cause):
        assigned(files, names)


@pytest.mark.parametrize(("data", "cause"), [(b"file,sku\n", "no rows"), (b"file\na.jpg", "no column but")])
def test_a_table_without_fields_is_refused(data, cause):
    with pytest.raises(UsageError, match=cause):
        read_catalog(data)


def test_the_limits_are_stated(monkeypatch):
    with pytest.raises(TooLargeError, match=r"line 2.*KiB"):
        read_catalog(b"file,text\na," + b"x" * 20_000)
    monkeypatch.setattr(catalog, "MAX_CATALOG_ROWS", 1)
    with pytest.raises(TooLargeError, match="more than 1 rows"):
        read_catalog(b"file,n\na,1\nb,2")


def test_columns_that_differ_in_case_are_written_as_one():
    rows = read_catalog(write_catalog({"a.jpg": {"SKU": "007"}, "b.jpg": {"name": "=B", "sku": "8"}}))
    assert [row.fields for row in rows] == [{"SKU": "007", "name": ""}, {"SKU": "8", "name": "=B"}]


def test_a_field_that_is_named_like_the_key_column_is_exported_beside_it():
    [row] = read_catalog(write_catalog({"a.jpg": {"File": "scan 7", "SKU": "007"}}))
    assert (row.file, row.fields) == ("a.jpg", {"File (catalog)": "scan 7", "SKU": "007"})

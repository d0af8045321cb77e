import csv
import io
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rehue.batch.inputs.tables import read_table, write_table
from rehue_shared.errors import UsageError

PLAIN = 'file,SKU,Title\na.jpg,007,"Café, noir"\nb.jpg,1E5,File\n'
CELLS = [{"file": "a.jpg", "SKU": "007", "Title": "Café, noir"}, {"file": "b.jpg", "SKU": "1E5", "Title": "File"}]


def read(text):
    data = text if isinstance(text, bytes) else text.encode()
    return [row.cells for row in read_table(data, keys=("file", "name"))]


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "file;SKU;Title\na.jpg;007;Café, noir\nb.jpg;1E5;File",
        "file\tSKU\tTitle\na.jpg\t007\tCafé, noir\nb.jpg\t1E5\tFile\n",
        'file , SKU, Title,\na.jpg, 007 , "Café, noir",\nb.jpg,1E5,File,\n,,,\n  \n\n',
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        unicodedata.normalize("NFD", PLAIN),
        "sep=,\n" + PLAIN,
        'The "best; stock,,\n\n' + PLAIN,
        "Name,My shop\n" + PLAIN,
        PLAIN.replace("b.jpg", "\nfile,SKU,Title\nb.jpg"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    assert read(text) == CELLS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PLAIN.encode("cp1252"), "CSV UTF-8"),
        (PLAIN.encode("utf-16"), "CSV UTF-8"),
        ("Name,My shop,2024\n\n" + PLAIN, "Lines 1 and 3 both look like the header"),
        ("", "no column headed 'file' or 'name'"),
        (PLAIN.replace(",", "|"), "commas, semicolons or tabs"),
        (PLAIN.replace("Title", "sku"), "Line 1 has two columns headed 'sku'"),
        (PLAIN.replace('"', ""), "Line 2 has 'noir' in column 4"),
        (PLAIN.replace('noir"', "noir"), "Line 2 cannot be read"),
        ('file,a\nx,"1\n2"\ny,3,4', "Line 4 has '4'"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(text, cause):
    with pytest.raises(UsageError, match=cause):
        read(text)


@given(st.lists(st.text("=+-@'\",;\t\n é0", max_size=6).map(str.strip), min_size=1, max_size=4))
def test_written_values_come_back_and_none_is_a_formula(values):
    data = write_table([["file", "value"], *(["a", value] for value in values)])
    assert [row["value"] for row in read(data)] == values
    cells = [cell for row in csv.reader(io.StringIO(data.decode("utf-8-sig"))) for cell in row]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)

import pytest

from rehue_shared.errors import UsageError
from rehue_shared.names import check_name


@pytest.mark.parametrize("name", ["a.jpg", "art/1900 – 1910/#1 100%?.png", "Alien: Covenant.jpg", ".hidden", "👩‍🎨"])
def test_ordinary_file_names_are_kept(name):
    assert check_name(name, what="reference") == name


@pytest.mark.parametrize(
    "name", ["/etc/a", "../a", "a/../../b", "a/.. /b", "./a", "a//b", "a/", "C:a", "C:/a", "a\\..\\b", "é" * 128]
)
def test_a_reference_cannot_leave_its_folder(name):
    with pytest.raises(UsageError, match="cannot name a reference"):
        check_name(name, what="reference")


@pytest.mark.parametrize("name", ["", " ", "..", "a/b", "a\nb", "\x00", "\x1b[2J", "a\u2028", "\udcff", "é" * 201])
def test_other_names_are_one_short_line_of_text(name):
    with pytest.raises(UsageError, match="cannot name a style"):
        check_name(name, what="style")

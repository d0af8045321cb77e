from pathlib import PureWindowsPath
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rehue.batch.template import NameTemplate
from rehue_shared.errors import UsageError


def matched(reference="set/ace.jpg", **fields):
    return SimpleNamespace(objects=[SimpleNamespace(reference=reference, fields=fields)])


def template(text):
    return NameTemplate(text, has_references=True, each=True)


def test_n_counts_for_each_value_and_the_reference_stands_in_for_a_missing_one():
    names = template("{sku}-{n}")
    results = [matched(SKU="ab"), matched(SKU="007"), matched(SKU="AB"), matched(SKU=" "), None]
    assert [names.stem("page.jpg", result) for result in results] == ["ab-1", "007-1", "AB-2", "set-ace-1", "page-1"]


def test_the_objects_of_each_photo_count_from_one():
    names = template("{name}-{n:02}")
    assert [names.stem(photo, matched()) for photo in ("a.jpg", "a.jpg", "b.jpg")] == ["a-01", "a-02", "b-01"]


@given(st.one_of(st.text("./\\: \0\n{}aé", max_size=8), st.sampled_from(["C:\\x", "NUL", "写" * 300])))
def test_a_value_stays_one_plain_part_of_the_name(value):
    path = PureWindowsPath(template("{set}/{title}").stem("a.jpg", matched(set=value, title=value)))
    assert (len(path.parts), path.anchor) == (2, "")
    assert all(part.isprintable() and part[0] != "." and len(part.encode()) < 220 for part in path.parts)
    assert "NUL" not in path.parts


def test_a_field_that_no_match_has_is_refused_with_those_that_they_have():
    template("{sku}").check_fields([matched(), matched(SKU="1")])
    with pytest.raises(UsageError, match=r"'skuu'.*\{sku\}"):
        template("{skuu}").check_fields([matched(SKU="1")])


@pytest.mark.parametrize("text", ["{name}", "{}-{n}", "{sku!r}", "{sku:>99}", "{sku}/..", "{sku}/"])
def test_a_template_that_cannot_name_every_object_is_refused(text):
    with pytest.raises(UsageError):
        template(text)

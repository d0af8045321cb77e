"""docs/internals/wire-core.md is what other clients are written from, so its test vectors must hold."""

import re

import numpy as np
import pytest

from rehue_shared.adjustment.auto import Adjustment
from rehue_shared.adjustment.controls import adjust
from rehue_shared.color import to_bytes, to_floats
from rehue_shared.images import Preview
from rehue_shared.signature.core import measure_core


@pytest.fixture
def page(pytestconfig):
    return (pytestconfig.rootpath / "docs/internals/wire-core.md").read_text(encoding="utf-8")


def test_the_core(page):
    y, x = np.mgrid[:96, :96]
    pixels = np.dstack([2 * x, x + y + 40, x * y % 256]).astype(np.uint8)
    data = measure_core(Preview(pixels)).to_bytes()
    rows = re.findall(r"^\| [\w ]+ \| (\d+) \| `([0-9a-f ]+)` \|$", page, re.MULTILINE)
    assert len(rows) == 5
    for offset, text in rows:
        expected = list(bytes.fromhex(text))
        assert list(data[int(offset) :][: len(expected)]) == pytest.approx(expected, abs=1)


def test_the_adjustments(page):
    rows = re.findall(r"^\| `([0-9a-f]{34})` \| (.+) \| (.+) \| (.+) \|$", page, re.MULTILINE)
    assert len(rows) == 8
    for data, controls, before, after in rows:
        adjustment = Adjustment.from_bytes(bytes.fromhex(data))
        assert adjustment == Adjustment(**dict(re.findall(r"(\w+) ([-.\d]+)", controls)))
        adjusted = adjust(to_floats(np.array([before.split()], np.uint8)), adjustment.settings)
        assert " ".join(map(str, to_bytes(adjusted)[0])) == after

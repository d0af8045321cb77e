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
    y, x = np.mgrid[:84, :84]
    pixels = np.dstack([3 * x, x + 2 * y, x * y % 256]).astype(np.uint8)
    assert measure_core(Preview(pixels)).to_bytes() == bytes.fromhex(re.search("```hex([^`]+)```", page)[1])


def test_the_adjustments(page):
    rows = re.findall(r"^\| `([0-9a-f]{24})` \| (.+) \| (.+) \| (.+) \|$", page, re.MULTILINE)
    assert len(rows) == 7
    for data, controls, before, after in rows:
        adjustment = Adjustment.from_bytes(bytes.fromhex(data))
        assert adjustment == Adjustment(**dict(re.findall(r"(\w+) ([-.\d]+)", controls)))
        adjusted = adjust(to_floats(np.array([before.split()], np.uint8)), adjustment.settings)
        assert " ".join(map(str, to_bytes(adjusted)[0])) == after

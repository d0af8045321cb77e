import numpy as np
import pytest

from rehue.rendering.sheet import CAPTION, GAP
from rehue.restore.sheet import DRAWN, compare_sheet
from rehue_shared.choices import Model
from support.pictures import picture
from support.scenes import lay, lit, match_for, restored, sampled


@pytest.mark.parametrize("model", Model)
def test_the_sheet_shows_before_reference_after_and_the_matches(model):
    photo, match = lit(lay(picture("cat"))), match_for(picture("cat"))
    if model in (Model.LINEAR, Model.PIECEWISE):
        match = sampled(match, picture("cat"))
    result = restored(photo, match, model=model)
    sheet = compare_sheet(photo, result.pixels, [match], result.fit.correction)
    before, reference, after, matches, correction, _ = (
        panel[CAPTION:-GAP, GAP:-GAP] for row in np.vsplit(sheet, 2) for panel in np.hsplit(row, 3)
    )
    assert np.array_equal(before, photo)
    assert np.array_equal(after, result.pixels)
    assert reference[180, 240] == pytest.approx(picture("cat")[140:160, 215:235].mean(axis=(0, 1)), abs=25)
    assert (matches == DRAWN).all(axis=2).sum() > 500
    assert correction[180, 240, 2] > correction[180, 240, 0]  # the lamp is orange

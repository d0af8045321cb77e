"""A few seconds of the mixed load that `make bench ONLY=soak FULL=1` keeps up for ten minutes."""

from benchmarks.soak import soak
from rehue_shared.limits import MIN_STYLE_PHOTOS
from support.bodies import STOCK, stocked_folder
from support.pictures import dull, shot


def test_mixed_load_gets_only_right_answers(tmp_path):
    photos = [dull("cat", seed) for seed in range(MIN_STYLE_PHOTOS)]
    outcome = soak(stocked_folder(tmp_path), [shot(name) for name in STOCK], photos, seconds=3, workers=1)
    assert [(act, ending) for act, ending in outcome.endings if ending != "right"] == []
    assert outcome.seconds.keys() == {"match", "enhance", "browse", "garbage", "change", "train"}

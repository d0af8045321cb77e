import numpy as np
import pytest

from support.faults import small
from support.pictures import FILES
from training.auto.photos import FOLDERS, Photos


@pytest.fixture(scope="module")
def photos():
    previews = {source: [small(name) for name in FILES] for source in FOLDERS}
    return Photos(previews, np.tile(np.float32([1.5, 1, 0.6]), (len(FILES), 1)))

import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_folders(tmp_path_factory):
    """Keep every test away from the user's library, cache and server."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("REHUE_") and not name.startswith("REHUE_TEST_")]:
            patch.delenv(name)
        patch.setenv("REHUE_DATA", str(home / "data"))
        patch.setenv("REHUE_CACHE", str(home / "cache"))
        yield


@pytest.fixture(scope="session")
def real_data():
    """The folder of real photos, which is no part of the repository."""
    folder = os.environ.get("REHUE_TEST_DATA")
    if not folder:
        pytest.skip("needs real photos: set REHUE_TEST_DATA")
    return Path(folder).resolve()

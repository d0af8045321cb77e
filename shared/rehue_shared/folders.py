"""Where rehue keeps its files. Nothing is created here."""

import os
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    """Return the folder of the library, the styles and the tokens."""
    return Path(os.environ.get("REHUE_DATA") or platformdirs.user_data_dir("rehue", appauthor=False)).expanduser()


def cache_folder() -> Path:
    """Return the folder of what can be fetched again, such as a server's codec."""
    return Path(os.environ.get("REHUE_CACHE") or platformdirs.user_cache_dir("rehue", appauthor=False)).expanduser()

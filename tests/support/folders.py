"""Folders of small, dull photos."""

from pathlib import Path

from support.commands import put
from support.pictures import dull, saved

DULL = saved(dull("cat", stops=-2.5)[::2, ::2])
DULL_PNG = saved(dull("cat", stops=-2.5)[::2, ::2], "PNG")


def photos(*names):
    for name in names:
        put(Path(name), DULL_PNG if name.endswith(".png") else DULL)

"""A small file system, to fill or to make read-only. Permissions would not do: they do not stop root."""

import shutil
import subprocess
from contextlib import contextmanager, suppress

import pytest


@contextmanager
def small_disk(path):
    path.mkdir(exist_ok=True)
    with suppress(FileNotFoundError):
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", path], capture_output=True)
    if not path.is_mount():
        pytest.skip("may not mount a small file system")
    try:
        yield path
    finally:
        subprocess.run(["umount", "--lazy", path], check=True)


def fill_disk(path, *, leaving=0):
    """Return the file that takes up the room."""
    (path / "ballast").write_bytes(bytes(shutil.disk_usage(path).free - leaving))
    return path / "ballast"


def make_read_only(path):
    subprocess.run(["mount", "-o", "remount,ro", path], check=True)

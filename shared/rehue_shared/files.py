"""Put a file on disk whole or not at all."""

import os
import secrets
from pathlib import Path

from rehue_shared.errors import OutputError


def write_file(path: Path, data: bytes, *, overwrite: bool = False) -> None:
    """Write `data` under a hidden name beside `path`, then rename it. Missing folders are made."""
    partial = path.parent / f".rehue-{secrets.token_hex(6)}.partial"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(data)
            # Not os.link, which would close the race: memory cards and many network drives have no hard links.
            if not overwrite and os.path.lexists(path):
                raise OutputError(f"{path} exists already, and was left as it is.")
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f"Could not write {path}: {error.strerror}.") from error


def identity(path: Path) -> tuple[int, int] | None:
    """Return what is the same for every name of one file, or None if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def is_same_file(one: Path, other: Path) -> bool:
    """Whether both are names of one file or folder that exists."""
    return (found := identity(one)) is not None and found == identity(other)

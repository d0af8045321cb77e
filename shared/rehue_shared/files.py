"""Put a file on disk whole or not at all."""

import filecmp
import os
import secrets
import stat
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rehue_shared.errors import OutputError

_READ_WRITE = 0o666
_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)

_partials: set[Path] = set()
_partials_lock = threading.RLock()  # a signal handler may take it while its thread holds it


def write_file(path: Path, data: bytes, *, overwrite: bool = False, like: Path | None = None) -> None:
    """Write `data` under a hidden name beside `path`, then rename it. Missing folders are made.

    The file gets the date of the file `like`, and no permission which that one lacks.
    """
    model = file_status(like) if like else None
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with _partial_file(path.parent, model) as (partial, descriptor):
            with open(descriptor, "wb") as file:  # noqa: PTH123 (a descriptor has no path)
                file.write(data)
            if model:
                with suppress(OSError):  # some network drives keep no dates
                    os.utime(partial, ns=(model.st_atime_ns, model.st_mtime_ns))
            # Not os.link, which would close the race: memory cards and many network drives have no hard links.
            if not overwrite and os.path.lexists(path):
                raise OutputError(f"{path} exists already, and was left as it is.")
            partial.replace(path)
    except OSError as error:
        raise OutputError(f"Could not write {path}: {error.strerror}.") from error


def abandon_writes() -> None:
    """Delete the files that other threads have half written, and let them begin no more. For a process that ends."""
    _partials_lock.acquire()
    for partial in list(_partials):
        with suppress(OSError):
            partial.unlink()


def file_status(path: Path) -> os.stat_result | None:
    """Return a file's status, or None if it is missing or out of reach."""
    try:
        return path.stat()
    except OSError:
        return None


def read_start(path: Path, size: int) -> bytes:
    """Return at most the first `size` bytes of a regular file, and none of anything else."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(size)
    return b""


def file_holds(path: Path, data: bytes) -> bool:
    """Whether a file has exactly these bytes, of which there must be some."""
    return read_start(path, len(data) + 1) == data


def have_same_bytes(one: Path, other: Path) -> bool:
    """Whether both are regular files with the same content. Neither is read if their sizes differ."""
    try:
        return filecmp.cmp(one, other, shallow=False)
    except OSError:
        return False


def identity(path: Path) -> tuple[int, int] | None:
    """Return what is the same for every name of one file, or None if there is no such file."""
    status = file_status(path)
    return (status.st_dev, status.st_ino) if status else None


def is_same_file(one: Path, other: Path) -> bool:
    """Whether both are names of one file or folder that exists."""
    return (found := identity(one)) is not None and found == identity(other)


@contextmanager
def _partial_file(folder: Path, model: os.stat_result | None) -> Iterator[tuple[Path, int]]:
    """Create an empty hidden file that is open to no more users than `model`."""
    partial = folder / f".rehue-{secrets.token_hex(6)}.partial"
    if sys.platform == "win32":  # its only mode is read-only, and such a file cannot be replaced
        model = None
    mode = model.st_mode & _READ_WRITE if model else _READ_WRITE
    try:
        with _partials_lock:
            _partials.add(partial)
            descriptor = os.open(partial, _NEW_FILE, mode)
        if model:
            _match_group(descriptor, model)
        yield partial, descriptor
    finally:
        partial.unlink(missing_ok=True)
        _partials.discard(partial)


def _match_group(descriptor: int, model: os.stat_result) -> None:
    """Rights that were given to the model's group must not pass to another group."""
    status = os.fstat(descriptor)
    special = model.st_mode & stat.S_IRWXG & ~(model.st_mode << 3)
    if special and status.st_gid != model.st_gid:
        try:
            os.fchown(descriptor, -1, model.st_gid)
        except OSError:
            with suppress(OSError):  # a file system without modes
                os.fchmod(descriptor, stat.S_IMODE(status.st_mode) & ~special)

"""Many results as one ZIP, with their report."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import count
from pathlib import PurePosixPath
from typing import IO
from zipfile import ZipFile, ZipInfo

from rehue.batch.report import Attempts
from rehue.batch.table import ReportRow, report_csv, report_rows
from rehue.batch.template import NameTemplate, safe_part
from rehue.rendering import Encoded
from rehue.result import Result
from rehue_shared.cores import cores
from rehue_shared.errors import RehueError
from rehue_shared.parallel import in_order

REPORT_NAME = "report.csv"
THREADS = 4  # at most: each holds a photo, and a few finished ones wait for it
_FILE_MODE = 0o644

Entry = tuple[str, Callable[[], Result]]
"""A photo's name, and what gives its result."""


@dataclass
class Summary:
    """What went into a ZIP, and what did not."""

    pictures: int = 0
    unmatched: int = 0
    doubtful: int = 0
    dropped: list[str] = field(default_factory=list)
    """What any file lost of its photo's."""
    failures: list[tuple[str, str]] = field(default_factory=list)
    """Photos' names, each with the cause."""


def pictures_of(result: Result) -> Sequence[Result]:
    """Return what is to be saved of a result: its crops, or else itself, or nothing."""
    return () if result.status == "no_match" else result.crops or (result,)


def stems_of(photo: str, result: Result, template: NameTemplate) -> list[str]:
    """Name a result's pictures. The photo's name comes from outside, so it is made a safe, visible, relative path."""
    *folders, name = (safe_part(part.lstrip(". ")) or "photo" for part in photo.split("/"))
    folder = "".join(f"{part}/" for part in folders)
    return [folder + template.stem(name, picture, folder=folder) for picture in pictures_of(result)]


def write_archive(
    file: IO[bytes],
    entries: Sequence[Entry],
    *,
    template: NameTemplate,
    encode: Callable[[Result], Encoded],
    advance: Callable[[int], None] = lambda _done: None,
) -> Summary:
    """Write each entry's pictures, and a report of all. One photo's failure is reported; a lasting one is raised."""
    attempts, summary, rows, taken = Attempts(), Summary(), list[ReportRow](), {REPORT_NAME}

    def render(entry: Entry) -> tuple[Result, list[Encoded]] | RehueError:
        def work() -> tuple[Result, list[Encoded]]:
            result = entry[1]()
            return result.without_pixels(), [encode(picture) for picture in pictures_of(result)]

        return attempts.attempt(work)

    with ZipFile(file, "w") as archive, closing(in_order(render, entries, threads=min(THREADS, cores()))) as rendered:
        for done, ((photo, _), made) in enumerate(zip(entries, rendered, strict=True), 1):
            if attempts.lasting:
                raise attempts.lasting
            if isinstance(made, RehueError):
                rows.append(ReportRow(photo, str(made)))
                summary.failures.append((photo, str(made)))
            else:
                result, files = made
                stems = stems_of(photo, result, template)
                names = [_free_name(stem, each.format.suffix, taken) for stem, each in zip(stems, files, strict=True)]
                for name, each in zip(names, files, strict=True):
                    _store(archive, name, each.data)
                    summary.dropped += [loss for loss in each.dropped if loss not in summary.dropped]
                rows += report_rows(photo, result, names)
                summary.pictures += len(files)
                summary.unmatched += not files
                summary.doubtful += result.doubtful
            advance(done)
        _store(archive, REPORT_NAME, report_csv(rows))
    return summary


def _free_name(stem: str, suffix: str, taken: set[str]) -> str:
    """Number a name that another file has, even in another letter case, and note it as taken."""
    stem = str(PurePosixPath(stem))
    names = (f"{stem}{f' ({copy})' if copy > 1 else ''}{suffix}" for copy in count(1))
    name = next(name for name in names if name.casefold() not in taken)
    taken.add(name.casefold())
    return name


def _store(archive: ZipFile, name: str, data: bytes) -> None:
    member = ZipInfo(name, time.localtime()[:6])
    member.external_attr = _FILE_MODE << 16
    archive.writestr(member, data)

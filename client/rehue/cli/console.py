"""Lines and progress on the terminal. Results go to standard output, and all else to standard error."""

import json
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

QUIET_SECONDS = 5  # between progress lines where there is no terminal to draw a bar on

Update = Callable[[str, float], None]


def say(text: str = "", *, error: bool = False) -> None:
    """Print lines that may hold names. Control characters are spelled out, so a name cannot drive the terminal."""
    stream = sys.stderr if error else sys.stdout
    safe = "".join(letter if letter.isprintable() or letter == "\n" else repr(letter)[1:-1] for letter in text)
    if stream:  # None if the caller closed it
        print(safe.encode(stream.encoding, "backslashreplace").decode(stream.encoding), file=stream, flush=True)


def say_json(record: Mapping[str, Any]) -> None:
    """Print one line of JSON."""
    print(json.dumps(record), flush=True)


def counted(number: int, noun: str) -> str:
    """Return "1 photo" or "2,000 photos"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(title: str, items: Sequence[object]) -> list[str]:
    """Return the lines of a list under its title, or none if it is empty."""
    return [f"{title}:", *(f"  {item}" for item in items)] if items else []


@contextmanager
def progress(*, wanted: bool = True) -> Iterator[Update]:
    """Give a function that shows a stage and the share of it that is done."""
    if not (wanted and sys.stderr and sys.stderr.isatty()):
        yield _occasional_lines()
        return
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True, soft_wrap=True)
    with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task("", total=1)
        yield lambda stage, share: bar.update(task, description=stage, completed=share)


@contextmanager
def steps(stage: str, total: int) -> Iterator[Callable[[], None]]:
    """Give a function to call after each of `total` steps."""
    done = iter(range(1, total + 1))
    with progress(wanted=total > 1) as update:
        update(stage, 0)
        yield lambda: update(stage, next(done) / total)


def _occasional_lines() -> Update:
    last = time.monotonic()

    def update(stage: str, share: float) -> None:
        nonlocal last
        if time.monotonic() - last >= QUIET_SECONDS:
            last = time.monotonic()
            say(f"{stage}: {share:.0%}", error=True)

    return update

"""What a benchmark topic is given, what it returns, and how it times things."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rehue_shared.cores import cores

CORES = cores()
SHORT_DISTRACTORS = 853  # with the 147 references, a library of 1,000


@dataclass(frozen=True)
class Table:
    """Measured figures. Floats are shown to three significant digits; `method` says how they were obtained."""

    title: str
    method: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | int | float]]


@dataclass(frozen=True)
class Plot:
    """Lines through (x, y) points, by name. Saved as docs/internals/images/`name`.svg."""

    name: str
    title: str
    x_label: str
    y_label: str
    lines: Mapping[str, Sequence[tuple[float, float]]]
    log_x: bool = False


@dataclass(frozen=True)
class Setup:
    """The folder of real photos, a scratch folder that outlives the run, and whether to take the time for all."""

    data: Path
    work: Path
    full: bool

    def sample(self, folder: str, short: int) -> list[Path]:
        """List a data folder: all of it in a full run, else `short` evenly spread files."""
        paths = sorted((self.data / folder).iterdir())
        if self.full or len(paths) <= short:
            return paths
        return [paths[index * len(paths) // short] for index in range(short)]

    def library(self) -> Path:
        """Return a data folder with the references and the distractors, built once. Copy it before changing it."""
        folder = self.work / ("library" if self.full else "library-short")
        built = folder.with_suffix(".built")
        if not built.exists():
            distractors = self.data / "restore/distractors"
            others = [distractors] if self.full else self.sample("restore/distractors", SHORT_DISTRACTORS)
            # Status 1 is expected: a few distractors are too plain to be references.
            command = [*rehue_command(), "refs", "add", "--data", folder, self.data / "restore/references", *others]
            if subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode > 1:
                raise RuntimeError(f"Could not build {folder}")
            built.touch()
        return folder


def rehue_command() -> list[str | Path]:
    """The CLI of the environment that runs the benchmark."""
    return [sys.executable, "-m", "rehue"]


def race(jobs: Mapping[str, Callable[[], object]], *, rounds: int) -> dict[str, float]:
    """Return each job's median wall time in seconds, after a warm-up.

    The jobs take turns, so that a busy spell of the machine slows them alike and their ratios hold.
    """
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds + 1):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(seconds[1:]) for name, seconds in times.items()}

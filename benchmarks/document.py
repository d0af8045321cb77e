"""Write a topic's tables and plots into its section of the benchmark page, leaving the rest as it is."""

import fcntl
import platform
import re
from collections.abc import Sequence
from pathlib import Path

import matplotlib as mpl
import psutil
from matplotlib.figure import Figure

from benchmarks.harness import CORES, Plot, Table


def write_section(page: Path, topic: str, command: str, results: Sequence[Table | Plot]) -> str:
    """Replace what stands between the topic's two markers, or append it. Return the new text."""
    blocks = [_table(result) if isinstance(result, Table) else _plot(result, page.parent) for result in results]
    start, end = f"<!-- {topic} -->", f"<!-- /{topic} -->"
    section = "\n\n".join([start, f"Measured by `{command}` on {_hardware()}.", *blocks, end])
    with page.open("a+", encoding="utf-8") as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # topics may be run side by side
        file.seek(0)
        text, found = re.subn(f"{start}.*{end}", lambda _: section, file.read(), flags=re.DOTALL)
        file.truncate(0)
        file.write(text if found else f"{text}\n{section}\n")
    return section


def _hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    memory = psutil.virtual_memory().total / 2**30
    return f"{CORES} cores of {model[1] if model else platform.machine()} with {memory:.0f} GB"


def _cell(value: str | int | float) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, int) or abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:#.3g}" if abs(value) >= 0.1 else f"{value:.4f}".rstrip("0").rstrip(".")


def _table(table: Table) -> str:
    rows = [table.columns, ["---"] * len(table.columns), *table.rows]
    lines = ["| " + " | ".join(_cell(value) for value in row) + " |" for row in rows]
    return "\n\n".join([f"### {table.title}", table.method, "\n".join(lines)])


def _plot(plot: Plot, folder: Path) -> str:
    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, points in plot.lines.items():
        axes.plot(*zip(*points, strict=True), marker="o", label=name)
    axes.set(title=plot.title, xlabel=plot.x_label, ylabel=plot.y_label, xscale="log" if plot.log_x else "linear")
    axes.grid(alpha=0.3)
    axes.legend()
    (folder / "images").mkdir(exist_ok=True)
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": plot.name}):  # small, and the same each run
        figure.savefig(folder / "images" / f"{plot.name}.svg", metadata={"Date": None})
    return f"![{plot.title}](images/{plot.name}.svg)"

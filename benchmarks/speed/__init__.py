"""The client's speed: beside floors and peers, on every path at three sizes, and as the work grows."""

from pathlib import Path
from tempfile import TemporaryDirectory

import rehue
from benchmarks.harness import Plot, Setup, Table
from benchmarks.speed.bench import Bench
from benchmarks.speed.growth import cards, tenfold
from benchmarks.speed.paths import every_path, memory
from benchmarks.speed.peers import beside_peers


def run(setup: Setup) -> list[Table | Plot]:
    with TemporaryDirectory(dir=setup.work) as scratch, rehue.Client(data=setup.library()) as client:
        bench = Bench(setup, client, Path(scratch))
        return [measure(bench) for measure in (beside_peers, memory, cards, tenfold, every_path)]

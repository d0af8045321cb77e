"""The process that trains one style. `rehue_server.styles.process` starts it, and describes what the two exchange."""

import os
import sys
import traceback

from rehue_server.styles.learning import train_style
from rehue_shared.wire.batch import Batch

_NICENESS = 5  # queries come first, but a busy server still gets its styles trained


def main() -> None:
    """Read batches, and write progress and the style."""
    if sys.platform != "win32":
        os.nice(_NICENESS)
    source, sink = sys.stdin.buffer, sys.stdout.buffer

    def report(progress: float) -> None:
        sink.write(b"%.3f\n" % progress)
        sink.flush()

    batches = []
    while length := source.read(4):
        batches.append(Batch.from_bytes(source.read(int.from_bytes(length, "little"))))
    good = [photo for batch in batches for photo in batch.good]
    low = [photo for batch in batches for photo in batch.low]
    sink.write(b"\n" + train_style(good, low, progress=report))


if __name__ == "__main__":
    try:
        main()
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        sys.stdout.buffer.write(f"!{type(error).__name__} in {frame.name}\n".encode())
        sys.exit(1)

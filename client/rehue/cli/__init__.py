"""The `rehue` command. Its modules import numerical code inside the commands, so that `--help` is instant."""

import atexit
import gc
import signal
import sys

from rehue.cli.console import say
from rehue_shared.cores import LINEAR_ALGEBRA_THREADS, limit_threads
from rehue_shared.errors import RehueError, UsageError

YOUNG_OBJECTS = 200_000  # between garbage collections; at Python's default, importing sets off hundreds


def main() -> None:
    """Run a command. Exit status: 0 all done, 1 some input failed, 2 wrong usage, 3 only some `no_match`."""
    gc.set_threshold(YOUNG_OBJECTS)
    atexit.register(gc.freeze)  # spares the collection at exit, too
    from rehue.cli.commands import app

    limit_threads(LINEAR_ALGEBRA_THREADS)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # end as after Ctrl-C, with no half file
    try:
        app(prog_name="rehue")
    except RehueError as error:
        say(f"Error: {error}", error=True)
        sys.exit(2 if isinstance(error, UsageError) else 1)

"""The `rehue` command. Its modules import numerical code inside the commands, so that `--help` is instant."""

import atexit
import gc
import os
import sys

from rehue.cli.console import say
from rehue.cli.signals import ending_at_once, handle_signals
from rehue_shared.cores import LINEAR_ALGEBRA_THREADS, limit_threads
from rehue_shared.errors import RehueError, UsageError
from rehue_shared.heap import share_one_heap

YOUNG_OBJECTS = 200_000  # between garbage collections; at Python's default, importing sets off hundreds


def main() -> None:
    """Run a command. Exit status: 0 all done, 1 some input failed, 2 wrong usage, 3 only some `no_match`."""
    gc.set_threshold(YOUNG_OBJECTS)
    atexit.register(gc.freeze)  # spares the collection at exit, too
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # or it reads every installed package's metadata
    limit_threads(LINEAR_ALGEBRA_THREADS)
    share_one_heap()
    try:
        with ending_at_once():  # whatever the interrupt has become on its way here, such as an ImportError
            handle_signals()
            from rehue.cli.commands import app

            app(prog_name="rehue")
    except RehueError as error:
        _fail(str(error), 2 if isinstance(error, UsageError) else 1)
    except OSError as error:  # such as standard output on a full disk
        sys.stdout = None  # or Python would try again to flush it
        _fail(f"{error.filename or 'The output could not be written'}: {error.strerror}.", 1)


def _fail(message: str, status: int) -> None:
    try:
        say(f"Error: {message}", error=True)
    except OSError:
        sys.stderr = None
    sys.exit(status)

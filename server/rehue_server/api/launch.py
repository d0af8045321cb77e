"""Starts the workers on a listening socket, and stops them gracefully."""

import logging
import multiprocessing
import os
import signal
import socket
import ssl
import sys
import tempfile
import threading
from collections.abc import Callable
from functools import partial

import uvicorn
from starlette.types import ASGIApp
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from rehue_server.api.logs import log_config
from rehue_server.api.protocol import BoundedProtocol
from rehue_server.settings import Settings
from rehue_server.tokens import Tokens
from rehue_shared.addresses import BACKLOG, http_url, is_loopback, listen
from rehue_shared.errors import RehueError, UsageError
from rehue_shared.heap import keep_trimming, share_one_heap

SHUTDOWN_SECONDS = 20  # for requests under way; within the 30 that orchestrators usually allow
CONNECTION_SECONDS = 30  # a connection stays with its worker, so ending it now and then evens out the load
HUNG_SECONDS = 30  # of silence before a worker is replaced; less would kill one that starts on a busy machine

log = logging.getLogger(__name__)


def serve(settings: Settings, announce: Callable[[str], None]) -> None:
    """Serve until SIGINT or SIGTERM. `announce` gets the URL as soon as requests can be sent to it."""
    share_one_heap()
    _check_exposure(settings)
    config = _configure(settings)
    with listen(settings.host, settings.port) as listener:
        # uvicorn sends the signal again once it has shut down. That is a clean exit.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        signal.signal(signal.SIGINT, lambda *_: sys.exit(0))
        announce(http_url(settings.host, listener.getsockname()[1], secure=config.is_ssl))
        if not (_run_alone if config.workers == 1 else _supervise)(config, listener):
            raise RehueError("A worker could not start. The log says why.")


def _run_alone(config: uvicorn.Config, listener: socket.socket) -> bool:
    """Be the one worker, and tell whether it started."""
    try:
        uvicorn.Server(config).run([listener])
    except SystemExit as ending:
        return ending.code != STARTUP_FAILURE
    return True


def _supervise(config: uvicorn.Config, listener: socket.socket) -> bool:
    """Keep several workers running, and tell whether all of them started."""
    with tempfile.TemporaryDirectory(prefix="rehue-metrics-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        supervisor = Multiprocess(config, sockets=[listener])
        supervisor.run()
    return all(process.exitcode != STARTUP_FAILURE for process in supervisor.processes)


def _check_exposure(settings: Settings) -> None:
    with settings.open_store() as store:
        if not Tokens(store.documents).required() and not is_loopback(settings.host):
            raise UsageError(
                f"With no token, anyone who can reach {settings.host or 'this machine'} could change the library. "
                "Make one with `rehue-server token add NAME --admin` and start again, or leave out --host."
            )


def _configure(settings: Settings) -> uvicorn.Config:
    if settings.tls_cert or settings.tls_key:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(settings.tls_cert or "", settings.tls_key, "")
        except OSError as error:
            raise UsageError("REHUE_TLS_CERT and REHUE_TLS_KEY must be a PEM certificate and its plain key.") from error
    return uvicorn.Config(
        partial(_start_worker, settings),
        factory=True,
        workers=settings.processes,
        http=BoundedProtocol,
        ws="none",
        lifespan="on",
        backlog=BACKLOG,
        log_config=log_config(settings.log_level),
        access_log=False,
        proxy_headers=False,
        # Together they would add 54 bytes to a reply of about 20.
        server_header=False,
        date_header=False,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        timeout_worker_healthcheck=HUNG_SECONDS,
        limit_connection_max_age=CONNECTION_SECONDS if settings.processes > 1 else None,
        ssl_certfile=settings.tls_cert,
        ssl_keyfile=settings.tls_key,
    )


def _start_worker(settings: Settings) -> ASGIApp:
    from rehue_server.api.app import create_app  # the supervisor has no use for it

    threading.Thread(target=keep_trimming, daemon=True).start()
    if supervisor := multiprocessing.parent_process():
        threading.Thread(target=_stop_after, args=(supervisor,), daemon=True).start()
    return create_app(settings)


def _stop_after(supervisor: multiprocessing.process.BaseProcess) -> None:
    """Keep the workers of a killed supervisor from holding the port forever."""
    supervisor.join()
    log.warning("the supervisor is gone")
    signal.raise_signal(signal.SIGTERM)

"""Prometheus metrics. With several workers they are kept in shared files, so that any worker reports the sum."""

import os

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

LATENCY_BUCKETS = (0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)  # seconds


class Metrics:
    """Labels come from small fixed sets, never from what a caller sent."""

    def __init__(self) -> None:
        self._registry = own = CollectorRegistry()
        self._requests = Counter("rehue_requests", "Requests answered", ["route", "status"], registry=own)
        self._seconds = Histogram(
            "rehue_request_seconds",
            "Time to answer, waiting included",
            ["route"],
            buckets=LATENCY_BUCKETS,
            registry=own,
        )
        self._bytes = Counter("rehue_body_bytes", "Bytes of bodies", ["route", "direction"], registry=own)
        matches = Counter("rehue_matches", "Match requests, by whether a reference was found", ["found"], registry=own)
        self._matches = {True: matches.labels("true"), False: matches.labels("false")}
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
            self._registry = CollectorRegistry()
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]

    def count_request(self, route: str, status: int, seconds: float, bytes_up: int, bytes_down: int) -> None:
        """Record one answered request."""
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)
        self._bytes.labels(route, "up").inc(bytes_up)
        self._bytes.labels(route, "down").inc(bytes_down)

    def count_match(self, *, found: bool) -> None:
        """Record the outcome of one match request."""
        self._matches[found].inc()

    def exposition(self) -> bytes:
        """Return everything in Prometheus' text format."""
        return generate_latest(self._registry)

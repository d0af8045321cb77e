"""The bytes that a job sent and received, beside those of uploading the photo and downloading the result."""

from collections import Counter
from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import Any, NamedTuple


class Link(StrEnum):
    """A kind of network, for estimates of time."""

    G2 = "2g"
    G3 = "3g"
    G4 = "4g"
    WIFI = "wifi"


class Rates(NamedTuple):
    """Kilobits a second each way, and the milliseconds of one round trip."""

    up_kbit: int
    down_kbit: int
    round_trip_ms: int

    def seconds(self, up: int, down: int, requests: int) -> float:
        """Estimate the time on the link for so many bytes and requests, over a connection that is already open."""
        return (8 * up / self.up_kbit + 8 * down / self.down_kbit + requests * self.round_trip_ms) / 1000


# Assumed figures for a fair signal, not measurements.
RATES = {
    Link.G2: Rates(100, 200, 600),
    Link.G3: Rates(750, 1_600, 200),
    Link.G4: Rates(8_000, 20_000, 60),
    Link.WIFI: Rates(20_000, 100_000, 15),
}


@dataclass
class Traffic:
    """Body bytes by part, with HTTP headers apart. Adding two gives the traffic of both jobs."""

    photos: int = 0
    photo_bytes: int = 0
    """The size of the photos' files; 0 for an array."""
    requests: int = 0
    up: Counter[str] = field(default_factory=Counter)
    down: Counter[str] = field(default_factory=Counter)
    headers_up: int = 0
    headers_down: int = 0

    @property
    def bytes_up(self) -> int:
        """All request bodies."""
        return self.up.total()

    @property
    def bytes_down(self) -> int:
        """All response bodies."""
        return self.down.total()

    def __str__(self) -> str:
        return f"{self.bytes_up:,} B up, {self.bytes_down:,} B down"

    def __add__(self, other: "Traffic") -> "Traffic":
        return Traffic(*(getattr(self, part.name) + getattr(other, part.name) for part in fields(self)))

    def report(self, link: Link | str | None = None, *, result_bytes: int | None = None) -> dict[str, Any]:
        """Return the meter as JSON data. A result that was not encoded is taken to be as large as its photo."""
        result_bytes = result_bytes or self.photo_bytes
        report: dict[str, Any] = {
            "requests": self.requests,
            "bytes_up": self.bytes_up,
            "bytes_down": self.bytes_down,
            "parts_up": dict(self.up),
            "parts_down": dict(self.down),
            "headers_up": self.headers_up,
            "headers_down": self.headers_down,
            "photo_bytes": self.photo_bytes,
            "result_bytes": result_bytes,
        }
        if link:
            rates = RATES[Link(link)]
            ours = rates.seconds(self.bytes_up + self.headers_up, self.bytes_down + self.headers_down, self.requests)
            report["link"] = {
                "name": str(link),
                **rates._asdict(),
                "seconds": round(ours, 3),
                "seconds_uploading": round(rates.seconds(self.photo_bytes, result_bytes, self.photos), 3),
            }
        return report


def meter_table(traffic: Traffic, link: Link | None = None, *, result_bytes: int | None = None) -> str:
    """Lay the meter out for a terminal."""
    report = traffic.report(link, result_bytes=result_bytes)

    def row(label: str, up: int, down: int, remark: str = "") -> str:
        return f"{label:<22}{f'{up:,}' if up else '':>14}{f'{down:,}' if down else '':>14}   {remark}".rstrip()

    sent = traffic.bytes_up + traffic.bytes_down + traffic.headers_up + traffic.headers_down
    ratio = (traffic.photo_bytes + report["result_bytes"]) / sent
    rows = [f"{'':22}{'bytes up':>14}{'bytes down':>14}"]
    rows += [row(f"  {part}", traffic.up[part], traffic.down[part]) for part in traffic.up + traffic.down]
    rows.append(row("rehue", traffic.bytes_up, traffic.bytes_down, f"requests: {traffic.requests:,}"))
    rows.append(row("HTTP headers", traffic.headers_up, traffic.headers_down, "" if traffic.headers_up else "embedded"))
    rows.append(row("Uploading instead", traffic.photo_bytes, report["result_bytes"], f"{ratio:,.1f} times as much"))
    if times := report.get("link"):
        rows.append(
            f"On {times['name']} ({times['up_kbit']:,} kbit/s up, {times['down_kbit']:,} down, "
            f"{times['round_trip_ms']} ms a round trip): about {times['seconds']:,.2f} s, "
            f"against {times['seconds_uploading']:,.2f} s for uploading."
        )
    return "\n".join(rows)

"""Listen, tell the user where, and run the app."""

import ipaddress
import secrets
import socket
from contextlib import suppress

import psutil
import segno
import uvicorn

from rehue.client import Client
from rehue.ui.app import create_app
from rehue_shared.addresses import http_url, is_loopback, listen

SECRET_BYTES = 16  # past guessing, and still a QR code that fits a terminal
STOP_SECONDS = 3  # how long Ctrl-C waits for requests under way


def serve_page(client: Client, *, host: str, port: int) -> None:
    """Serve until interrupted. Any address but loopback gets a new secret."""
    with listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        secret = None if is_loopback(address) else secrets.token_urlsafe(SECRET_BYTES)
        app = create_app(client, secret=secret)
        announce(address, port, secret)
        # The access log would repeat the secret.
        config = uvicorn.Config(
            app, log_level="warning", access_log=False, server_header=False, timeout_graceful_shutdown=STOP_SECONDS
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def announce(address: str, port: int, secret: str | None) -> None:
    """Print the links to a page that listens on `address`, and a QR code of the one for a phone."""
    if secret is None:
        print(f"The page is at {http_url(address, port)}/")
    else:
        bound = ipaddress.ip_address(address)
        family = socket.AF_INET6 if bound.version == 6 else socket.AF_INET
        hosts = network_addresses(family) if bound.is_unspecified else [address]
        links = [f"{http_url(host, port)}/?secret={secret}" for host in hosts]
        if bound.is_unspecified:  # from outside a container, the published port is the only way in
            loopback = "::1" if bound.version == 6 else "127.0.0.1"
            print(f"On this machine:  {http_url(loopback, port)}/?secret={secret}")
        for link in links:
            print(f"On the network:   {link}")
        if links:
            segno.make_qr(links[0], error="L").terminal(compact=True, border=2)
        print("Whoever has a link can use the page. It is plain HTTP, so keep to a network that you trust.")
    print("Press Ctrl-C to stop.", flush=True)


def network_addresses(family: socket.AddressFamily) -> list[str]:
    """List this machine's addresses, the likeliest to reach a phone first. Nothing is sent to find them."""
    running = {name for name, state in psutil.net_if_stats().items() if state.isup}
    addresses = [
        ipaddress.ip_address(entry.address)
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in running and entry.family == family
    ]
    usable = [str(address) for address in addresses if not (address.is_loopback or address.is_link_local)]
    # Home networks use 192.168 or 10. Containers' bridges use 172, and VPNs often 100.
    return sorted(usable, key=lambda address: (not address.startswith("192.168."), not address.startswith("10.")))

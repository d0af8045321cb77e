"""Listen, tell the user where, and run the app."""

import io
import ipaddress
import secrets
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import quote

import psutil
import segno
import uvicorn

from rehue.client import Client
from rehue.ui.app import create_app
from rehue_shared.addresses import http_url, is_loopback, listen

SECRET_BYTES = 16  # past guessing, and still a QR code that fits a terminal
STOP_SECONDS = 3  # how long Ctrl-C waits for requests under way


def serve_page(client: Client, *, host: str, port: int, secret: str, origins: Sequence[str]) -> None:
    """Serve until interrupted. Without a lasting `secret`, any address but loopback gets a new one."""
    with listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        new_secret = "" if secret or is_loopback(address) else secrets.token_urlsafe(SECRET_BYTES)
        app = create_app(client, secret=secret or new_secret, origins=origins)
        if secret and not sys.stdout.isatty():  # a log outlives the process, and so does this secret
            announce(address, port, "")
            print("Add ?secret= and the value of REHUE_UI_SECRET to the link.")
        else:
            announce(address, port, secret or new_secret)
        print("Press Ctrl-C to stop.", flush=True)
        # The access log would repeat the secret.
        config = uvicorn.Config(
            app, log_level="warning", access_log=False, server_header=False, timeout_graceful_shutdown=STOP_SECONDS
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def announce(address: str, port: int, secret: str) -> None:
    """Print the links to a page that listens on `address`, and a QR code of the one for a phone."""

    def link(host: str) -> str:
        return f"{http_url(host, port)}/{f'?secret={quote(secret)}' if secret else ''}"

    if is_loopback(address):
        print(f"The page is at {link(address)}")
        return
    bound, hosts = ipaddress.ip_address(address), [address]
    if bound.is_unspecified:  # from outside a container, the published port is the only way in
        print(f"On this machine:  {link('::1' if bound.version == 6 else '127.0.0.1')}")
        hosts = network_addresses(socket.AF_INET6 if bound.version == 6 else socket.AF_INET)
    for host in hosts:
        print(f"On the network:   {link(host)}")
    if hosts and secret:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # redirected on Windows, it has a code page without these blocks
        segno.make_qr(link(hosts[0]), error="L").terminal(compact=True, border=2)
    print("Whoever has the secret can use the page. It is plain HTTP, so keep to a network that you trust.")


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

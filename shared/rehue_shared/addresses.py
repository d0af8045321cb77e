"""Network addresses, as the server, the page and the client judge them."""

import errno
import ipaddress
import socket

from rehue_shared.errors import UsageError

BACKLOG = 1024  # connections that wait while a server starts or is busy


def is_loopback(host: str) -> bool:
    """Tell whether a name or an IP address means this machine alone. DNS is not asked, as others control it."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def listen(host: str, port: int) -> socket.socket:
    """Open a listening socket. Port 0 takes a free one."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=BACKLOG)
    except (OSError, OverflowError, TypeError) as error:  # the last two: no port number, no host name
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            raise UsageError(f"Port {port} is in use. Stop what listens there, or pick another with --port.") from error
        raise UsageError(f"Cannot listen on {host}, port {port}: {error}. Check --host and --port.") from error
    # Connections inherit this. Without it a body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def http_url(host: str, port: int, *, secure: bool = False) -> str:
    """Return the address to give to a client."""
    return f"{'https' if secure else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"

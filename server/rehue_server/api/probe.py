"""`python -m rehue_server.api.probe` exits 0 if the server that the environment describes is healthy.

It is the container's health check, and so uses nothing that is slow to import.
"""

import os
import ssl
from contextlib import closing
from http.client import HTTPConnection, HTTPSConnection


def is_healthy(port: int, *, secure: bool) -> bool:
    """Ask the server on this machine's port."""
    if secure:
        unverified = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # the certificate is for the public name, not loopback
        unverified.check_hostname, unverified.verify_mode = False, ssl.CERT_NONE
        connection: HTTPConnection = HTTPSConnection("127.0.0.1", port, context=unverified)
    else:
        connection = HTTPConnection("127.0.0.1", port)
    with closing(connection):
        try:
            connection.request("GET", "/healthz")
            return connection.getresponse().status == 200
        except OSError:
            return False


if __name__ == "__main__":
    raise SystemExit(not is_healthy(int(os.environ["REHUE_PORT"]), secure=bool(os.environ.get("REHUE_TLS_CERT"))))

"""Users' styles: their ledger, their files, the jobs that train them, and the enhance requests that use them."""

from rehue_server.styles.service import Styles

__all__ = ["Styles"]

"""Users' styles: their ledger, their files, and the jobs that train them."""

from rehue_server.styles.service import Styles

__all__ = ["Styles"]

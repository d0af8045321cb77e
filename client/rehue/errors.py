"""The errors of the public API. `rehue_shared.errors` defines them, since the server raises the same ones."""

from rehue_shared.errors import *  # noqa: F403

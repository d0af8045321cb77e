"""`python -m rehue_server` is `rehue-server`."""

from rehue_server.cli import main

main()

"""`python -m rehue` is the `rehue` command."""

from rehue.cli import main

if __name__ == "__main__":
    main()

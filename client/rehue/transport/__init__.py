"""The ways to a server, embedded or remote, and the meter of the bytes that pass."""

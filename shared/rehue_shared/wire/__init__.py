"""The messages between camera and server. docs/wire.md describes their bytes."""

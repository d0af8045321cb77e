"""The server's side of `restore`: from a photo's features to its reference. See docs/internals/matching.md."""

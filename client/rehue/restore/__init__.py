"""The client's side of `restore`: search the library, verify against the pixels, and fit the correction."""

"""The client's side of `restore`: search the library, verify against the pixels, and fit the correction."""

PREVIEW_SIDE = 640  # of the copy in which objects are sought and fitted

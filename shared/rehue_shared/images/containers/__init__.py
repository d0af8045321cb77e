"""One module for each format: `read` parses the header, and `write` encodes.

Each calls its own decoder by name, so none of the other loaders of libvips or Pillow ever sees a user's bytes.
"""

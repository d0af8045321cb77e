"""From a matched photo to its correction."""

"""From a matched photo to its correction: align, sample, fit, and paint the fit at any size."""

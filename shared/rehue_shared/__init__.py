"""What the camera and the server must agree on.

Two conventions hold in all three packages:

- **Color.** An image is an array of shape (height, width, 3) in R, G, B order, upright and sRGB-encoded: uint8 in
  0..255 or float32 in 0..1. While a wide-gamut photo is rendered, floats may lie outside 0..1.
- **Position.** A point is (x, y) in fractions of the upright image's width and height, from (0, 0) at the outer
  corner of the top left pixel to (1, 1) at that of the bottom right one. Homographies map such points.
"""

__version__ = "0.2.0"

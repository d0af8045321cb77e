"""What the camera tells the server about a photo: the core for `auto`, and the statistics of the paper's method."""

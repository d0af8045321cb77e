"""What the server answers to an enhance request: a few controls, which the camera applies."""

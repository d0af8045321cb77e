"""Color management: what a file's numbers mean, and the way from them to sRGB and back."""

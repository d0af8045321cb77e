"""The camera: fix a photo's colors without uploading it."""

"""Moved to `rehue.inputs.discovery`."""

from rehue.inputs.discovery import find_images

__all__ = ["find_images"]

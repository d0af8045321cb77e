"""The swatch: an object in about 2,000 cells and 800 bytes. docs/internals/wire-swatch.md gives the format."""

from rehue_shared.swatch.bars import Box, box_matrix
from rehue_shared.swatch.codec import Swatch, decode_swatch, encode_swatch, swatch_box

__all__ = ["Box", "Swatch", "box_matrix", "decode_swatch", "encode_swatch", "swatch_box"]

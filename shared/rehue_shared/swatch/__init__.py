"""The swatch: a reference's object in about 2,000 cells and 800 bytes. docs/wire-swatch.md gives the format."""

from rehue_shared.swatch.bars import WHOLE, Box, box_matrix, object_box
from rehue_shared.swatch.codec import Swatch, decode_swatch, encode_swatch, swatch_box

__all__ = ["WHOLE", "Box", "Swatch", "box_matrix", "decode_swatch", "encode_swatch", "object_box", "swatch_box"]

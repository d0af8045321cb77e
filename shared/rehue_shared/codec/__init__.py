"""How features become few bytes: descriptors by KLT, quantizer and Huffman codes; positions as a sorted set."""

from rehue_shared.codec.descriptors import Codec, default_codec

__all__ = ["Codec", "default_codec"]

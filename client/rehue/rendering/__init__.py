"""The one renderer. `painting` applies a correction, `frame` rectifies, `outputs` makes arrays and files of the two,
and `lut` exports a correction for other programs.
"""

from rehue.rendering.frame import Frame
from rehue.rendering.lut import cube
from rehue.rendering.outputs import Encoded, render_array, render_file, render_pixels

__all__ = ["Encoded", "Frame", "cube", "render_array", "render_file", "render_pixels"]

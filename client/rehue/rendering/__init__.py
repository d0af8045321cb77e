"""The one renderer. `painting` applies a correction, `tabulated` does the same faster for 8 bits, `frame` rectifies,
`auxiliaries` makes a gain map follow, `outputs` makes arrays and files of them, and `lut` exports a correction.
"""

from rehue.rendering.frame import Frame
from rehue.rendering.lut import cube
from rehue.rendering.outputs import Encoded, copy_file, render_array, render_file, render_pixels

__all__ = ["Encoded", "Frame", "copy_file", "cube", "render_array", "render_file", "render_pixels"]

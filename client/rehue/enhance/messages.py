"""What an enhanced result says to a person."""

from collections.abc import Mapping

from rehue.corrections.base import SettingsCorrection
from rehue_shared.adjustment.controls import CONTROLS
from rehue_shared.adjustment.paper import PaperAdjustment

_NOTICEABLE = 0.25  # of a stride
_WORDS = {
    "exposure": ("darker", "brighter"),
    "contrast": ("softer contrast", "more contrast"),
    "highlights": ("darker highlights", "brighter highlights"),
    "midtones": ("darker midtones", "brighter midtones"),
    "shadows": ("deeper shadows", "open shadows"),
    "white_point": ("dimmed whites", "brighter whites"),
    "black_point": ("matte blacks", "deeper blacks"),
    "temperature": ("cooler", "warmer"),
    "tint": ("greener", "more magenta"),
    "saturation": ("muted color", "stronger color"),
}


def enhance_message(correction: SettingsCorrection) -> str:
    """List the controls that moved."""
    moved = {name: value for name, value in correction.moved.items() if name != "pivot"}
    if not moved:
        return "Left as it is: nothing needed mending."
    amount = "×{:.2f}" if isinstance(correction, PaperAdjustment) else "{:+.3g}"
    listed = (f"{name.replace('_', ' ')} {amount.format(value)}" for name, value in moved.items())
    return f"Adjusted {', '.join(listed)}."


def look_message(look: Mapping[str, float]) -> str:
    """Tell in words what a style does, its clearest change first."""
    if not look:
        return "No look found: these photos differ from good photos in general only as their subjects would."
    strides = {name: look.get(name, 0) / control.stride for name, control in CONTROLS.items()}
    strides["temperature"] += (strides["white_red"] - strides["white_blue"]) / 2
    strides["tint"] += (strides["white_red"] + strides["white_blue"]) / 2
    clear = [name for name in _WORDS if abs(strides[name]) >= _NOTICEABLE]
    words = [_WORDS[name][strides[name] > 0] for name in sorted(clear, key=lambda name: -abs(strides[name]))]
    return f"The look: {', '.join(words) or 'very slight'}."

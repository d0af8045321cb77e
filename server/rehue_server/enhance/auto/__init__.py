"""The default method of `enhance`. docs/internals/enhancing.md describes it."""

from rehue_server.enhance.auto.choice import choose_adjustments
from rehue_server.enhance.auto.taste import Taste, learn_taste

__all__ = ["Taste", "choose_adjustments", "learn_taste"]

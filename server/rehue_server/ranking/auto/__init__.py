"""The default method of `enhance`. docs/enhance.md describes it."""

from rehue_server.ranking.auto.choice import choose_adjustments
from rehue_server.ranking.auto.taste import Taste, learn_taste

__all__ = ["Taste", "choose_adjustments", "learn_taste"]

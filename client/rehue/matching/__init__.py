"""The camera's side of matching: choose features, ask, check the pixels, and ask again while unsure."""

from rehue.matching.match import Match
from rehue.matching.search import PREVIEW_SIDE, Search, find_objects

__all__ = ["PREVIEW_SIDE", "Match", "Search", "find_objects"]

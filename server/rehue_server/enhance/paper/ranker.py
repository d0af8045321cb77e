"""What the paper's methods have learned from a set of good photos."""

from dataclasses import dataclass, fields
from functools import cached_property

from rehue_server.enhance.paper.formulation import score
from rehue_server.enhance.paper.neighbors import to_vectors
from rehue_shared.arrays import Bytes, Floats
from rehue_shared.choices import Method


@dataclass(frozen=True, eq=False)
class Ranker:
    """Weights, and a few statistics of each of n good photos. Neither their pixels nor their samples are kept."""

    descriptors: Bytes
    """(n, 680), to retrieve them by."""
    levels: Floats
    """(n, 3) brightness, contrast and saturation, to sample around."""
    weights_3176: Floats
    weights_2744: Floats
    scores_3176: Floats
    """(n,) what those weights make of each photo."""
    scores_2744: Floats

    @cached_property
    def vectors(self) -> Floats:
        return to_vectors(self.descriptors)

    def score(self, features: Floats, method: Method) -> Floats:
        """Score any (m, 3176) features."""
        return score(features, self.weights_3176 if method is Method.PAPER_3176 else self.weights_2744, method)

    def own_scores(self, method: Method) -> Floats:
        """Return the scores of the good photos."""
        return self.scores_3176 if method is Method.PAPER_3176 else self.scores_2744

    def to_arrays(self) -> dict[str, Floats]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

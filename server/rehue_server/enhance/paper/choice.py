"""Enhance one photo from its signature (the paper's section 3.3)."""

from dataclasses import dataclass

import numpy as np

from rehue_server.enhance.paper.features import predict_features
from rehue_server.enhance.paper.neighbors import nearest, to_vectors
from rehue_server.enhance.paper.ranker import Ranker
from rehue_server.enhance.paper.sampling import sample_changes
from rehue_server.enhance.paper.steering import levels, steer
from rehue_shared.adjustment.paper import PIVOTS, UNIT, PaperAdjustment
from rehue_shared.adjustment.variants import distinct
from rehue_shared.arrays import Bytes, Floats
from rehue_shared.choices import Method
from rehue_shared.color import to_bytes, to_floats
from rehue_shared.signature.paper import PaperSignature


@dataclass(frozen=True, eq=False)
class Candidates:
    """The n versions of a photo that are ranked. The first is the photo as it is."""

    controls: Floats
    """(n, 3) brightness, contrast and saturation."""
    pivot: float
    painted: Bytes
    """(n, 9, 100, 3): the signature's samples in each version."""

    def adjustment(self, index: int) -> PaperAdjustment:
        brightness, contrast, saturation = self.controls[index].tolist()
        return PaperAdjustment(brightness=brightness, contrast=contrast, saturation=saturation, pivot=self.pivot)


def propose(signature: PaperSignature, model: Ranker, method: Method) -> Candidates:
    """Steer the photo toward the good photos that are most like it."""
    colors = to_floats(signature.samples)
    pivot = round(float(colors.mean().clip(*PIVOTS)) * UNIT) / UNIT
    neighbors = nearest(to_vectors(signature.descriptors[None]), model.vectors)[0]
    changes = sample_changes(levels(colors[None])[0], model.levels[neighbors], model.own_scores(method)[neighbors])
    controls, painted = steer(signature.samples, np.vstack([np.zeros(3), changes]), pivot)
    return Candidates(controls, pivot, to_bytes(painted))


def choose_adjustments(
    signature: PaperSignature, model: Ranker, method: Method, variants: int
) -> list[PaperAdjustment]:
    """Return the adjustment that scores highest, then up to `variants` − 1 runners-up that differ visibly."""
    candidates = propose(signature, model, method)
    scores = model.score(predict_features(signature, candidates.painted), method)
    ranking = np.argsort(-scores, kind="stable")  # of equals, the untouched photo comes first
    kept = distinct(to_floats(candidates.painted[ranking]).reshape(len(ranking), -1, 3), variants)
    return [candidates.adjustment(ranking[index]) for index in kept]

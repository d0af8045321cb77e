"""The conversation with the server about one photo."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rehue.matching.match import Match, examine
from rehue_shared.choices import Model
from rehue_shared.codec import Codec
from rehue_shared.features import extract_features
from rehue_shared.images import Preview
from rehue_shared.wire.match import MatchReply, MatchRequest

PREVIEW_SIDE = 640


@dataclass(frozen=True)
class Search:
    """What a photo was found to show."""

    matches: list[Match]
    """The main object, which covers most of the photo, comes first."""
    reason: str
    """Why there is no match, or empty."""


def find_objects(preview: Preview, *, ask: Callable[[bytes], bytes], codec: Codec, model: Model) -> Search:
    """Find the known objects in a photo. `ask` sends a request to the server and returns its reply."""
    found = extract_features(preview, codec.kind, pixels=48_000)
    found = found.best_first(found.responses * np.exp(-10 * ((found.points - 0.5) ** 2).sum(axis=1)))
    colors = model in (Model.LINEAR, Model.PIECEWISE)
    aspect = preview.pixels.shape[1] / preview.pixels.shape[0]
    for count in (450,) if colors else (48, 160, 450):
        sent = found[:count]
        coefficients = codec.transform(sent.descriptors)
        request = MatchRequest(aspect, sent.points, sent.sizes, sent.angles, coefficients, colors, count == 450)
        for offer in MatchReply.from_bytes(ask(request.to_bytes(codec))).offers:
            match = examine(offer, preview)
            if match.agreement is None or match.agreement >= 0.42:
                return Search([match], "")
    return Search([], "No reference in the library matches this photo.")

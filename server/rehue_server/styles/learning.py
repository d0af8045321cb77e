"""Train a style that serves every method."""

from collections.abc import Callable, Sequence

from rehue_server.enhance.auto import learn_taste
from rehue_server.enhance.paper.ranking_svm import train_ranker
from rehue_server.enhance.style import pack_style
from rehue_shared.wire.batch import Example

_SEED = 0  # the same photos always give the same style
_PAPER_SHARE = 0.95  # of the time, roughly


def train_style(good: Sequence[Example], low: Sequence[Example], *, progress: Callable[[float], None]) -> bytes:
    """Return the style's file."""
    model = train_ranker(
        [photo.paper for photo in good],
        [photo.paper for photo in low],
        seed=_SEED,
        progress=lambda share: progress(share * _PAPER_SHARE),
    )
    taste = learn_taste([photo.core for photo in good], [photo.core for photo in low])
    return pack_style(paper=model.to_arrays(), auto=taste.to_arrays())

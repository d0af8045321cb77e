"""Measure a photo's signature, and ask for its adjustments."""

from collections.abc import Callable

from rehue_shared.choices import Method
from rehue_shared.images import Preview
from rehue_shared.signature.core import CORE_SIDE, measure_core
from rehue_shared.signature.paper import measure_paper
from rehue_shared.wire.enhance import AnyAdjustment, EnhanceReply, EnhanceRequest

PREVIEW_SIDE = CORE_SIDE


def find_adjustments(
    preview: Preview, *, ask: Callable[[bytes], bytes], method: Method, style: str | None, variants: int
) -> list[AnyAdjustment]:
    """Return the best adjustment for a preview of `PREVIEW_SIDE`, then up to `variants` − 1 that differ visibly.

    `ask` takes a request's bytes to the server, and returns its reply's.
    """
    signature = measure_core(preview) if method == Method.AUTO else measure_paper(preview)
    request = EnhanceRequest(method, style, variants, signature)
    return list(EnhanceReply.from_bytes(ask(request.to_bytes())).adjustments)

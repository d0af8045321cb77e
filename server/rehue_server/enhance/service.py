"""Answering an enhance request. A method is imported when it is first asked for."""

from collections.abc import Callable

from rehue_server.enhance.style import Style, default_style
from rehue_shared.signature.core import Core
from rehue_shared.wire.enhance import EnhanceReply, EnhanceRequest


def answer_enhance(body: bytes, find_style: Callable[[str], Style]) -> bytes:
    """Answer the bytes of a request with those of a reply."""
    request = EnhanceRequest.from_bytes(body)
    style = find_style(request.style) if request.style else None
    if isinstance(request.signature, Core):
        from rehue_server.enhance import auto

        found = auto.choose_adjustments(request.signature, style.taste if style else None, request.variants)
        return EnhanceReply(request.method, tuple(found)).to_bytes()
    from rehue_server.enhance.paper.choice import choose_adjustments

    model = (style or default_style()).model
    chosen = choose_adjustments(request.signature, model, request.method, request.variants)
    return EnhanceReply(request.method, tuple(chosen)).to_bytes()

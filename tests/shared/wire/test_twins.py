from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings

from rehue_shared.errors import MessageError, UsageError
from rehue_shared.wire.match import reply_document, reply_parts, request_parts
from rehue_shared.wire.twins import TwinsReply, TwinsRequest
from support.mutations import mutations
from support.templates import volume

REQUEST = TwinsRequest("é/1.jpg", "é", ("00000001", "00000002"), 1, {"00000003": 1.0, "00000004": -1.0})
PATCHES = [volume(number)[330:366, 130:190] for number in (3, 8)]
REPLY = TwinsReply.of((0.25, 0.5, 0.75, 1.0), {"00000001": "é/3.jpg", "00000002": "é/8.jpg"}, PATCHES, 300)


def test_both_messages_come_back():
    assert TwinsRequest.from_bytes(REQUEST.to_bytes()) == REQUEST
    assert TwinsReply.from_bytes(REPLY.to_bytes()) == REPLY
    assert np.abs(np.array(REPLY.patches(), int) - PATCHES).mean() < 6


def test_the_meter_counts_them_and_json_is_refused():
    assert request_parts(REQUEST.to_bytes()) == {"framing": len(REQUEST.to_bytes())}
    assert sum(reply_parts(REPLY.to_bytes()).values()) == len(REPLY.to_bytes())
    with pytest.raises(UsageError, match="no JSON form"):
        reply_document(REPLY.to_bytes())


def test_a_damaged_atlas_is_refused():
    with pytest.raises(MessageError):
        replace(REPLY, atlas=REPLY.atlas[:20]).patches()


@settings(max_examples=100)
@given(mutations(REQUEST.to_bytes()), mutations(replace(REPLY, atlas=b"").to_bytes()))
def test_damaged_messages_are_refused_or_sound(asked, reply):
    with suppress(MessageError):
        assert all(abs(value) < 1.01 for value in TwinsRequest.from_bytes(asked).likenesses.values())
    with suppress(MessageError):
        left, top, right, bottom = TwinsReply.from_bytes(reply).window
        assert 0 <= left < right <= 1
        assert 0 <= top < bottom <= 1

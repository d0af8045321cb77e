import re
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rehue_server.service import LocalService
from rehue_server.store import memory_store
from rehue_shared.codec import default_codec
from rehue_shared.errors import CodecMismatchError, MessageError
from rehue_shared.limits import MAX_FEATURES
from rehue_shared.wire.match import (
    MatchReply,
    MatchRequest,
    Offer,
    Outcome,
    is_match,
    reply_document,
    reply_parts,
    request_parts,
)
from support.bodies import match_body, stock
from support.mutations import mutations

CODEC = default_codec()
PAGE = Path(__file__).parents[3] / "docs/internals/wire-match.md"

# The messages that the page gives as test vectors.
REQUEST = MatchRequest(
    aspect=4 / 3,
    points=np.array([[0.25, 0.75], [0.5, 0.125]]),
    sizes=np.array([0.01, 0.05]),
    angles=np.array([0.25, 0.0]),
    coefficients=CODEC.transform(np.float32([np.full(128, 128**-0.5), np.arange(128) % 8 == 0]) * [[1], [0.25]]),
    thorough=True,
    rejected=("0badcafe",),
    within="é",
)
OFFER = Offer(
    name="é.jpg",
    sha256=bytes(range(32)).hex(),
    aspect=0.75,
    box=(0.0, 0.2, 1.0, 0.8),
    corners=np.array([[0.25, 0.125], [0.75, 0.125], [0.75, 1.25], [-0.25, 1.0]]),
    inliers=31,
    coverage=0.8,
    points=REQUEST.points,
    colors=np.uint8([[10, 20, 30], [200, 100, 0]]),
    swatch=b"",
    has_fields=True,
    twin_likeness=0.8,
    reference_points=np.array([[0.5, 0.75], [0.25, 0.0]]),
)
REPLY = MatchReply(Outcome.FOUND, 31, 0.8, (OFFER,))
NO_MATCH = MatchReply(Outcome.PARTIAL, 12, 0.2)


def test_the_documented_vectors_are_what_is_sent():
    vectors = [bytes.fromhex(re.sub("#.*", "", text)) for text in re.findall("```hex(.*?)```", PAGE.read_text(), re.S)]
    assert vectors == [REQUEST.to_bytes(CODEC), REPLY.to_bytes(), NO_MATCH.to_bytes()]
    for levels in MatchRequest.from_bytes(vectors[0], CODEC).coefficients:
        assert " ".join(f"{level:.0f}" for level in levels) in PAGE.read_text()


def test_a_request_comes_back_rounded_and_sorted_by_position():
    found = MatchRequest.from_bytes(REQUEST.to_bytes(CODEC), CODEC)
    assert found.points == pytest.approx(REQUEST.points[::-1], abs=1 / 512)
    assert found.sizes == pytest.approx(REQUEST.sizes[::-1], rel=0.15)
    assert found.angles.tolist() == [0, 0.25]
    assert found.aspect == pytest.approx(4 / 3, rel=0.01)
    assert (found.colors, found.thorough, found.rejected) == (False, True, ("0badcafe",))


def test_colors_stay_with_their_points():
    [offer] = MatchReply.from_bytes(REPLY.to_bytes()).offers
    assert offer.points == pytest.approx(OFFER.points[::-1], abs=1 / 512)
    assert offer.colors.tolist() == OFFER.colors[::-1].tolist()
    assert offer.corners.tolist() == OFFER.corners.tolist()
    assert (offer.name, offer.sha256, offer.box, offer.coverage) == (OFFER.name, OFFER.sha256, OFFER.box, 0.8)


def test_the_optional_parts_come_back():
    options = {"dense": True, "scene": True, "relatives": True, "held": ("00ff00ff",), "named": "é/a.jpg"}
    found = MatchRequest.from_bytes(replace(REQUEST, **options).to_bytes(CODEC), CODEC)
    assert {name: getattr(found, name) for name in options} == options
    distinctive = np.random.default_rng(0).random((12, 12)) < 0.5
    [offer] = MatchReply.from_bytes(replace(REPLY, offers=(replace(OFFER, distinctive=distinctive),)).to_bytes()).offers
    assert (offer.has_fields, offer.twin_likeness, offer.distinctive.tolist()) == (True, 0.8, distinctive.tolist())
    assert offer.reference_points == pytest.approx(OFFER.reference_points[::-1], abs=1 / 256)


def test_a_request_of_version_1_gets_a_reply_of_version_1():
    request = MatchRequest.from_bytes(match_body(), CODEC)
    with closing(LocalService(memory_store())) as service:
        stock(service)
        old, new = (service.match(replace(request, version=version).to_bytes(CODEC)) for version in (1, 2))
    assert old == b"RA\1" + new[3:-1]
    assert is_match(old)


def test_the_parts_add_up():
    body = REQUEST.to_bytes(CODEC)
    assert request_parts(body) == {"descriptors": len(body) - 28, "positions": 7, "framing": 21}
    assert reply_parts(REPLY.to_bytes()) == {"samples": 6, "positions": 9, "framing": 82}
    assert reply_parts(NO_MATCH.to_bytes()) == {"framing": 8}


def test_a_reply_as_json():
    document = reply_document(
        replace(REPLY, offers=(replace(OFFER, colors=None, reference_points=None, swatch=b"\1\2"),)).to_bytes()
    )
    assert (document.outcome, document.offers[0].swatch, document.offers[0].colors) == ("found", "0102", None)
    assert document.offers[0].corners[2] == (0.75, 1.25)
    assert is_match(REPLY.to_bytes())
    assert not is_match(NO_MATCH.to_bytes())


@pytest.mark.parametrize(
    ("body", "read"),
    [
        (REQUEST.to_bytes(CODEC), lambda body: MatchRequest.from_bytes(body, CODEC)),
        (REPLY.to_bytes(), MatchReply.from_bytes),
    ],
    ids=["request", "reply"],
)
def test_cut_lengthened_foreign_and_newer_messages_are_refused(body, read):
    for wrong in [*(body[:size] for size in range(len(body))), body + b"\0", b"\xff\xd8\xff" + body]:
        with pytest.raises(MessageError):
            read(wrong)
    with pytest.raises(MessageError, match=r"version 3.*Upgrade"):
        read(body[:2] + b"\3" + body[3:])


def test_too_many_features_are_refused_from_the_header():
    body = REQUEST.to_bytes(CODEC)
    with pytest.raises(MessageError, match=f"the limit is {MAX_FEATURES}"):
        MatchRequest.from_bytes(body[:10] + (MAX_FEATURES + 1).to_bytes(2, "little") + body[12:], CODEC)


def test_another_codec_is_named():
    with pytest.raises(CodecMismatchError, match=CODEC.fingerprint):
        MatchRequest.from_bytes(REQUEST.to_bytes(replace(CODEC, mean=CODEC.mean / 2)), CODEC)


@settings(max_examples=150)
@given(mutations(REQUEST.to_bytes(CODEC)) | st.binary().map(REQUEST.to_bytes(CODEC)[:13].__add__))
def test_a_damaged_request_is_refused_or_sound(body):
    with suppress(MessageError, CodecMismatchError):
        request = MatchRequest.from_bytes(body, CODEC)
        assert ((request.points > 0) & (request.points < 1)).all()
        assert request.coefficients.shape == (len(request.points), 32)


@settings(max_examples=150)
@given(mutations(REPLY.to_bytes()))
def test_a_damaged_reply_is_refused_or_sound(body):
    with suppress(MessageError):
        for offer in MatchReply.from_bytes(body).offers:
            assert offer.aspect > 0
            assert offer.colors is None or offer.colors.shape == (len(offer.points), 3)

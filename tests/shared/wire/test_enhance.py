"""The enhance request and reply, and the batch: their budgets, their refusals, and their page in docs/."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rehue.corrections.enhancing import correction_for
from rehue.rendering import render_pixels
from rehue_shared.adjustment.auto import Adjustment
from rehue_shared.adjustment.paper import PaperAdjustment
from rehue_shared.choices import Method
from rehue_shared.errors import MessageError
from rehue_shared.images import Preview
from rehue_shared.limits import MAX_NAME_BYTES, MAX_VARIANTS
from rehue_shared.signature.paper import measure_paper
from rehue_shared.wire.batch import Batch, Example
from rehue_shared.wire.enhance import EnhanceReply, EnhanceRequest, reply_document, reply_parts, request_parts
from support.signatures import crop, example, grayed

PAGE = (Path(__file__).parents[3] / "docs/internals/wire-enhance.md").read_text(encoding="utf-8")


def request(method, style="Café", variants=3):
    return EnhanceRequest(method, style, variants, example(0).core if method is Method.AUTO else example(0).paper)


def reply(method, count=2):
    return EnhanceReply(method, (Adjustment() if method is Method.AUTO else PaperAdjustment(contrast=1.1),) * count)


MESSAGES = {
    "auto request": lambda: request(Method.AUTO),
    "paper request": lambda: request(Method.PAPER_2744),
    "auto reply": lambda: reply(Method.AUTO),
    "paper reply": lambda: reply(Method.PAPER_3176),
    "batch": lambda: Batch([example(0)], [example(1)]),
}


@pytest.fixture(params=MESSAGES, scope="module")
def message(request):
    return MESSAGES[request.param]()


def test_a_message_reads_back(message):
    assert message.from_bytes(message.to_bytes()).to_bytes() == message.to_bytes()


def test_a_cut_or_padded_message_is_refused(message):
    body = message.to_bytes()
    for wrong in [body + b"\0", body[:-1], body[:-8], body[:-12], *(body[:size] for size in range(12))]:
        with pytest.raises(MessageError):
            message.from_bytes(wrong)


def test_a_foreign_or_older_message_is_refused(message):
    body = message.to_bytes()
    with pytest.raises(MessageError, match="not a rehue"):
        message.from_bytes(b"\xff\xd8" + body[2:])
    with pytest.raises(MessageError, match=r"version 1.*Upgrade"):
        message.from_bytes(body[:2] + b"\1" + body[3:])


@given(changes=st.dictionaries(st.integers(2, 19), st.integers(0, 255), min_size=1, max_size=4))
def test_a_damaged_message_is_read_or_refused(message, changes):
    body = bytes(changes.get(place, byte) for place, byte in enumerate(message.to_bytes()))
    with suppress(MessageError):
        assert len(message.from_bytes(body).to_bytes()) == len(body)


@pytest.mark.parametrize("method", Method)
def test_the_largest_messages_stay_within_their_budgets_and_their_parts_add_up(method):
    up = request(method, "x" * MAX_NAME_BYTES, MAX_VARIANTS).to_bytes()
    down = reply(method, MAX_VARIANTS).to_bytes()
    assert sum(request_parts(up).values()) == len(up) <= (2000 if method is Method.AUTO else 4000)
    assert sum(reply_parts(down).values()) == len(down) <= 140


def test_a_plain_request_and_its_reply_stay_within_theirs():
    assert len(request(Method.AUTO, None, 1).to_bytes()) <= 1000
    assert len(reply(Method.AUTO, 5).to_bytes()) <= 100


def test_a_reply_as_json_names_its_controls():
    assert reply_document(reply(Method.PAPER_2744, 1).to_bytes()).model_dump(mode="json") == {
        "method": "paper-2744",
        "adjustments": [{"kind": "paper", "brightness": 1, "contrast": 1.1, "saturation": 1, "pivot": 0.5}],
    }


def test_a_batch_loses_its_gray_good_photos():
    gray = Example.measure(Preview(grayed(crop(0))))
    read = Batch.from_bytes(Batch([gray, example(1)], [gray]).to_bytes())
    assert (len(read.good), len(read.low)) == (1, 1)


def test_the_documented_headers():
    assert f"`{request(Method.PAPER_2744).to_bytes()[:11].hex(' ')}`" in PAGE
    assert f"`{reply(Method.PAPER_3176, 1).to_bytes().hex(' ')}`" in PAGE
    assert f"`{Batch([example(0)] * 2, [example(1)]).to_bytes()[:7].hex(' ')}`" in PAGE


def test_the_documented_signature():
    y, x = np.indices((192, 192))
    pixels = np.dstack([x + y // 3, 40 + x * y % 97, 200 - y + x // 16 % 2 * 50]).astype(np.uint8)
    body = measure_paper(Preview(pixels)).to_bytes()
    rows = re.findall(r"^\| [\w ]+ \| (\d+) \| `([0-9a-f ]+)` \|$", PAGE, re.MULTILINE)
    assert len(rows) == 8
    for offset, text in rows:
        expected = list(bytes.fromhex(text))
        assert list(body[int(offset) :][: len(expected)]) == pytest.approx(expected, abs=1)


def test_the_documented_adjustments():
    rows = re.findall(r"^\| `([0-9a-f ]{23})` \|.*\| ([\d ]+) \| ([\d ]+) \|$", PAGE, re.MULTILINE)
    assert len(rows) == 4
    for text, before, after in rows:
        result = render_pixels(
            np.array([[before.split()]], np.uint8), correction_for(PaperAdjustment.from_bytes(bytes.fromhex(text)))
        )
        assert result.ravel().tolist() == [int(value) for value in after.split()]

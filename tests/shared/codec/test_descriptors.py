from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings

from rehue_shared.choices import FeatureKind
from rehue_shared.codec import Codec, default_codec
from rehue_shared.errors import MessageError
from rehue_shared.features import extract_features
from rehue_shared.images import Preview
from support.mutations import mutations
from support.pictures import picture

CODEC = default_codec()
DATA = CODEC.to_bytes()


@pytest.fixture(scope="module")
def descriptors():
    return extract_features(Preview(picture("motorcycle")), FeatureKind.SIFT, pixels=60_000).descriptors


def test_the_transform_decorrelates_and_orders_by_variance(descriptors):
    covariance = np.cov(Codec.fit(descriptors, FeatureKind.SIFT).transform(descriptors), rowvar=False)
    variances = np.diag(covariance)
    assert covariance == pytest.approx(np.diag(np.sort(variances)[::-1]), abs=1e-4)


def test_real_descriptors_take_about_eight_bytes_and_move_by_half_a_step(descriptors):
    coefficients = CODEC.transform(descriptors)
    data = CODEC.encode(coefficients)
    assert len(data) < 8.5 * len(descriptors)
    assert (np.abs(CODEC.decode(data, len(descriptors)) - coefficients) <= 0.5).mean() > 0.998  # the rest is clamped


def test_too_few_or_too_many_bytes_are_refused(descriptors):
    data = CODEC.encode(CODEC.transform(descriptors[:5]))
    for wrong in [*(data[:size] for size in range(len(data))), data + b"\0", data + bytes(60_000)]:
        with pytest.raises(MessageError):
            CODEC.decode(wrong, 5)


def test_a_codec_is_small_and_keeps_its_fingerprint():
    assert len(DATA) < 50_000
    assert Codec.from_bytes(DATA).fingerprint == CODEC.fingerprint
    assert Codec.from_bytes(DATA[:5] + bytes(4) + DATA[9:]).fingerprint != CODEC.fingerprint


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "not a rehue codec"),
        (b"RHC\x02" + DATA[4:], "version 2"),
        (DATA[:4] + b"\x07" + DATA[5:], "kind of feature"),
        (DATA[:5] + np.float32("nan").tobytes() + DATA[9:], "out of range"),
        (DATA[:-1], "cut short"),
        (DATA + b"\0", "after its end"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_foreign_codec_is_refused_by_name(data, message):
    with pytest.raises(MessageError, match=message):
        Codec.from_bytes(data)


TABLES = 5 + 4 * 128 * 33


@settings(max_examples=200)
@given(mutations(DATA, within=600) | mutations(DATA[TABLES:]).map(lambda tables: DATA[:TABLES] + tables))
def test_a_damaged_codec_is_refused_or_works(data):
    with suppress(MessageError):
        codec = Codec.from_bytes(data)
        assert len(codec.encode(codec.transform(np.eye(3, 128, dtype=np.float32)))) <= 3 * 64

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from rehue_server.tokens import ANYONE, KEY, KIND, Tokens
from rehue_shared.errors import NameTakenError, NotFoundError, StorageError, UsageError


@pytest.fixture
def documents(place):
    return place.open().documents


@pytest.fixture
def tokens(documents):
    return Tokens(documents)


def test_a_secret_identifies_its_token_and_is_not_stored(tokens, documents):
    assert tokens.identify("anything") is ANYONE
    secret = tokens.add("ann")
    assert (tokens.identify(secret).name, tokens.identify(secret).admin) == ("ann", False)
    assert secret[3:].encode() not in documents.get(KIND, KEY).value
    assert tokens.identify("") is tokens.identify(tokens.identify(secret).sha256) is None


def test_a_mistake_does_not_close_an_open_server(tokens):
    with pytest.raises(NotFoundError):
        tokens.revoke("nobody")
    with pytest.raises(UsageError):
        tokens.add("two\nlines")
    assert not tokens.required()


def test_a_reused_name_starts_without_styles(tokens):
    old = tokens.add("ann")
    owner = tokens.identify(old).owner
    tokens.revoke("ann")
    assert tokens.identify(tokens.add("ann")).owner not in (owner, ANYONE.owner)
    assert tokens.identify(old) is None


def test_styles_are_kept_on_request_by_one_token_at_a_time(tokens):
    assert tokens.identify(tokens.add("ann", keep_styles=True)).owner == ANYONE.owner
    with pytest.raises(NameTakenError):
        tokens.add("bob", keep_styles=True)
    owner = tokens.identify(tokens.add("bob")).owner
    tokens.revoke("bob")
    assert tokens.identify(tokens.add("bob", keep_styles=True)).owner == owner


def test_a_name_goes_to_one_of_many_who_ask_at_once(tokens):
    def add(name):
        with suppress(NameTakenError):
            return tokens.add(name)

    with ThreadPoolExecutor(8) as pool:
        secrets = [secret for secret in pool.map(add, "abcd" * 4) if secret]
    assert sorted(tokens.identify(secret).name for secret in secrets) == list("abcd")


@pytest.mark.parametrize(("value", "words"), [(json.dumps({"format": 2}), "format 2"), ("{", "damaged")])
def test_unreadable_tokens_admit_nobody(tokens, documents, value, words):
    documents.put(KIND, KEY, value.encode())
    with pytest.raises(StorageError, match=words):
        tokens.identify("")

import pytest

from rehue_server.enhance.service import answer_enhance


@pytest.fixture
def ask():
    """A server without styles."""
    return lambda body: answer_enhance(body, find_style=None)

"""Damaged copies of a valid message, for fuzzing its decoder."""

from hypothesis import strategies as st


@st.composite
def mutations(draw, data, *, within=None):
    """The data with a few bytes changed among its first `within`, and perhaps cut or lengthened."""
    changed = bytearray(data)
    places = st.integers(0, min(within or len(data), len(data)) - 1)
    for place, value in draw(st.lists(st.tuples(places, st.integers(0, 255)), min_size=1, max_size=4)):
        changed[place] = value
    return bytes(changed[: draw(st.none() | st.integers(0, len(data)))]) + draw(st.just(b"") | st.binary(max_size=4))

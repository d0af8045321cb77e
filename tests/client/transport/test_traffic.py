from collections import Counter

from rehue.transport.traffic import Traffic

ONE = Traffic(1, 1_000_000, 2, Counter(descriptors=900, positions=100), Counter(swatch=800), 250, 200)


def test_link_times_worked_by_hand():
    link = ONE.report("2g", result_bytes=500_000)["link"]
    assert link["seconds"] == 1.34  # 1,250 B at 100 kbit/s, 1,000 B at 200 kbit/s, two round trips of 0.6 s
    assert link["seconds_uploading"] == 100.6  # 80 s up, 20 s down, one round trip


def test_traffic_adds_up_by_part():
    both = ONE + Traffic(1, 5, 1, Counter(descriptors=50), Counter(parameters=16))
    assert (both.photos, both.requests, both.bytes_up, both.bytes_down) == (2, 3, 1050, 816)
    assert both.up == {"descriptors": 950, "positions": 100}

import subprocess
import sys

import rehue
from support.pictures import picture, saved, shot
from support.servers import running_server


def test_a_client_fetches_another_codec_once(tmp_path, monkeypatch):
    monkeypatch.setenv("REHUE_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("REHUE_CACHE", str(tmp_path / "cache"))
    photo = shot("astronaut")
    with running_server(tmp_path / "data") as url, rehue.Client(url) as client:
        for name in ("astronaut", "coffee"):
            client.references.add(name, saved(picture(name)))
        assert "codec" not in client.restore(photo).traffic.down
        subprocess.run([sys.executable, "-m", "rehue_server", "retrain", "--features", "surf"], check=True)

        fetching = client.restore(photo)
        assert fetching.reference == "astronaut"
        assert 0 < fetching.traffic.down["codec"] < 50_000
        assert fetching.traffic.up["failed attempts"] > 0
        with rehue.Client(url) as later:
            assert later.restore(photo).traffic.requests == fetching.traffic.requests - 2

        next((tmp_path / "cache/codecs").iterdir()).write_bytes(b"damaged")
        with rehue.Client(url) as later:
            assert later.restore(photo).reference == "astronaut"

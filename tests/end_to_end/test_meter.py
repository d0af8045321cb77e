"""What crosses the wire is what the docs say, and what the meter says."""

import re
from pathlib import Path

import pytest
from PIL import ExifTags, Image

import rehue
from rehue.transport.remote import RemoteService
from rehue_shared.codec import default_codec
from rehue_shared.wire.enhance import EnhanceReply, EnhanceRequest
from rehue_shared.wire.match import MatchReply, MatchRequest
from support.pictures import picture, saved, shot
from support.servers import running_server

DOCUMENTED = set(
    re.findall(
        r"^\| `([a-z ]+)` \| (?:up|down|both) ",
        (Path(__file__).parents[2] / "docs/internals/meter.md").read_text(),
        re.M,
    )
)
JOBS = {
    "light": lambda client, photo: client.restore(photo),
    "linear": lambda client, photo: client.restore(photo, model="linear"),
    "auto": lambda client, photo: client.enhance(photo, variants=3),
    "paper": lambda client, photo: client.enhance(photo, method="paper-3176"),
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture(scope="module")
def client(data):
    with running_server(data) as url, rehue.Client(url) as client:
        client.references.add("astronaut.jpg", saved(picture("astronaut")))
        yield client


@pytest.fixture
def bodies(monkeypatch):
    seen = []

    def listen(route):
        send = getattr(RemoteService, route)

        def recorded(self, body):
            seen.append((route, body, send(self, body)))
            return seen[-1][2]

        monkeypatch.setattr(RemoteService, route, recorded)

    listen("match")
    listen("enhance")
    return seen


@pytest.mark.parametrize("job", JOBS)
def test_bodies_hold_only_their_fields_and_the_parts_add_up(client, bodies, job):
    report = JOBS[job](client, saved(shot("astronaut"))).report()
    assert report["requests"] == len(bodies) > 0
    assert sum(report["parts_up"].values()) == report["bytes_up"] == sum(len(up) for _, up, _ in bodies)
    assert sum(report["parts_down"].values()) == report["bytes_down"] == sum(len(down) for _, _, down in bodies)
    assert {*report["parts_up"], *report["parts_down"]} <= DOCUMENTED - {"failed attempts"}
    assert min(report["headers_up"], report["headers_down"]) > 0
    for route, up, down in bodies:  # made again from the parsed fields alone, so nothing else can be in them
        if route == "match":
            assert MatchRequest.from_bytes(up, default_codec()).to_bytes(default_codec()) == up
            assert MatchReply.from_bytes(down).to_bytes() == down
        else:
            assert EnhanceRequest.from_bytes(up).to_bytes() == up
            assert EnhanceReply.from_bytes(down).to_bytes() == down


@pytest.mark.parametrize("job", JOBS)
def test_neither_name_nor_metadata_changes_a_request(client, bodies, job, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.ImageDescription] = "private"
    path = tmp_path / "private.jpg"
    path.write_bytes(saved(shot("astronaut"), exif=exif))
    JOBS[job](client, path)
    with_metadata = bodies.copy()
    bodies.clear()
    JOBS[job](client, saved(shot("astronaut")))
    assert bodies == with_metadata


@pytest.mark.parametrize("job", JOBS)
def test_embedded_mode_runs_on_the_same_bytes(client, data, job):
    photo = saved(shot("astronaut"))
    with rehue.Client(data=data) as embedded:
        near, far = JOBS[job](embedded, photo), JOBS[job](client, photo)
    assert (near.recipe, near.traffic.up, near.traffic.down) == (far.recipe, far.traffic.up, far.traffic.down)
    assert near.traffic.headers_up == 0

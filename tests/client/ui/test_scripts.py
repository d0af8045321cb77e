import io
import json
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import unquote

import numpy as np
import pytest
from PIL import Image

import rehue
from rehue.ui.state import MAX_UPLOAD_BYTES
from support.location import has_location, located
from support.pictures import dull, picture, saved, shot

NAME = "café/宇宙 100%.png"


def opened(response):
    assert response.status_code == 200, response.text
    return Image.open(io.BytesIO(response.content))


@pytest.fixture
def stocked(client):
    client.references.add(NAME, saved(picture("astronaut"), "PNG"))


def test_enhance_answers_with_the_clients_file_and_its_report(http, client):
    photo = located(dull("coffee"))
    response = http.post("/api/enhance?link=2g", content=photo)
    assert response.content == client.enhance(photo).encode().data
    assert has_location(response.content)
    assert (response.headers["content-type"], response.headers["rehue-status"]) == ("image/jpeg", "enhanced")
    report = json.loads(response.headers["rehue-report"])
    assert sum(report["parts_up"].values()) == report["bytes_up"] > 0
    assert (report["photo_bytes"], report["result_bytes"]) == (len(photo), len(response.content))
    assert report["link"]["seconds"] < report["link"]["seconds_uploading"]


def test_output_options_are_the_clis(http):
    response = http.post("/api/enhance?format=png&max-size=200&metadata=no-location", content=located(dull("coffee")))
    assert (opened(response).format, max(opened(response).size), has_location(response.content)) == ("PNG", 200, False)


def test_strength_zero_gives_the_photo_back(http):
    photo = saved(dull("coffee"))
    response = http.post("/api/enhance?strength=0", content=photo)
    assert (response.content, response.headers["rehue-status"]) == (photo, "unchanged")


def test_a_recipe_a_lut_or_a_runner_up_can_be_asked_for(http, client):
    photo = saved(dull("coffee"))
    second = client.enhance(photo, variants=2).variants[0].recipe
    assert rehue.Recipe.from_json(http.post("/api/enhance?output=recipe&variant=2", content=photo).text) == second
    assert http.post("/api/enhance?output=lut&variant=2", content=photo).text == second.to_cube()


@pytest.mark.usefixtures("stocked")
def test_restore_names_the_reference_and_drops_the_location(http):
    photo = located(shot("astronaut"))
    response = http.post("/api/restore?rectify&margin=0", content=photo)
    assert (
        unquote(response.headers["rehue-reference"])
        == json.loads(response.headers["rehue-report"])["reference"]
        == NAME
    )
    result = np.asarray(opened(response).resize((32, 32)), float)
    assert np.abs(result - Image.fromarray(picture("astronaut")).resize((32, 32))).mean() < 15
    assert not has_location(response.content)
    assert has_location(http.post("/api/restore?metadata=all", content=photo).content)


@pytest.mark.usefixtures("stocked")
def test_no_match_is_no_success(http):
    response = http.post("/api/restore", content=saved(shot("coffee")))
    assert (response.status_code, response.headers["rehue-status"]) == (422, "no_match")
    assert response.json()["type"] == "urn:rehue:no-match"


@pytest.mark.usefixtures("stocked")
def test_an_unmatched_photo_can_be_enhanced_instead_and_still_loses_its_location(http):
    response = http.post("/api/restore?unmatched=enhance", content=located(dull("coffee")))
    assert (response.headers["rehue-status"], has_location(response.content)) == ("enhanced", False)


@pytest.mark.parametrize(
    ("address", "status", "words"),
    [
        ("enhance?metdata=none", 400, "no option 'metdata'"),
        ("enhance?rectify=1", 400, "no option 'rectify'"),
        ("restore?reference=cover.jpg", 400, "no option 'reference'"),
        ("restore?model=best", 400, "'light'"),
        ("enhance?strength=2", 400, "from 0 to 1"),
        ("enhance?strength=nan", 400, "finite"),
        ("enhance?format=exe", 400, "cannot write"),
        ("enhance?style=unknown", 404, "unknown"),
        ("restore", 409, "refs add"),
    ],
)
def test_a_refusal_names_its_cause(http, address, status, words):
    response = http.post(f"/api/{address}", content=saved(dull("cat")))
    assert response.status_code == status
    assert words in response.json()["detail"]


def test_a_form_is_told_how_to_send_the_photo(http):
    response = http.post("/api/enhance", files={"photo": b"\xff\xd8\xff"})
    assert (response.status_code, "--data-binary" in response.json()["detail"]) == (400, True)


def test_a_cut_file_gives_no_picture(http):
    assert http.post("/api/enhance", content=saved(dull("cat"))[:5000]).status_code == 422


def test_a_huge_body_is_refused_before_it_is_sent(http):
    connection = HTTPConnection(http.base_url.host, http.base_url.port)
    with closing(connection):
        connection.request("POST", "/api/enhance", headers={"content-length": str(MAX_UPLOAD_BYTES + 1)})
        assert connection.getresponse().status == 413

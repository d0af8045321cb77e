import io
import json
from contextlib import closing
from dataclasses import replace
from http.client import HTTPConnection
from urllib.parse import unquote

import jsonschema_rs
import numpy as np
import pytest
import schemathesis
from PIL import Image

import rehue
from rehue.ui.app import create_app
from rehue.ui.uploads import MAX_UPLOAD_BYTES
from support.binder import CARDS, binder_page, card
from support.location import has_location, located
from support.page import size_of, small_dull, unzipped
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
        ("enhance?strength=3", 400, "from 0 to 2"),
        ("enhance?strength=nan", 400, "finite"),
        ("enhance?set=glow=1", 400, "glow"),
        ("enhance?gray=2,2", 400, "gray"),
        ("enhance?series&output=lut", 400, "no single lut"),
        ("restore?each&name=../{n}", 400, "inside"),
        ("enhance?format=exe", 400, "cannot write"),
        ("enhance?series&format=exe", 400, "cannot write"),
        ("restore?each&quality=500", 400, "from 1 to 100"),
        ("enhance?style=unknown", 404, "unknown"),
        ("restore", 409, "refs add"),
    ],
)
def test_a_refusal_names_its_cause(http, address, status, words):
    response = http.post(f"/api/{address}", content=saved(dull("cat")))
    assert response.status_code == status
    assert words in response.json()["detail"]


def test_a_series_names_the_file_that_is_no_picture(http):
    files = [("photo", ("a.jpg", saved(small_dull("cat")))), ("photo", ("notes.jpg", b"no picture"))]
    assert http.post("/api/enhance?series", files=files).json()["detail"].startswith("notes.jpg: ")


def test_a_form_gives_what_a_raw_body_does_and_may_hold_options(http):
    photo = located(small_dull("cat"))
    formed = http.post("/api/enhance?max-size=100", files={"photo": photo}, data={"metadata": "no-location"})
    assert formed.content == http.post("/api/enhance?max-size=100&metadata=no-location", content=photo).content
    assert (max(opened(formed).size), has_location(formed.content)) == (100, False)


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        ({"files": {"image": b"x"}}, "field 'photo'"),
        ({"files": [("photo", b"x"), ("photo", b"y")]}, "one photo a request"),
        ({"files": {"photo": b"x"}, "data": {"metdata": "none"}}, "no option 'metdata'"),
        ({"content": b"no form", "headers": {"content-type": "multipart/form-data; boundary=x"}}, "cannot be read"),
    ],
)
def test_a_wrong_form_is_told_what_is_wrong(http, request_, words):
    response = http.post("/api/enhance", **request_)
    assert (response.status_code, words in response.json()["detail"]) == (400, True)


def test_controls_and_a_gray_spot_can_be_set(http, client):
    photo = saved(small_dull("cat"))
    report = http.post("/api/enhance?output=report&set=exposure=0.5&set=contrast=0.25&gray=.5,.5", content=photo).json()
    expected = client.enhance(photo, set={"exposure": 0.5, "contrast": 0.25}, gray=(0.5, 0.5)).report()
    assert report["parameters"] == expected["parameters"]
    assert (report["parameters"]["exposure"], report["parameters"]["contrast"]) == (0.5, 0.25)


def test_a_series_comes_back_as_a_zip_under_safe_names(http, client):
    photos = [saved(small_dull("cat", stops=stops)) for stops in (-1, -2, -1.5)]
    form = [("photo", pair) for pair in zip(["../up.jpg", "Same.jpg", "same.jpg"], photos, strict=True)]
    files, rows = unzipped(http.post("/api/enhance?series", files=form).content)
    assert list(files) == [row["output"] for row in rows] == ["photo/up.jpg", "Same.jpg", "same (2).jpg"]
    assert list(files.values()) == [result.encode().data for result in client.enhance(photos, series=True)]
    assert len(http.post("/api/enhance?series&output=report", files=form).json()) == 3


def test_each_object_comes_back_in_a_zip_named_by_its_fields(http, client):
    for number, name in enumerate(CARDS):
        client.references.add(f"{name}.jpg", saved(card(name)), fields={"SKU": f"00{number}"})
    photo = saved(binder_page(map(card, CARDS)))
    response = http.post("/api/restore?each&pad=1:1&name={sku}", content=photo)
    files, rows = unzipped(response.content)
    assert list(files) == [row["output"] for row in rows] == ["000.jpg", "001.jpg", "002.jpg", "003.jpg"]
    assert all(len(set(size_of(data))) == 1 for data in files.values())

    described = http.get("/openapi.json").json()
    report = http.post("/api/restore?output=report&link=3g", content=photo).json()
    assert sorted(found["fields"]["SKU"] for found in report["objects"]) == ["000", "001", "002", "003"]
    jsonschema_rs.validate({"$ref": "#/components/schemas/Report", "components": described["components"]}, report)
    schemas = described["components"]["schemas"]
    assert report.keys() <= schemas["Report"]["properties"].keys()
    assert report["objects"][0].keys() == schemas["FoundObject"]["properties"].keys()


@pytest.mark.usefixtures("stocked")
def test_a_report_of_no_match_is_an_answer(http):
    response = http.post("/api/restore?output=report", content=saved(shot("coffee")))
    assert (response.status_code, response.json()["status"]) == (200, "no_match")


def test_the_description_is_valid_and_has_every_option(http):
    described = http.get("/openapi.json").json()
    schemathesis.openapi.from_dict(described).validate()
    for job in ("restore", "enhance"):
        options = sorted(option["name"] for option in described["paths"][f"/api/{job}"]["post"]["parameters"])
        assert http.post(f"/api/{job}?unknown").json()["detail"].endswith(f": {', '.join(options)}.")


@pytest.mark.parametrize(
    ("objects", "name"), [(1, "card.jpg"), (12, "card.jpg"), (64, "é" * 200)], ids=["1", "12", "64"]
)
def test_headers_stay_small_whatever_the_photo(serve, client, monkeypatch, objects, name):
    photo, origin, secret = saved(small_dull("cat")), f"https://{'a' * 60}.example:8443", "s3cret"
    encoded = replace(client.enhance(photo).encode(), dropped=[name[:30]] * objects)
    found = {"reference": name, "sha256": "0" * 64, "outline": [[0.1234, 0.5678]] * 4}
    report = client.enhance(photo).report() | {"reference": name, "message": name * objects}
    monkeypatch.setattr(rehue.Result, "report", lambda *_, **__: report | {"objects": [found] * objects})
    monkeypatch.setattr(rehue.Result, "encode", lambda *_: encoded)
    http = serve(create_app(client, secret=secret, origins=[origin]))
    response = http.post("/api/enhance", params={"secret": secret}, headers={"origin": origin}, content=photo)
    assert len("HTTP/1.1 200 OK\r\n\r\n") + sum(len(a) + len(b) + 4 for a, b in response.headers.raw) < 3500
    told = json.loads(response.headers["rehue-report"])
    assert (unquote(response.headers["rehue-reference"]), told["status"]) == (name, report["status"])
    assert told.get("truncated", False) == (len(told.get("objects", [])) < objects)


def test_a_cut_file_gives_no_picture(http):
    assert http.post("/api/enhance", content=saved(dull("cat"))[:5000]).status_code == 422


def test_a_huge_body_is_refused_before_it_is_sent(http):
    connection = HTTPConnection(http.base_url.host, http.base_url.port)
    with closing(connection):
        connection.request("POST", "/api/enhance", headers={"content-length": str(MAX_UPLOAD_BYTES + 1)})
        assert connection.getresponse().status == 413

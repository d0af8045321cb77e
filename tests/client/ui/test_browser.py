"""The page in real Chromium, over the real pipelines."""

import io
import json
import re
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from PIL import Image

import rehue
from rehue.ui.app import create_app
from rehue_server.store import open_store
from rehue_server.tokens import Tokens
from rehue_shared.limits import MAX_REFERENCE_BYTES
from support.bodies import stocked_folder
from support.location import has_location, located
from support.pictures import FILES, dull, picture, saved, shot
from support.servers import running_server

expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = "<img src=x onerror=alert(1)> & \"'%#?"
on_both_screens = pytest.mark.parametrize("screen", ["phone", "desktop"])


def file(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def visit(page, view):
    page.get_by_role("navigation").get_by_role("link", name=view).click()


def choose(page, button, *files):
    with page.expect_file_chooser() as chooser:
        press(page, button)
    chooser.value.set_files(files)


def drop(page, *paths):
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    session = page.context.new_cdp_session(page)
    for step in ["dragEnter", "dragOver", "drop"]:
        session.send("Input.dispatchDragEvent", {"type": step, "x": 150, "y": 150, "data": data})


def download(page, button):
    with page.expect_download() as event:
        press(page, button)
    return event.value.suggested_filename, Path(event.value.path()).read_bytes()


def settled(page, verdict):
    expect(page.locator("#workbench[aria-busy=false] #verdict:visible")).to_have_text(verdict)
    assert_fits(page)


def assert_fits(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def mean_color(data):
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGB")).mean(axis=(0, 1))


@on_both_screens
def test_enhancing(page, client):
    photo = located(dull("coffee"))
    choose(page, "Choose a photo", file("dull.jpg", photo))
    settled(page, "Enhanced")
    traffic = client.enhance(photo, variants=4).traffic
    expect(page.locator("#meter-totals td").nth(0)).to_have_attribute("title", f"{traffic.bytes_up:,} bytes")
    expect(page.get_by_role("rowheader", name="Samples")).to_be_visible()
    on_3g = page.locator("#meter-times").inner_text()
    page.get_by_role("radio", name="2G").check()
    assert page.locator("#meter-times").inner_text() != on_3g

    best = page.locator("#parameters").text_content()
    page.get_by_role("radio", name="Variant 2").check()
    expect(page.locator("#parameters")).not_to_have_text(best)

    calls = []
    page.on("request", lambda request: request.method == "POST" and calls.append(request.url))
    page.get_by_role("slider", name="Divider").press("Home")
    page.get_by_label("Strength").fill("40")
    page.locator(".tag, .divider").evaluate_all("parts => parts.forEach(part => part.remove())")
    page.locator("#after").evaluate("image => image.decode()")
    on_screen = mean_color(page.locator("#comparison").screenshot())
    assert not calls

    name, data = download(page, "Download")
    assert (name, has_location(data)) == ("dull.rehue.jpg", True)
    assert Image.open(io.BytesIO(data)).size == Image.open(io.BytesIO(photo)).size
    assert np.abs(mean_color(data) - on_screen).max() < 2.5 < np.abs(mean_color(data) - mean_color(photo)).max()
    page.get_by_role("checkbox", name="Keep the location").uncheck()
    assert not has_location(download(page, "Download")[1])

    name, text = download(page, "Recipe")
    recipe = rehue.Recipe.from_json(text)
    assert (name, recipe.strength) == ("dull.rehue.json", 0.4)
    assert rehue.apply(recipe, photo).encode().data == data
    assert download(page, "LUT") == ("dull.rehue.cube", recipe.to_cube().encode())


@on_both_screens
def test_restoring(page, client):
    client.references.add(f"{MARKUP}.png", saved(picture("astronaut"), "PNG"))
    page.get_by_role("radio", name="Restore").check()
    choose(page, "Choose a photo", file(f"{MARKUP}.jpg", located(shot("astronaut"))))
    settled(page, "Restored")
    expect(page.locator("#objects strong")).to_have_text(f"{MARKUP}.png")
    expect(page.locator("#photo-name")).to_have_text(f"{MARKUP}.jpg")
    expect(page.locator("#outlines polygon")).to_be_visible()
    expect(page.get_by_role("rowheader", name="Swatch")).to_be_visible()
    assert not has_location(download(page, "Download")[1])

    page.get_by_text("Options").click()
    page.get_by_label("Crop and straighten").check()
    settled(page, "Restored")
    expect(page.locator("#outlines polygon")).to_have_count(0)
    width, height = Image.open(io.BytesIO(download(page, "Download")[1])).size
    frame = page.locator("#comparison").bounding_box()
    assert frame["width"] / frame["height"] == pytest.approx(width / height, abs=0.02) == pytest.approx(1, abs=0.05)


@on_both_screens
def test_the_library(page, client):
    visit(page, "Library")
    expect(page.get_by_text("No references yet")).to_be_visible()
    cat, coffee = saved(picture("cat")), saved(picture("coffee"))
    blank = saved(np.full((200, 200, 3), 200, np.uint8))
    choose(page, "Add images", file(f"{MARKUP}.jpg", cat), file("coffee.jpg", coffee), file("blank.jpg", blank))
    expect(page.get_by_text("Added 2 references")).to_be_visible()
    expect(page.locator("#adding-failures li")).to_have_text([re.compile("blank.jpg.*features")])
    expect(page.locator("#references .title")).to_have_text([f"{MARKUP}.jpg", "coffee.jpg"])
    expect(page.locator("#references img").first).not_to_have_js_property("naturalWidth", 0)
    assert_fits(page)

    choose(page, "Add images", file("coffee.jpg", cat))
    press(page, "Replace")
    assert client.references.image("coffee.jpg") == coffee
    page.get_by_role("dialog").get_by_role("button", name="Replace").click()
    expect(page.get_by_text("Replaced coffee.jpg")).to_be_visible()
    assert client.references.image("coffee.jpg") == cat

    page.get_by_role("searchbox").fill("zebra")
    expect(page.get_by_text("Nothing found")).to_be_visible()
    page.get_by_role("searchbox").fill("ONERROR")
    press(page, f"Remove {MARKUP}.jpg")
    press(page, "Cancel")
    assert client.references.page().total == 2
    press(page, f"Remove {MARKUP}.jpg")
    press(page, "Remove")
    expect(page.locator("#library-count")).to_have_text("1")
    assert [reference.name for reference in client.references] == ["coffee.jpg"]


@on_both_screens
def test_a_style(page, client):
    warm = [np.uint8(picture(name)[cut:, cut:] * [1, 0.85, 0.65]) for name in FILES for cut in (0, 60)]
    favorites = [file(f"{number}.jpg", saved(pixels)) for number, pixels in enumerate(warm)]
    visit(page, "Styles")
    page.get_by_label("Name of the style").fill(MARKUP)
    choose(page, "Choose favorites", *favorites[:2])
    press(page, "Train")
    expect(page.get_by_text("No style was trained")).to_be_visible()
    choose(page, "Choose favorites", *favorites[2:], file("broken.jpg", b"no picture"))
    press(page, "Train")
    expect(page.get_by_text(f"{MARKUP} is ready")).to_be_visible()
    expect(page.locator("#training-failures strong")).to_have_text("broken.jpg")
    assert [(style.name, style.photos) for style in client.styles.list()] == [(MARKUP, len(warm))]
    assert_fits(page)

    press(page, f"Use {MARKUP}")
    press(page, "Dark coffee")
    settled(page, "Enhanced")
    assert json.loads(download(page, "Recipe")[1])["style"] == MARKUP

    visit(page, "Styles")
    press(page, f"Remove {MARKUP}")
    press(page, "Remove")
    expect(page.get_by_text("None yet")).to_be_visible()
    visit(page, "Photo")
    expect(page.locator("[name=style] option")).to_have_text(["Default"])
    settled(page, "Enhanced")
    assert "style" not in json.loads(download(page, "Recipe")[1])


def test_a_sample_is_restored_by_keyboard_and_leaves_the_library_alone(page, client):
    def tab_to(control):
        for _ in range(20):
            page.keyboard.press("Tab")
            if control.evaluate("control => control === document.activeElement"):
                return
        pytest.fail(f"Tab never reaches {control}")

    expect(page.locator("#samples li")).not_to_have_count(0)
    tab_to(page.get_by_role("radio", name="Enhance"))
    page.keyboard.press("ArrowLeft")
    tab_to(page.get_by_role("button", name="Astronaut", exact=True))
    page.keyboard.press("Enter")
    settled(page, "Restored")
    tab_to(page.get_by_role("slider", name="Divider"))
    page.keyboard.press("End")
    expect(page.locator("#after")).to_have_css("clip-path", "inset(0px 0px 0px 100%)")
    tab_to(page.get_by_role("button", name="Download"))
    with page.expect_download():
        page.keyboard.press("Enter")
    assert client.references.page().total == 0


def test_each_dead_end_offers_a_way_on(page, client):
    page.get_by_role("radio", name="Restore").check()
    choose(page, "Choose a photo", file("notes.jpg", b"no picture"))
    expect(page.get_by_text("notes.jpg cannot be opened")).to_be_visible()
    choose(page, "Choose a photo", file("print.jpg", saved(shot("astronaut"))))
    expect(page.get_by_text("The library is empty")).to_be_visible()
    choose(page, "Pick its reference", file("wrong.jpg", saved(picture("coffee"))))
    expect(page.get_by_text("Nothing was recognized")).to_be_visible()
    expect(page.get_by_role("button", name="Download")).to_be_hidden()
    press(page, "Search the library")
    press(page, "Open the library")
    press(page, "Add the samples’ references")
    expect(page.get_by_text("Added 3 references")).to_be_visible()
    visit(page, "Photo")
    settled(page, "Restored")
    expect(page.locator("#objects strong")).to_have_text("rehue-demo/astronaut.png")


def test_a_dropped_heic_is_shown_and_comes_back_as_heic(page, tmp_path):
    pillow_heif.from_pillow(Image.fromarray(dull("cat")[:200, :300])).save(tmp_path / "IMG_1.HEIC", quality=50)
    drop(page, tmp_path / "IMG_1.HEIC")
    settled(page, "Enhanced")
    expect(page.locator("#before")).to_have_js_property("naturalWidth", 300)
    assert download(page, "Download")[0] == "IMG_1.rehue.heic"


def test_a_dropped_folder_is_added_under_its_paths_and_shown_page_by_page(page, client, tmp_path):
    folder = tmp_path / "covers" / "cats"
    folder.mkdir(parents=True)
    for name in ["a.JPG", "b.jpg", "c.jpg", "._a.JPG", "notes.txt"]:
        (folder / name).write_bytes(saved(picture("cat")))
    page.route(
        "**/api/references?*", lambda route: route.continue_(url=re.sub(r"limit=\d+", "limit=1", route.request.url))
    )
    visit(page, "Library")
    expect(page.get_by_text("No references yet")).to_be_visible()
    drop(page, folder.parent)
    expect(page.locator("#references .title")).to_have_text(["cats/a.JPG", "cats/b.jpg", "cats/c.jpg"])
    expect(page.locator("#adding-failures")).to_be_empty()


def test_an_image_past_the_limit_is_refused_alone(page, tmp_path):
    (tmp_path / "huge.jpg").write_bytes(bytes(MAX_REFERENCE_BYTES + 1))
    (tmp_path / "cat.jpg").write_bytes(saved(picture("cat")))
    visit(page, "Library")
    expect(page.get_by_text("No references yet")).to_be_visible()
    drop(page, tmp_path / "huge.jpg", tmp_path / "cat.jpg")
    expect(page.get_by_text("Added 1 reference")).to_be_visible()
    expect(page.locator("#adding-failures li")).to_have_text([re.compile("huge.jpg.*limit")])
    press(page, "Dismiss")
    expect(page.locator("#adding-failures")).to_be_hidden()


def test_a_slow_answer_never_overwrites_a_newer_one(page):
    held = []
    page.route("**/enhance?*", lambda route: held.append((route, route.fetch())), times=1)
    with page.expect_request("**/enhance?*"):
        press(page, "Dark coffee")
    page.get_by_role("radio", name="Restore").check()
    expect(page.get_by_text("The library is empty")).to_be_visible()
    while not held:
        page.wait_for_timeout(50)
    route, answer = held[0]
    assert answer.ok
    route.fulfill(response=answer)
    page.wait_for_timeout(1000)
    expect(page.locator("#result")).to_be_hidden()
    expect(page.get_by_text("The library is empty")).to_be_visible()


def test_a_result_that_is_being_replaced_cannot_be_downloaded(page):
    press(page, "Dark coffee")
    settled(page, "Enhanced")
    page.route("**/enhance?*", lambda route: None)
    page.get_by_text("Options").click()
    page.get_by_label("Method").select_option("paper-2744")
    for name in ["Download", "Recipe", "LUT"]:
        expect(page.get_by_role("button", name=name, exact=True)).to_be_disabled()


def test_a_photo_that_was_let_go_is_sent_again(page, app):
    with page.expect_request("**/enhance?*") as job:
        press(page, "Dark coffee")
    settled(page, "Enhanced")
    app.state.camera.photos.discard(job.value.url.split("/")[-2])
    assert download(page, "Download")[0] == "dark-coffee.rehue.jpg"


class TestWithAnOrdinaryToken:
    @pytest.fixture
    def client(self, tmp_path):
        with open_store(stocked_folder(tmp_path / "data")) as store:
            token = Tokens(store.documents).add("visitor")
        with running_server(tmp_path / "data") as url, rehue.Client(url, token) as client:
            yield client

    def test_photos_are_restored_and_headers_metered_but_the_library_is_closed(self, page):
        page.get_by_role("radio", name="Restore").check()
        choose(page, "Choose a photo", file("print.jpg", saved(shot("astronaut"))))
        settled(page, "Restored")
        expect(page.locator("#objects img")).to_have_count(0)
        expect(page.get_by_role("row", name="HTTP headers")).to_have_text(re.compile(r"\d B\d+ B"))
        visit(page, "Library")
        expect(page.get_by_text("An admin keeps this library")).to_be_visible()
        expect(page.get_by_role("button", name="Add images")).to_be_hidden()


@pytest.mark.parametrize("screen", ["phone"])
def test_a_photo_is_shot_and_a_finger_moves_the_divider(page):
    with page.expect_file_chooser() as chooser:
        press(page, "Take a photo")
    assert chooser.value.element.get_attribute("capture") == "environment"
    chooser.value.set_files(file("image.jpg", saved(dull("cat"))))
    settled(page, "Enhanced")
    session = page.context.new_cdp_session(page)
    for step, x in [("touchStart", 180), ("touchMove", 140), ("touchMove", 72)]:
        session.send("Input.dispatchTouchEvent", {"type": step, "touchPoints": [{"x": x, "y": 150}]})
    expect(page.get_by_role("slider", name="Divider")).to_have_value("20")


def test_the_link_with_the_secret_opens_the_page_and_is_cleared(page, serve, client):
    address = f"{serve(create_app(client, secret='s3cret')).base_url}/"
    page.goto(f"{address}?secret=s3cret")
    expect(page).to_have_url(address)
    page.reload()
    press(page, "Dark coffee")
    settled(page, "Enhanced")

"""The Photos view."""

import re
from dataclasses import replace

import numpy as np
import pillow_heif
import pytest
from PIL import Image
from playwright.sync_api import expect

import rehue
from rehue.enhance.job import adjusted
from rehue.ui.app import create_app
from rehue_server.store import open_store
from rehue_server.tokens import Tokens
from rehue_shared.adjustment.controls import CONTROLS
from support.binder import CARDS, binder_page, card, page_with_a_doubt
from support.bodies import stocked_folder
from support.location import has_location, located
from support.page import (
    MARKUP,
    answer,
    button,
    choose,
    choose_job,
    download,
    drop,
    file,
    mean_color,
    press,
    settled,
    size_of,
    small_dull,
    swipe,
    told,
    unzipped,
    visit,
)
from support.pictures import saved, shot
from support.servers import running_server

on_a_desktop = pytest.mark.parametrize("screen", ["desktop"])


def strip(page):
    return page.get_by_role("list", name="Photos").get_by_role("button")


def test_a_page_of_cards_goes_from_picking_to_a_zip_with_a_doubt_settled(page, client):
    cards = page_with_a_doubt(client.references)
    client.references.apply_catalog(b"file;SKU\ncoffee;001\nmotorcycle;002\ntissue;003\nastronaut 8;008\n")
    choose_job(page, "Restore")
    choose(page, "Choose photos", file("stranger.jpg", small_dull("cat")), file("page.jpg", located(cards)))
    expect(strip(page).first).to_have_accessible_name("page.jpg, to check")
    expect(strip(page).last).to_have_accessible_name("stranger.jpg, no match")
    strip(page).first.click()
    settled(page, "3 objects restored")
    expect(page.locator("#outlines polygon")).to_have_count(4)
    expect(page.locator(".doubt .choice img")).to_have_count(2)
    expect(page.locator(".doubt .choice img").first).not_to_have_js_property("naturalWidth", 0)
    page.locator(".doubt").get_by_role("button", name="astronaut 8.jpg").tap()
    settled(page, "4 objects restored")
    expect(page.locator(".doubt")).to_have_count(0)

    page.get_by_label("Crop", exact=True).check()
    expect(page.locator("#outlines polygon")).to_have_count(0)
    settled(page, "4 objects restored")
    frame = page.locator("#comparison").bounding_box()
    assert frame["width"] / frame["height"] == pytest.approx(3 / 4, abs=0.02)
    for part in (page.locator("#comparison"), button(page, "Download")):
        expect(part).to_be_in_viewport(ratio=0.99)
    page.locator(".object", has_text="tissue.jpg").tap()
    assert download(page)[0] == "page-3.rehue.jpg"

    page.get_by_text("Options").click()
    page.get_by_label("Pad crops").select_option("1:1")
    page.get_by_label("File names").fill("{sku}")
    name, data = download(page, "Download all")
    told(page, "4 pictures and the report")
    files, rows = unzipped(data)
    assert (name, list(files)) == ("rehue.zip", ["001.jpg", "002.jpg", "003.jpg", "008.jpg"])
    assert [row["SKU"] for row in rows] == ["", "001", "002", "003", "008"]
    assert all(len(set(size_of(data))) == 1 and not has_location(data) for data in files.values())


def test_twenty_dull_photos_go_from_picking_to_a_zip_with_a_series_brightened(page, client):
    scenes = ["cat", "coffee", "astronaut", "rocket"] * 5
    photos = {f"{n:02}.jpg": saved(small_dull(scene, n, stops=-1 - n / 20)) for n, scene in enumerate(scenes)}
    choose(page, "Choose photos", *(file(*pair) for pair in photos.items()))
    expect(page.locator("#tally")).to_have_text("20 photos")
    settled(page, "Enhanced")
    exposure = page.get_by_label("Exposure")
    exposure.fill(f"{float(exposure.input_value()) + 1:.2f}".rstrip("0").rstrip("."))
    press(page, "Apply to the series")
    told(page, "Matched 4 photos to 00.jpg")

    files, rows = unzipped(download(page, "Download all")[1])
    assert list(files) == [row["output"] for row in rows] == list(photos)
    cats = np.array([mean_color(files[name]) for name in list(photos)[::4]])
    assert np.ptp(cats, axis=0).max() < 5 < (cats[0] - mean_color(client.enhance(photos["00.jpg"]).encode().data)).min()
    assert files["01.jpg"] == client.enhance(photos["01.jpg"], variants=4).encode().data


@on_a_desktop
def test_enhancing_one_photo(page, client):
    photo = located(np.uint8(small_dull("astronaut") * [1, 0.9, 0.7]))
    choose(page, "Choose photos", file("dull.jpg", photo))
    settled(page, "Enhanced")
    sent = client.enhance(photo, variants=4).traffic.bytes_up
    expect(page.locator("#meter-totals td").first).to_have_attribute("title", f"{sent:,} bytes")
    expect(page.locator("#meter-scope")).to_contain_text(re.compile("whole photo.*computer that runs rehue"))
    expect(page.get_by_role("rowheader", name="Adjustments to make")).to_be_visible()
    assert "without the upload" not in page.content()

    def on_screen():
        return mean_color(page.locator("#comparison").screenshot())

    page.get_by_role("radio", name="Variant 2").check()
    settled(page, "Enhanced")
    page.get_by_role("slider", name="Divider").press("Home")
    before = on_screen()
    slider = page.get_by_label("Exposure").bounding_box()
    page.mouse.move(slider["x"] + 0.8 * slider["width"], slider["y"] + slider["height"] / 2)
    with page.expect_response("**/picture?*"):
        page.mouse.down()
    settled(page, "Enhanced")
    assert (on_screen() > before + 20).all(), "the picture follows while the button is still down"
    page.mouse.up()

    press(page, "Undo my changes")
    press(page, "Pick gray")
    frame = page.locator("#comparison").bounding_box()
    page.mouse.click(frame["x"] + 0.62 * frame["width"], frame["y"] + 0.12 * frame["height"])
    expect(page.locator("#marks .spot")).to_be_visible()
    page.get_by_label("Strength").fill("140")
    settled(page, "Enhanced")
    name, data = download(page)
    assert (name, has_location(data), size_of(data)) == ("dull.rehue.jpg", True, size_of(photo))
    page.get_by_role("button", name="Dismiss").click()
    assert np.abs(mean_color(data) - on_screen()).max() < 3
    page.get_by_role("checkbox", name="Keep the location").uncheck()
    assert not has_location(download(page)[1])

    page.get_by_text("Options").click()
    recipe = rehue.Recipe.from_json(download(page, "Save the recipe")[1])
    expected = client.enhance(photo, gray=(0.62, 0.12)).recipe.correction
    assert (recipe.strength, recipe.correction.tint) == (1.4, pytest.approx(expected.tint, abs=0.03))
    assert rehue.apply(recipe, photo).encode().data == data
    assert download(page, "Save a LUT") == ("dull.rehue.cube", recipe.to_cube().encode())


def test_back_returns_to_the_picker_and_a_reload_keeps_the_job(page, client):
    client.references.add(f"{MARKUP}.jpg", saved(card("coffee")))
    choose_job(page, "Restore")
    page.reload()
    photo = binder_page([card("coffee")]) // 2  # dark, so that enhancing changes it
    choose(page, "Choose photos", file("a.jpg", photo), file(f"{MARKUP}.jpg", photo))
    page.get_by_role("button", name=f"{MARKUP}.jpg, restored").click()
    settled(page, "Restored")
    page.get_by_label("Strength").fill("40")
    settled(page, "Restored")

    page.reload()
    settled(page, "Restored")
    expect(page.locator("#photo-name")).to_have_text(f"{MARKUP}.jpg")
    expect(page.locator("#objects .title")).to_have_text(f"{MARKUP}.jpg")
    expect(page.get_by_label("Strength")).to_have_value("40")
    page.go_back()
    expect(button(page, "Choose photos")).to_be_visible()
    page.get_by_role("link", name="Go on with 2 photos").click()
    settled(page, "Restored")

    choose_job(page, "Enhance")
    settled(page, "Enhanced")
    expect(page.get_by_label("Strength"), "each job has a strength of its own").to_have_value("100")
    press(page, "Take this photo out")
    answer(page, "Take out")
    expect(strip(page)).to_have_count(1)


def test_a_reload_tells_of_photos_that_had_not_been_sent(page):
    page.route("**/photos?name=late*", lambda _route: None)
    page.on("dialog", lambda dialog: dialog.accept())
    choose(page, "Choose photos", file("early.jpg", small_dull("cat")), file("late.jpg", small_dull("cat")))
    settled(page, "Enhanced")
    page.reload()
    told(page, "Some photos had not been sent yet")
    expect(strip(page)).to_have_accessible_name("early.jpg, enhanced")


def test_enhancing_instead_keeps_the_location_out_and_holds_for_one_photo(page):
    choose_job(page, "Restore")
    choose(page, "Choose photos", file("home.jpg", located(small_dull("cat"))))
    press(page, "Enhance instead")
    settled(page, "Enhanced")
    assert not has_location(download(page)[1])
    page.get_by_role("link", name="New photos").click()
    choose(page, "Choose photos", file("next.jpg", small_dull("coffee")))
    expect(strip(page)).to_have_accessible_name("next.jpg, no match")
    expect(page.get_by_role("radio", name="Restore")).to_be_checked()


def test_a_setting_that_did_not_get_through_is_sent_again_before_a_zip(page):
    choose(page, "Choose photos", file("home.jpg", located(small_dull("cat"))))
    settled(page, "Enhanced")
    page.route(re.compile(r"/batches/\w+\?"), lambda route: route.abort(), times=1)
    page.get_by_role("checkbox", name="Keep the location").click()
    expect(page.get_by_text("rehue did not answer")).to_be_visible()
    assert not has_location(unzipped(download(page, "Download all")[1])[0]["home.jpg"])


def test_each_dead_end_offers_a_way_on_and_no_result_outlives_its_reference(page):
    choose_job(page, "Restore")
    choose(page, "Choose photos", file("print.jpg", binder_page([card("coffee")])))
    expect(page.get_by_text("The library is empty")).to_be_visible()
    choose(page, "Pick its reference", file("wrong.jpg", card("tissue")))
    expect(page.get_by_text("“wrong.jpg” was not found in this photo")).to_be_visible()
    expect(button(page, "Download")).to_be_disabled()
    press(page, "Open the library")
    expect(page.get_by_text("No references yet")).to_be_visible()
    choose(page, "Add images", file("right.jpg", card("coffee")))
    told(page, "Added 1 reference")
    visit(page, "Photos")
    settled(page, "Restored")
    expect(page.locator("#objects .title")).to_have_text("right.jpg")

    visit(page, "Library")
    press(page, "Remove right.jpg")
    answer(page, "Remove")
    told(page, "Removed right.jpg")
    visit(page, "Photos")
    expect(button(page, "Pick its reference")).to_be_visible()
    expect(page.locator("#result")).to_be_hidden()


def test_the_library_is_searched_for_what_a_doubt_shows(page, client):
    choose_job(page, "Restore")
    choose(page, "Choose photos", file("page.jpg", page_with_a_doubt(client.references)))
    for way, number in [("Search the library", 3), ("Choose another reference than astronaut 3.jpg", 8)]:
        press(page, way)
        page.get_by_role("searchbox").fill(f"NAUT {number}")
        expect(page.locator("#finder .choice")).to_have_count(1)
        answer(page, f"astronaut {number}.jpg")
        expect(page.locator("#objects .title").last).to_have_text(f"astronaut {number}.jpg")
        settled(page, f"{len(CARDS)} objects restored")
    press(page, "Undo my changes")
    press(page, "None of these")
    expect(strip(page)).to_have_accessible_name("page.jpg, restored")
    settled(page, "3 objects restored")


def test_a_downloads_outcome_is_told_by_name_wherever_the_user_has_gone(page):
    held = []
    page.route("**/download?*", lambda route: held.append(route))
    choose(page, "Choose photos", file("first.jpg", small_dull("cat")))
    settled(page, "Enhanced")
    with page.expect_request("**/download?*"):
        press(page, "Download")
    visit(page, "Styles")
    told(page, "Preparing first.jpg")
    held.pop().abort()
    told(page, "first.jpg was not downloaded")
    with page.expect_request("**/download?*"):
        press(page, "Try again")
    visit(page, "Photos")
    choose(page, "Add photos", file("second.jpg", small_dull("coffee")))
    expect(page.locator("#photo-name")).to_have_text("second.jpg")
    held.pop().continue_()
    told(page, "Downloaded first.rehue.jpg")


def test_a_file_that_is_no_picture_closes_nothing(page, tmp_path):
    (tmp_path / "notes.jpg").write_text("no picture")
    choose(page, "Choose photos", file("good.jpg", small_dull("cat")))
    settled(page, "Enhanced")
    drop(page, tmp_path / "notes.jpg")
    told(page, "notes.jpg")
    settled(page, "Enhanced")
    press(page, "Dismiss")
    page.go_back()
    choose(page, "Choose photos", file("empty.jpg", b"\0"))
    told(page, "empty.jpg")
    page.get_by_role("link", name="Go on with good.jpg").click()
    settled(page, "Enhanced")


def test_a_variant_of_a_good_photo_is_only_called_enhanced(page, client, monkeypatch):
    changed = client.enhance(small_dull("cat"))
    left = changed.with_recipe(adjusted(changed.recipe, dict.fromkeys(CONTROLS, 0)), "Left as it is.")
    monkeypatch.setattr(client, "enhance", lambda *_, **__: replace(left, variants=(changed,)))
    choose(page, "Choose photos", file("good.jpg", small_dull("cat")))
    settled(page, "Good as it is")
    page.get_by_role("radio", name="Variant 2").check()
    settled(page, "Enhanced")
    assert not re.search("as it is|ranked", page.locator("#workbench").inner_text())


def test_a_finger_moves_the_divider_across_and_not_while_it_scrolls(page):
    with page.expect_file_chooser() as chooser:
        press(page, "Take a photo")
    assert chooser.value.element.get_attribute("capture") == "environment"
    chooser.value.set_files(file("image.jpg", small_dull("cat")))
    settled(page, "Enhanced")
    for part in (page.locator("#comparison"), button(page, "Download")):
        expect(part).to_be_in_viewport(ratio=0.99)
    frame, divider = page.locator("#comparison").bounding_box(), page.get_by_role("slider", name="Divider")
    fifth, low = frame["x"] + frame["width"] / 5, frame["y"] + frame["height"] - 10
    swipe(page, (200, low), (160, low), (fifth, low))
    expect(divider).to_have_value("20")
    swipe(page, (300, low), (301, low - 4), (303, low - 40), (306, low - 150))
    page.wait_for_function("() => scrollY > 0")
    expect(divider).to_have_value("20")

    page.get_by_label("Contrast").scroll_into_view_if_needed()
    slider, top = page.get_by_label("Contrast").bounding_box(), page.evaluate("scrollY")
    x, y = slider["x"] + 5, slider["y"] + slider["height"] / 2
    swipe(page, (x, y), (x + 1, y - 20), (x + 3, y - 80))
    page.wait_for_function("top => scrollY > top", arg=top)
    expect(button(page, "Undo my changes"), "nor does it move a slider").to_be_hidden()


@on_a_desktop
def test_a_dropped_folder_keeps_names_with_dots_and_a_heic_comes_back_as_heic(page, tmp_path):
    (folder := tmp_path / "albums").mkdir()
    pillow_heif.from_pillow(Image.fromarray(small_dull("cat"))).save(folder / "...And Justice.HEIC", quality=50)
    for name in ["._cat.jpg", ".hidden.jpg"]:
        (folder / name).write_bytes(saved(small_dull("cat")))
    drop(page, folder)
    settled(page, "Enhanced")
    expect(strip(page)).to_have_accessible_name("...And Justice.HEIC, enhanced")
    assert download(page)[0] == "And Justice.rehue.heic"
    assert list(unzipped(download(page, "Download all")[1])[0]) == ["And Justice.heic"]


def test_a_slow_answer_never_overwrites_a_newer_one(page):
    held = []
    page.route(re.compile(r"/photos/1\?"), lambda route: held.append(route), times=1)
    with page.expect_request(re.compile(r"/photos/1\?")) as asked:
        choose(page, "Choose photos", file("cat.jpg", small_dull("cat")))
    enhanced = page.request.get(asked.value.url)
    with page.expect_response(lambda response: response.request.method == "PUT"):
        choose_job(page, "Restore")
    expect(button(page, "Download")).to_be_disabled()
    held.pop().fulfill(response=enhanced)
    expect(page.get_by_text("The library is empty")).to_be_visible()
    expect(page.locator("#result")).to_be_hidden()


@on_a_desktop
def test_the_secrets_link_opens_the_page_and_a_sample_is_restored_by_keyboard(page, serve, client):
    def tab_to(control):
        for _ in range(30):
            page.keyboard.press("Tab")
            if control.evaluate("control => control === document.activeElement"):
                return
        pytest.fail(f"Tab never reaches {control}")

    address = f"{serve(create_app(client, secret='s3cret')).base_url}/"
    page.goto(f"{address}?secret=s3cret")
    expect(page).to_have_url(address)
    expect(page.locator("#samples li")).not_to_have_count(0)
    tab_to(page.get_by_role("radio", name="Enhance"))
    page.keyboard.press("ArrowLeft")
    tab_to(button(page, "Astronaut"))
    page.keyboard.press("Enter")
    settled(page, "Restored")
    tab_to(page.get_by_role("slider", name="Divider"))
    page.keyboard.press("End")
    expect(page.locator("#after")).to_have_css("clip-path", "inset(0px 0px 0px 100%)")
    tab_to(button(page, "Download"))
    with page.expect_download():
        page.keyboard.press("Enter")
    assert client.references.page().total == 0


class TestWithAnOrdinaryToken:
    @pytest.fixture
    def client(self, tmp_path):
        with open_store(stocked_folder(tmp_path / "data")) as store:
            token = Tokens(store.documents).add("visitor")
        with running_server(tmp_path / "data") as url, rehue.Client(url, token) as client:
            yield client

    def test_photos_are_restored_and_headers_metered_but_the_library_is_closed(self, page):
        choose_job(page, "Restore")
        choose(page, "Choose photos", file("print.jpg", shot("astronaut")))
        settled(page, "Restored")
        expect(page.get_by_role("row", name="Network overhead")).to_have_text(re.compile(r"\d B\d+ B"))
        visit(page, "Library")
        expect(page.get_by_text("An admin keeps this library")).to_be_visible()
        expect(button(page, "Add images")).to_be_hidden()

"""Restoring on the page."""

import re

import pytest
from playwright.sync_api import expect

import rehue
from rehue.ui.app import create_app
from rehue_server.store import open_store
from rehue_server.tokens import Tokens
from support.binder import CARDS, binder_page, card, page_with_a_doubt
from support.bodies import stocked_folder
from support.location import has_location, located
from support.page import (
    answer,
    button,
    choose,
    choose_job,
    download,
    file,
    on_a_desktop,
    press,
    settled,
    size_of,
    small_dull,
    strip,
    told,
    unzipped,
    visit,
)
from support.pictures import shot
from support.servers import running_server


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

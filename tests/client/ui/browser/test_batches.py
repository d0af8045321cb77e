"""A batch through picks, reloads, downloads and a poor connection."""

import re

import pillow_heif
from PIL import Image
from playwright.sync_api import expect

from support.binder import binder_page, card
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
    on_a_desktop,
    press,
    settled,
    small_dull,
    strip,
    told,
    unzipped,
    visit,
)
from support.pictures import saved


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


def test_a_setting_that_did_not_get_through_is_sent_again_before_a_zip(page):
    choose(page, "Choose photos", file("home.jpg", located(small_dull("cat"))))
    settled(page, "Enhanced")
    page.route(re.compile(r"/batches/\w+\?"), lambda route: route.abort(), times=1)
    page.get_by_role("checkbox", name="Keep the location").click()
    expect(page.get_by_text("rehue did not answer")).to_be_visible()
    assert not has_location(unzipped(download(page, "Download all")[1])[0]["home.jpg"])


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

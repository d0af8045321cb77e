"""The Library and Styles views."""

import json
import re
import threading

import numpy as np
from playwright.sync_api import expect

from rehue.styles import Styles
from rehue_shared.limits import MAX_REFERENCE_BYTES
from support.binder import card
from support.page import (
    MARKUP,
    answer,
    assert_fits,
    button,
    choose,
    download,
    drop,
    file,
    on_a_desktop,
    press,
    settled,
    small_dull,
    told,
    visit,
)
from support.pictures import FILES, picture, saved


def favorites(tone):
    looks = [np.uint8(picture(name)[cut::4, cut::4] * tone) for name in FILES for cut in (0, 60)]
    return [file(f"{number}.jpg", pixels) for number, pixels in enumerate(looks)]


WARM, COOL = [1, 0.85, 0.65], [0.65, 0.85, 1]


def tap_twice(page, first, second):
    """Tap a button, and 150 ms later, by the page's clock, the very spot where its dialog has put `second`."""
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    first.tap()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_be_visible()
    box = button(dialog, second).bounding_box()
    page.clock.run_for(150)
    page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.clock.resume()
    expect(button(dialog, second)).to_be_enabled()


def test_images_and_a_catalog_are_added_searched_and_removed(page, client, tmp_path):
    long = "The Complete and Unabridged Chronicles of Amélie’s Cafe, Volume"
    names = [f"{MARKUP}.jpg", "a.jpg", f"{long} 2.jpg", f"{long} 10.jpg"]
    images = [file(name, card("coffee", str(number))) for number, name in enumerate(names)]
    visit(page, "Library")
    expect(page.get_by_text("No references yet")).to_be_visible()
    choose(page, "Add images", *reversed(images), file("blank.jpg", np.full((200, 200, 3), 200, np.uint8)))
    told(page, "Added 4 references")
    expect(page.locator("#activities .details li")).to_have_text([re.compile("blank.jpg.*features")])
    press(page, "Dismiss")
    titles = page.locator("#references .title")
    expect(titles).to_have_text(names)
    assert titles.last.evaluate("title => title.scrollWidth <= title.clientWidth"), "a long name is not cut"
    expect(page.locator("#references img").first).not_to_have_js_property("naturalWidth", 0)
    assert_fits(page)

    choose(page, "Add a catalog", file("stock.csv", b"File;SKU;Title\na;007;<b>Bond</b>\nlost;008;Gone\n"))
    told(page, "stock.csv describes 1 reference")
    told(page, "Rows without an image: 1")
    press(page, "Dismiss")
    expect(page.locator("#references dd")).to_have_text(["007", "<b>Bond</b>"])

    for search, found in [("amelie's\tCAFÉ", names[2:]), ("007\t", ["a.jpg"]), ("zebra", []), ("ONERROR", names[:1])]:
        page.get_by_role("searchbox").fill(search)
        expect(titles).to_have_text(found)
    tap_twice(page, button(page, f"Remove {MARKUP}.jpg"), "Remove")
    assert client.references.page().total == 4
    answer(page, "Remove")
    expect(page.locator("#library-count")).to_have_text("3")
    assert f"{MARKUP}.jpg" not in [reference.name for reference in client.references]


def test_a_taken_name_shows_both_pictures_and_may_keep_both(page, client):
    old, new = saved(card("coffee")), saved(card("tissue"))
    client.references.add("cover.jpg", old)
    visit(page, "Library")
    choose(page, "Add images", file("cover.jpg", new))
    tap_twice(page, button(page, "Compare"), "Replace")
    for place in range(2):
        expect(page.get_by_role("dialog").locator("img").nth(place)).not_to_have_js_property("naturalWidth", 0)
    answer(page, "Keep both")
    told(page, "Added cover (2).jpg")
    assert [client.references.image(name) for name in ("cover.jpg", "cover (2).jpg")] == [old, new]

    choose(page, "Add images", file("cover.jpg", new))
    press(page, "Compare")
    answer(page, "Replace")
    told(page, "Replaced cover.jpg")
    assert client.references.image("cover.jpg") == new


@on_a_desktop
def test_a_dropped_folder_is_added_under_its_paths_and_shown_page_by_page(page, tmp_path):
    folder = tmp_path / "covers" / "cats"
    folder.mkdir(parents=True)
    for name in ["a.JPG", "b.jpg", "...c.jpg", "._a.JPG", "notes.txt"]:
        (folder / name).write_bytes(saved(card("coffee")))
    (folder / "huge.jpg").write_bytes(bytes(MAX_REFERENCE_BYTES + 1))
    page.route(
        "**/api/references?*", lambda route: route.continue_(url=re.sub(r"limit=\d+", "limit=1", route.request.url))
    )
    visit(page, "Library")
    expect(page.get_by_text("No references yet")).to_be_visible()
    drop(page, folder.parent)
    expect(page.locator("#references .title")).to_have_text(["cats/...c.jpg", "cats/a.JPG", "cats/b.jpg"])
    expect(page.locator("#activities .details li")).to_have_text([re.compile("huge.jpg.*limit of 32 MB")])


def test_a_style_is_checked_before_anything_is_sent(page):
    sent = []
    page.on("request", lambda request: "favorites?" in request.url and sent.append(request.url))
    visit(page, "Styles")
    choose(page, "Choose favorites", *(file(f"copy {number}.jpg", small_dull("cat")) for number in range(10)))
    expect(page.get_by_text("1 photo chosen. 9 duplicates left out.")).to_be_visible()
    for name, words in [("a/b", "cannot name a style"), ("warm", "at least 10")]:
        page.get_by_label("Name of the style").fill(name)
        press(page, "Train")
        expect(page.locator("#training-notice")).to_contain_text(words)
    assert not sent


def test_a_style_is_trained_used_trained_again_and_removed(page, client, tmp_path, monkeypatch):
    choose(page, "Choose photos", file("cat.jpg", small_dull("cat")))
    settled(page, "Enhanced")
    visit(page, "Styles")
    page.get_by_label("Name of the style").fill(MARKUP)
    choose(page, "Choose favorites", *favorites(WARM), file("broken.jpg", saved(picture("cat"))[:9000]))
    (moved := tmp_path / "moved.jpg").write_bytes(saved(small_dull("rocket")))
    choose(page, "Choose favorites", moved)
    expect(page.get_by_text("14 photos chosen.")).to_be_visible()
    moved.unlink()
    press(page, "Train")
    told(page, f"{MARKUP} is ready")
    assert sorted(page.locator("#activities .details strong").all_inner_texts()) == ["broken.jpg", "moved.jpg"]
    assert [(style.name, style.photos) for style in client.styles.list()] == [(MARKUP, 12)]
    assert not re.search(r"\bbytes?\b|body|\d B|rehue style", page.locator("body").inner_text())
    press(page, "Try it")
    press(page, "Dismiss")
    expect(page.locator("#advice")).to_contain_text(MARKUP)
    settled(page, "Enhanced")
    page.get_by_text("Options").click()
    warm = json.loads(download(page, "Save the recipe")[1])

    # The second training waits at a gate, while the connection is cut and the page is loaded anew.
    gate, train = threading.Event(), Styles.train
    monkeypatch.setattr(Styles, "train", lambda *given, **named: gate.wait() and train(*given, **named))
    visit(page, "Styles")
    page.get_by_label("Name of the style").fill(MARKUP)
    choose(page, "Choose favorites", *favorites(COOL))
    tap_twice(page, button(page, "Train"), "Replace")
    with page.expect_response(lambda response: response.request.method == "PUT"):
        answer(page, "Replace")
    page.context.set_offline(True)
    told(page, "The connection is lost")
    page.context.set_offline(False)
    page.reload()
    told(page, f"Training {MARKUP}")
    visit(page, "Photos")
    settled(page, "Enhanced")
    with page.expect_response(re.compile(r"/photos/1\?")):
        gate.set()
    told(page, f"{MARKUP} is ready")
    settled(page, "Enhanced")
    page.get_by_text("Options").click()
    assert json.loads(download(page, "Save the recipe")[1])["correction"] != warm["correction"]

    visit(page, "Styles")
    press(page, f"Remove {MARKUP}")
    answer(page, "Remove")
    expect(page.get_by_text("None yet")).to_be_visible()
    visit(page, "Photos")
    expect(page.locator("#advice")).to_be_hidden()
    settled(page, "Enhanced")

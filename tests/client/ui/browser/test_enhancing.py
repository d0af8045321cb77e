"""Enhancing on the page."""

import re
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

import rehue
from rehue.enhance.job import adjusted
from rehue_shared.adjustment.controls import CONTROLS
from support.location import has_location, located
from support.page import (
    button,
    choose,
    download,
    file,
    mean_color,
    on_a_desktop,
    press,
    settled,
    size_of,
    small_dull,
    swipe,
    told,
    unzipped,
)
from support.pictures import saved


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


def test_a_finger_moves_a_slider_by_a_drag_or_a_tap_and_not_while_it_scrolls(page):
    choose(page, "Take a photo", file("image.jpg", small_dull("cat")))
    settled(page, "Enhanced")
    contrast = page.get_by_label("Contrast")

    def touch(*offsets):
        contrast.scroll_into_view_if_needed()
        track, top = contrast.bounding_box(), page.evaluate("scrollY")
        swipe(page, *((track["x"] + x, track["y"] + track["height"] / 2 + y) for x, y in offsets))
        return top

    touch((5, 0))
    expect(contrast).to_have_value("-1.5")
    press(page, "Undo my changes")
    expect(button(page, "Undo my changes")).to_be_hidden()
    touch((5, 0), (60, 0), (200, 0))
    expect(contrast).to_have_value("1.5")
    expect(button(page, "Undo my changes")).to_be_visible()
    settled(page, "Enhanced")
    page.wait_for_function("top => scrollY > top", arg=touch((5, 0), (6, -20), (8, -80)))
    assert contrast.input_value() == "1.5"

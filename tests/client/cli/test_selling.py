"""From a catalog and a page of several objects to named crops and a report."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from rehue import Candidate, Client
from support.commands import put, rehue, tree
from support.pictures import dull, picture, saved, shot

CATALOG = "Stock\n\nFile;SKU;Title;Message\ncoffee;007;=1+1;x\nastronaut;../8;Café;y\nrocket;9;Gone;z\n"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    for name in ("a/coffee", "a/astronaut", "b/cat"):
        put(folder / f"cards/{name}.jpg", saved(picture(name[2:])))
    catalog = put(folder / "stock.csv", CATALOG.encode("utf-8-sig"))
    run = rehue("refs", "add", folder / "cards", "--catalog", catalog, "--data", folder / "data")
    assert run.status == 0
    assert "Rows without an image:\n  line 6: rocket\nImages without a row:\n  b/cat.jpg\n" in run.err

    page = np.full((1040, 1300, 3), 60, np.uint8)
    for name, left, top in [("coffee", 30, 20), ("astronaut", 720, 10), ("cat", 400, 640)]:
        height, width, _ = picture(name).shape
        page[top : top + height, left : left + width] = picture(name) * np.array([0.9, 0.8, 0.6])
    put(folder / "page.jpg", saved(page))
    return folder


@pytest.fixture(autouse=True)
def _in_the_shop(shop, monkeypatch):
    monkeypatch.setenv("REHUE_DATA", str(shop / "data"))


def table(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_page_gives_square_files_named_by_sku_and_a_report_in_reading_order(shop):
    command = ("restore", shop / "page.jpg", "-o", "out", "--each", "--pad", "1:1", "--name", "{sku}-{n}")
    run = rehue(*command, "--report", "out/report.csv", "--json")
    outputs = ["out/007-1.jpg", "out/--8-1.jpg", "out/b-cat-1.jpg"]
    assert (run.status, tree(Path())) == (0, sorted([*outputs, "out/report.csv"]))
    assert {found["output"] for found in run.records[0]["objects"]} == set(outputs)
    for output in outputs:
        with Image.open(output) as image:
            assert image.width == image.height
    rows = table("out/report.csv")
    assert ",".join(rows[0]) == "photo,output,reference,confidence,candidates,SKU,Title,Message (catalog),message"
    assert [(row["output"], row["Title"]) for row in rows] == list(zip(outputs, ["'=1+1", "Café", ""], strict=True))

    assert rehue(*command, "--report", "out/report.csv", "--skip-existing", "--json").statuses == ["skipped"]
    assert table("out/report.csv") == rows


def test_within_keeps_to_one_folder_of_the_library(shop):
    rehue("restore", shop / "page.jpg", "--within", "b", "--dry-run", "--report", "report.csv")
    assert [(row["reference"], row["output"]) for row in table("report.csv")] == [("b/cat.jpg", "")]
    assert tree(Path()) == ["report.csv"]


def test_fields_travel_only_when_they_are_needed():
    put(Path("a.jpg"), saved(shot("coffee")))
    assert "fields" not in rehue("restore", "a.jpg", "--dry-run", "--name", "{reference}").err
    assert "fields" in rehue("restore", "a.jpg", "--dry-run", "--name", "{sku}").err


@pytest.mark.parametrize(
    "options",
    [["--name", "{skuu}"], ["--each", "-o", "one.jpg"], ["--pad", "wide"], ["--report", "a.jpg"], ["--strength", 2]],
)
def test_wrong_usage_exits_2_and_writes_nothing(options):
    put(Path("a.jpg"), saved(shot("coffee")))
    assert (rehue("restore", "a.jpg", *options).status, tree(Path())) == (2, ["a.jpg"])


def test_a_photo_without_objects_has_one_row_and_a_report_replaces_only_a_report():
    put(Path("in/-a.jpg"), saved(dull("cat")[::3, ::3]))
    put(Path("in/b.jpg"), b"no picture")
    rehue("enhance", "in", "-o", "out", "--report", "report.csv")
    first, second = table("report.csv")
    assert (first["photo"], first["output"], second["output"]) == ("in/-a.jpg", "out/-a.jpg", "")
    assert "not a picture" in second["message"]
    assert "--overwrite" in rehue("enhance", "in", "-o", "again", "--report", "report.csv").err
    catalog = put(Path("stock.csv"), CATALOG.encode())
    assert rehue("enhance", "in", "-o", "again", "--report", catalog, "--overwrite").status == 1
    assert (catalog.read_text(), Path("again").exists()) == (CATALOG, False)


def test_doubts_and_the_limit_reach_the_summary_the_report_and_the_review(monkeypatch):
    restore = Client.restore
    place = ((0.1, 0.1), (0.4, 0.1), (0.4, 0.5), (-0.1, 1.5))
    candidates = (Candidate("b/cat.jpg", 0.4, place, place=1), Candidate("<gone>", 0.3, place, place=1))

    def with_doubts(self, photo, **options):
        result = restore(self, photo, **options)
        if result.reference == "a/coffee.jpg":
            return result
        return replace(result, objects=(replace(result.objects[0], number=2),), candidates=candidates, at_limit=True)

    monkeypatch.setattr(Client, "restore", with_doubts)
    for number, name in enumerate(["coffee", "astronaut"]):
        put(Path(f"in/{number}.jpg"), saved(shot(name)))
    run = rehue("restore", "in", "-o", "out", "--compare", "--report", "report.csv")
    assert "Doubtful:\n  in/1.jpg: b/cat.jpg (0.40) or <gone> (0.30)\n" in run.err
    assert "limit of 64 objects, so there may be more in:\n  in/1.jpg\n" in run.err
    assert [row["candidates"] for row in table("report.csv")] == ["", "b/cat.jpg (0.40); <gone> (0.30)", ""]
    page = Path("out/rehue-review/index.html").read_text()
    order = [page.index(text) for text in ("in/1.jpg", "0002-1.jpg", "reference-", "&lt;gone&gt;", "in/0.jpg")]
    assert order == sorted(order)
    assert len(tree(Path("out/rehue-review"))) == 5


def test_the_catalog_is_searched_exported_and_updated(shop):
    assert rehue("refs", "list", "--search", "cafe").out == "a/astronaut.jpg\n"
    assert rehue("refs", "export", "back").status == 0
    add = ("refs", "add", "back", "--catalog", "back/catalog.csv", "--data", "other", "--json")
    assert [one["fields"].get("Title") for one in rehue(*add).records] == ["Café", "=1+1", None]
    put(Path("back/catalog.csv"), Path("back/catalog.csv").read_bytes().replace(b"007", b"008"))
    again = rehue(*add)
    assert (again.statuses, "Fields: 1 updated, 1 unchanged." in again.err) == (["unchanged"] * 3, True)
    assert rehue("refs", "export", "back").status == 1


def test_a_catalog_that_cannot_be_read_adds_nothing(shop):
    catalog = put(Path("stock.csv"), CATALOG.encode("cp1252"))
    run = rehue("refs", "add", shop / "cards", "--catalog", catalog, "--data", "other")
    assert (run.status, "stock.csv" in run.err, tree(Path())) == (2, True, ["stock.csv"])

import numpy as np

from rehue.ui.shelf import Shelf
from rehue.ui.state import Camera
from support.pictures import dull, saved


def hold(http, data):
    return f"/api/photos/{http.post('/api/photos', content=data).json()['id']}"


def test_a_small_file_of_many_pixels_counts_by_its_pixels(http, app, client):
    app.state.camera = Camera(client, photos=Shelf(40_000_000))
    held = [hold(http, saved(np.zeros((2000, 2000, 3), np.uint8), "PNG")) for _ in range(3)]
    assert [http.get(f"{photo}/preview").status_code for photo in held] == [404, 200, 200]


def test_a_released_photo_is_gone(http):
    photo = hold(http, saved(dull("cat")))
    http.delete(photo)
    assert http.get(f"{photo}/preview").json()["type"] == "urn:rehue:photo-gone"


def test_a_broken_recipe_is_refused(http):
    response = http.post(f"{hold(http, saved(dull('cat')))}/download", content=b'{"version": 1}')
    assert response.json()["type"] == "urn:rehue:bad-recipe"

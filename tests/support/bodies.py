"""Request bodies as a real client sends them, and a small library that answers them."""

from contextlib import closing
from functools import cache

from rehue import restore
from rehue.enhance import adjustments
from rehue.restore.search import conversation
from rehue_server.service import LocalService
from rehue_server.store import memory_store, open_store
from rehue_shared.choices import Method, Model
from rehue_shared.codec import default_codec
from rehue_shared.images import open_image
from rehue_shared.limits import MIN_STYLE_PHOTOS
from rehue_shared.signature.core import measure_core
from rehue_shared.signature.paper import measure_paper
from rehue_shared.wire.batch import Batch, Example
from rehue_shared.wire.enhance import EnhanceRequest
from rehue_shared.wire.match import is_match
from support.pictures import dull, picture, saved, shot

STOCK = ("astronaut", "coffee")


def stock(service):
    for name in STOCK:
        service.add_reference(f"{name}.jpg", saved(picture(name)))


def stocked_folder(folder):
    """Make a data folder whose references are astronaut.jpg and coffee.jpg."""
    with closing(LocalService(open_store(folder))) as service:
        stock(service)
    return folder


@cache
def match_body(name="astronaut", model=Model.LIGHT):
    """The first request that finds a shot of the picture or, if it is not in stock, the first of all."""
    bodies = []
    with closing(LocalService(memory_store())) as service:
        stock(service)

        def ask(body):
            reply = service.match(body)
            bodies.append((is_match(reply), body))
            return reply

        preview = open_image(shot(name)).preview(restore.PREVIEW_SIDE)
        conversation.find_objects(preview, ask=ask, codec=default_codec(), model=model)
    return max(bodies, key=lambda asked: asked[0])[1]


@cache
def enhance_body(method=Method.AUTO, style=None):
    preview = open_image(dull("cat")).preview(adjustments.PREVIEW_SIDE)
    measure = measure_core if method is Method.AUTO else measure_paper
    return EnhanceRequest(method, style, 1, measure(preview)).to_bytes()


@cache
def batch_body():
    """Just enough signatures for a style."""
    crops = (picture("coffee")[:, 20 * index :] for index in range(MIN_STYLE_PHOTOS))
    return Batch([Example.measure(open_image(crop).preview(adjustments.PREVIEW_SIDE)) for crop in crops]).to_bytes()

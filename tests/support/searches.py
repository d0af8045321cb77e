"""The client's search against the real matcher."""

from rehue.restore import PREVIEW_SIDE
from rehue.restore.search.conversation import find_objects
from rehue_server.library import Library
from rehue_server.retrieval.matcher import answer_match
from rehue_shared.choices import Model
from rehue_shared.codec import default_codec
from rehue_shared.images import open_image
from rehue_shared.wire.match import MatchReply, MatchRequest
from rehue_shared.wire.twins import is_twins
from support.pictures import saved


class Searcher:
    """A library, and the messages of its latest search."""

    def __init__(self, store, references):
        self.store = store
        self.add(references)

    def add(self, references):
        for name, image in references.items():
            Library(self.store).add(name, image if isinstance(image, bytes) else saved(image))

    def find(self, photo, model=Model.LIGHT, tamper=lambda reply: reply, **options):
        self.requests, self.replies, self.spent = [], [], 0

        def ask(body):
            answer = answer_match(body, self.store.index())
            self.spent += len(body) + len(answer)
            if is_twins(body):
                return answer
            self.requests.append(MatchRequest.from_bytes(body, default_codec()))
            self.replies.append(MatchReply.from_bytes(answer))
            return tamper(self.replies[-1]).to_bytes()

        source = open_image(photo)
        preview = source.preview(PREVIEW_SIDE)
        return find_objects(preview, ask=ask, codec=default_codec(), model=model, source=source, **options)

    def names(self, photo, model=Model.LIGHT, **options):
        return [match.reference for match in self.find(photo, model, **options).matches]

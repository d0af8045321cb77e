"""An error on the wire: RFC 9457 problem details."""

from http import HTTPStatus
from typing import Self

from rehue_shared import errors
from rehue_shared.errors import RehueError
from rehue_shared.wire.documents import Document

PROBLEM_JSON = "application/problem+json"
TYPE_PREFIX = "urn:rehue:"
RETRY_SECONDS = 1  # the Retry-After of a 429 or a 503: a full queue drains in about this time


class Problem(Document):
    """What went wrong. `type` is for programs, and `detail` for people."""

    type: str
    title: str
    status: int
    detail: str

    @classmethod
    def of(cls, status: int, slug: str, detail: str) -> Self:
        """Describe a failure by its HTTP status and the slug of its error class."""
        return cls(type=TYPE_PREFIX + slug, title=HTTPStatus(status).phrase, status=status, detail=detail)

    def to_error(self) -> RehueError:
        """Return the error that the server raised, or the root of the tree for one that this release lacks."""
        for kind in vars(errors).values():
            if isinstance(kind, type) and issubclass(kind, RehueError) and self.type == TYPE_PREFIX + kind.slug:
                return kind(self.detail)
        return RehueError(self.detail)

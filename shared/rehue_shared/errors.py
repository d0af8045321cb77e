"""Every error that rehue raises on purpose. The message says what was wrong and what to do.

An error is the same class on both sides of the wire: a server sends its `status` and `slug` as RFC 9457 problem
details, and the client raises it again.
"""

from importlib.util import find_spec
from typing import ClassVar


class RehueError(Exception):
    """The root of the tree."""

    status: ClassVar[int] = 500
    slug: ClassVar[str] = "failed"


class UsageError(RehueError, ValueError):
    """An option, a name or a setting makes no sense."""

    status, slug = 400, "usage"


class MissingExtraError(UsageError):
    """An optional part of rehue is not installed."""

    slug = "missing-extra"


class ImageError(RehueError):
    """A file is not a picture that rehue can read whole."""

    status, slug = 422, "unreadable-image"


class TooLargeError(RehueError):
    """An input is past a stated limit."""

    status, slug = 413, "too-large"


class TooSlowError(RehueError):
    """A request stalled on its way to the server."""

    status, slug = 408, "too-slow"


class MessageError(RehueError):
    """A binary message is cut, foreign or of an unknown version."""

    status, slug = 400, "bad-message"


class RecipeError(RehueError):
    """A file is not a recipe that this release can read."""

    status, slug = 422, "bad-recipe"


class OutputError(RehueError):
    """A result cannot be written where or how it was asked for."""

    status, slug = 422, "output"


class CodecMismatchError(RehueError):
    """The features were coded with another codec than the library's."""

    status, slug = 409, "codec-mismatch"


class EmptyLibraryError(RehueError):
    """There is no reference to match against."""

    status, slug = 409, "empty-library"


class NameTakenError(RehueError):
    """Something else is stored under this name."""

    status, slug = 409, "name-taken"


class TooFewFeaturesError(RehueError):
    """An image is too plain to be recognized."""

    status, slug = 422, "too-few-features"


class TooFewPhotosError(RehueError):
    """A style needs more photos."""

    status, slug = 422, "too-few-photos"


class NotFoundError(RehueError):
    """No reference, style or token has this name."""

    status, slug = 404, "not-found"


class UnauthorizedError(RehueError):
    """The token is missing, unknown or revoked."""

    status, slug = 401, "unauthorized"


class ForbiddenError(RehueError):
    """The caller may not do this."""

    status, slug = 403, "forbidden"


class UnavailableError(RehueError):
    """The server or its store is overloaded or down. Asking again later may work."""

    status, slug = 503, "unavailable"


class BusyError(UnavailableError):
    """The caller has too many requests under way."""

    status, slug = 429, "busy"


class UnreachableError(UnavailableError):
    """No rehue server answered at the address."""

    slug = "unreachable"


class StorageError(RehueError):
    """The data folder is full, damaged or from a newer release. Nothing was changed."""

    status, slug = 507, "storage"


def require_extra(extra: str, *modules: str, subject: str = "This") -> None:
    """Raise `MissingExtraError` unless the modules that `extra` brings are installed."""
    if not all(find_spec(module) for module in modules):
        advice = f"In rehue's folder, run: pip install '.[{extra}]'"
        raise MissingExtraError(f"{subject} needs the '{extra}' extra. {advice}")

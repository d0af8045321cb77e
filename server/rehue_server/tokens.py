"""Bearer tokens. Only their hashes are stored.

They are all in one document, so that a name is claimed atomically and one cheap read tells a worker whether its
copy is current. Revoked tokens stay in it: a server that has ever had a token never opens again by itself.
"""

import hashlib
import json
import re
import secrets
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime

from rehue_server.store.contract import Documents
from rehue_shared.errors import NameTakenError, NotFoundError, StorageError
from rehue_shared.names import check_name

KIND, KEY = "access", "tokens"
FORMAT = 1
SECRET_BYTES = 16  # past all guessing, so a fast hash is enough, and still few bytes in every request


@dataclass(frozen=True)
class Token:
    """What is known of a token. Styles belong to `owner`, which a later token of the same name does not share."""

    name: str
    admin: bool
    owner: str
    created: str = ""
    sha256: str = ""
    revoked: bool = False


ANYONE = Token(name="", admin=True, owner="")
"""Who calls a server that has never had a token. The embedded mode has the same owner."""


class Tokens:
    """The tokens of one store."""

    def __init__(self, documents: Documents) -> None:
        self._documents = documents
        self._cached: tuple[str | None, dict[str, Token]] = (None, {})

    def identify(self, secret: str) -> Token | None:
        """Return the token in force with this secret, `ANYONE` if no token was ever made, or else None."""
        version = self._documents.version(KIND, KEY)
        if version is None:
            return ANYONE
        cached_version, by_hash = self._cached
        if version != cached_version:
            by_hash = {token.sha256: token for token in self.in_force()}
            self._cached = (version, by_hash)
        return by_hash.get(_hash(secret))

    def required(self) -> bool:
        """Tell whether a token was ever made."""
        return self._documents.version(KIND, KEY) is not None

    def in_force(self) -> list[Token]:
        """List the tokens that are not revoked, oldest first."""
        stored = self._documents.get(KIND, KEY)
        return [token for token in _decode(stored.value if stored else None) if not token.revoked]

    def add(self, name: str, *, admin: bool = False, keep_styles: bool = False) -> str:
        """Make a token and return its secret, which cannot be read again.

        With `keep_styles` it takes over the styles of the last revoked token of its name or, if there was none,
        those trained without a token.
        """
        name = check_name(name, what="token")
        secret = f"rh_{secrets.token_urlsafe(SECRET_BYTES)}"
        created = datetime.now(UTC).isoformat(timespec="seconds")

        def append(value: bytes | None) -> bytes:
            tokens = _decode(value)
            namesakes = [token for token in tokens if token.name == name]
            if any(not token.revoked for token in namesakes):
                raise NameTakenError(f"There is a token named {name!r}. Revoke it first, or pick another name.")
            owner = [ANYONE, *namesakes][-1].owner if keep_styles else secrets.token_hex(8)
            if any(token.owner == owner and not token.revoked for token in tokens):
                raise NameTakenError("Another token has taken over those styles. Leave out --keep-styles.")
            return _encode([*tokens, Token(name, admin, owner, created, _hash(secret))])

        self._documents.update(KIND, KEY, append)
        return secret

    def revoke(self, name: str) -> None:
        """Refuse a token from the next request on, in every worker."""
        name = check_name(name, what="token")

        def mark(value: bytes | None) -> bytes:
            tokens = _decode(value)
            if not any(token.name == name and not token.revoked for token in tokens):
                raise NotFoundError(f"There is no token named {name!r}. `rehue-server token list` shows the names.")
            return _encode([replace(token, revoked=True) if token.name == name else token for token in tokens])

        self._documents.update(KIND, KEY, mark)


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def _encode(tokens: list[Token]) -> bytes:
    return json.dumps({"format": FORMAT, "tokens": [asdict(token) for token in tokens]}).encode()


def _decode(value: bytes | None) -> list[Token]:
    if value is None:
        return []
    try:
        document = json.loads(value)
        if document["format"] > FORMAT:
            raise StorageError(f"The tokens are in format {document['format']}, from a newer release. Upgrade rehue.")
        tokens = [Token(**fields) for fields in document["tokens"]]
        if not all(re.fullmatch("[0-9a-f]{64}", token.sha256) for token in tokens):
            raise ValueError("not a hash")
    except (ValueError, KeyError, TypeError) as error:
        raise StorageError("The stored tokens are damaged. Go back to a backup.") from error
    return tokens

"""From the paths given to `refs add` to the name and the fields that each image gets in the library."""

import hashlib
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from rehue.batch.inputs.discovery import Input, absolute
from rehue.batch.ledger import Ledger
from rehue_shared.errors import ImageError, NameTakenError, RehueError
from rehue_shared.files import file_status, have_same_bytes, read_start
from rehue_shared.wire.documents import ReferenceInfo


@dataclass(frozen=True)
class Addition:
    """An image file that is to be added."""

    path: Path
    name: str
    problem: RehueError | None = None
    """Why it cannot be, where that is known already."""


def name_images(images: Sequence[Input], library: Iterable[ReferenceInfo]) -> list[Addition]:
    """Name each image by its path under the PATH given, unless the library has it from another PATH that covers it.

    `covers` alone gives `a.jpg`, and beside another PATH `covers/a.jpg`. Whichever came first stays, and new images
    follow the naming that most of their PATH has.
    """
    by_file_name = defaultdict(list)
    for reference in library:
        by_file_name[PurePosixPath(reference.name).name].append(reference)
    with closing(Ledger()) as ledger:
        held = {image: name for image in images if (name := _held_name(image, by_file_name, ledger))}

    sizes = Counter(image.given for image in images)
    roots = Counter((image.given, _location(image).removesuffix(name)) for image, name in held.items())
    root_of = {given: root for (given, root), number in roots.items() if 2 * number >= sizes[given]}

    additions = []
    first_of_name: dict[str, Path] = {}
    for image in images:
        root, location = root_of.get(image.given), _location(image)
        usual = location.removeprefix(root) if root and location.startswith(root) else image.relative.as_posix()
        name = held.get(image) or _composed(usual)
        additions.append(Addition(image.path, name, _problem(image, first_of_name.setdefault(name, image.path))))
    return additions


def note_added(addition: Addition, sha256: str) -> None:
    """Remember what a file held when it was added, so that `name_images` still knows it once it has been edited."""
    with closing(Ledger()) as ledger:
        ledger.record_addition(addition.path, sha256)


def _held_name(image: Input, by_file_name: Mapping[str, Sequence[ReferenceInfo]], ledger: Ledger) -> str | None:
    """Return the name of a reference that is named by an end of the file's path, and has its bytes or earlier ones."""
    status, location, usual = file_status(image.path), _location(image), _composed(image.relative.as_posix())
    likely = [one for one in by_file_name.get(_composed(image.path.name), ()) if location.endswith(f"/{one.name}")]
    hashes = ledger.added_hashes(image.path) if likely else set()
    if status and any(one.size == status.st_size for one in likely):
        hashes.add(hashlib.sha256(read_start(image.path, status.st_size)).hexdigest())
    names = [reference.name for reference in likely if reference.sha256 in hashes]
    return usual if usual in names else max(names, key=len, default=None)


def _problem(image: Input, first_of_name: Path) -> RehueError | None:
    if image.problem:
        return ImageError(image.problem)
    if first_of_name != image.path and not have_same_bytes(first_of_name, image.path):
        return NameTakenError(f"{first_of_name} has the same name. Rename one, or add the folder above both.")
    return None


def _location(image: Input) -> str:
    return _composed(absolute(image.path).as_posix())


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)

"""The two jobs as values: each holds all that its outcome depends on, so an outcome is current while its job is."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from rehue.client import Client
from rehue.enhance.job import adjusted
from rehue.restore.found import Confirmation
from rehue.result import Result, untouched
from rehue.ui.edits import Edits
from rehue_shared.adjustment.controls import CONTROLS
from rehue_shared.choices import Metadata, Method, Model, Space
from rehue_shared.errors import EmptyLibraryError, NotFoundError, UsageError
from rehue_shared.images import Source

VARIANTS = 4  # a row of thumbnails on a phone


@dataclass(frozen=True)
class Outcome:
    """What a job gave, before the edits that need no server."""

    result: Result
    empty_library: bool = False
    matched_own: bool = False
    """Whether the result comes from the photo's own reference."""

    def variant(self, place: int) -> Result:
        """Return the best result for 0, or a runner-up: the last, if there are fewer."""
        return (self.result, *self.result.variants)[min(place, len(self.result.variants))]

    def edited(self, edits: Edits) -> Result:
        """Return the chosen variant, with the sliders and the strength as the user left them."""
        result = self.variant(edits.variant)
        if result.recipe is None:
            return result
        recipe = result.recipe
        if edits.offsets and (chosen := settings_of(result)):
            moved = {
                name: min(max(chosen[name] + offset, CONTROLS[name].low), CONTROLS[name].high)
                for name, offset in edits.offsets.items()
            }
            result = result.with_recipe(adjusted(recipe, moved), "Adjusted with the sliders.")
        return result.with_strength(edits.strengths.get(recipe.edit, 1))


@dataclass(frozen=True)
class OwnReference:
    """An image that the user picked for a photo."""

    id: str
    name: str
    read: Callable[[], bytes] = field(repr=False, compare=False)


@dataclass(frozen=True)
class EnhanceJob:
    """`revision` changes when the style is trained again."""

    style: str | None
    method: Method
    gray: tuple[float, float] | None
    revision: str

    def run(self, client: Client, source: Source) -> Outcome:
        """Ask the server."""
        gray = self.gray if self.method == Method.AUTO else None
        return Outcome(client.enhance(source, style=self.style, method=self.method, gray=gray, variants=VARIANTS))


@dataclass(frozen=True)
class RestoreJob:
    """`revision` changes with the library."""

    model: Model
    space: Space
    colorize: bool
    pad: str | None
    within: str
    own: OwnReference | None
    confirmed: tuple[Confirmation, ...]
    instead: EnhanceJob | None
    revision: str

    def run(self, client: Client, source: Source) -> Outcome:
        """Try the photo's own reference, then the library, and then what is to be done instead."""
        restore = partial(
            Client.restore, photo=source, model=self.model, space=self.space, colorize=self.colorize, pad=self.pad
        )
        if own := self.own:
            confirmed = [word for word in self.confirmed if word.reference in (own.name, None)]
            with Client.for_reference(own.read(), name=own.name) as one_off:
                result = restore(one_off, each=True, confirmed=confirmed)
            if result.recipe or result.candidates:
                return Outcome(result, matched_own=True)

        try:
            outcome = Outcome(restore(client, each=True, within=self.within, confirmed=self.confirmed))
        except EmptyLibraryError:
            nothing = untouched(source, metadata=Metadata.NO_LOCATION)
            outcome = Outcome(replace(nothing, status="no_match", message="The library is empty."), empty_library=True)
        except NotFoundError:
            missing = {f"the folder “{self.within}”": self.within, "a reference that you chose": self.confirmed}
            raise UsageError(f"The library lacks {' or '.join(filter(missing.get, missing))}.") from None
        if outcome.result.recipe or not self.instead:
            return outcome
        enhanced = self.instead.run(client, source).result
        traffic = outcome.result.traffic + replace(enhanced.traffic, photos=0, photo_bytes=0)
        return Outcome(replace(enhanced, traffic=traffic))


def settings_of(result: Result) -> dict[str, float]:
    """Return where each slider stands for a result, or nothing if its method has no sliders."""
    if result.recipe is None or result.recipe.method != Method.AUTO:
        return {}
    return result.recipe.correction.model_dump(include=set(CONTROLS))

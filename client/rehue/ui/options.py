"""The CLI's options as query parameters. Ranges are checked where the CLI's are, by the client."""

from typing import Annotated, Literal, Self

from fastapi import Request
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from rehue.transport.traffic import Link
from rehue_shared.choices import Metadata, Method, Model, Space, Unmatched
from rehue_shared.errors import UsageError
from rehue_shared.options import DEFAULT_MARGIN

Flag = Annotated[bool, BeforeValidator(lambda value: value or True)]  # "?rectify" alone turns it on


class Options(BaseModel):
    """A misspelled option is refused, since ignoring it could publish a photo's location."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @classmethod
    async def of(cls, request: Request) -> Self:
        """Read a request's query, where a name may be spelled with a dash or an underscore."""
        given = {name.replace("-", "_"): value for name, value in request.query_params.items() if name != "secret"}
        if unknown := sorted(given.keys() - cls.model_fields.keys()):
            known = ", ".join(sorted(cls.model_fields)).replace("_", "-")
            raise UsageError(f"There is no option {unknown[0]!r} here. The options are: {known}.")
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            fault = error.errors()[0]
            raise UsageError(f"{fault['input']!r} is no value for {fault['loc'][0]}. {fault['msg']}.") from None


class Restoring(Options):
    """How to restore."""

    model: Model = Model.LIGHT
    space: Space = Space.RGB
    rectify: Flag = False
    margin: float = DEFAULT_MARGIN
    colorize: Flag = False


class Enhancing(Options):
    """How to enhance."""

    style: str | None = None
    method: Method = Method.AUTO


class Output(Options):
    """What to make of a result."""

    output: Literal["image", "recipe", "lut"] = "image"
    strength: float = 1.0
    format: str | None = None
    quality: int | None = None
    max_size: int | None = None
    metadata: Metadata | None = None


class PageRestoring(Restoring):
    """`reference` is the id of a held image to match in place of the library."""

    reference: str | None = None
    reference_name: str | None = None


class ScriptRestoring(Restoring, Output):
    """The options of /api/restore."""

    unmatched: Unmatched = Unmatched.SKIP
    link: Link | None = None


class ScriptEnhancing(Enhancing, Output):
    """The options of /api/enhance. An answer holds one picture, so `variant` picks it: 1 is the best."""

    variant: int = 1
    link: Link | None = None

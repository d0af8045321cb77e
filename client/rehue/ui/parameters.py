"""The options of the routes for apps: the CLI's, as query parameters or form fields."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from rehue.rendering import Encoded
from rehue.result import Result
from rehue.transport.traffic import Link
from rehue_shared.choices import Metadata, Method, Model, Space, Unmatched
from rehue_shared.errors import UsageError
from rehue_shared.images import output_format
from rehue_shared.options import check_encoding

Flag = Annotated[bool, BeforeValidator(lambda value: value or True)]  # "?rectify" alone turns it on


class Parameters(BaseModel):
    """Those of both jobs. A misspelled one is refused, since ignoring it could publish a photo's location."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)

    output: Literal["image", "report", "recipe", "lut"] = "image"
    """What to answer with: the picture, the whole report, the recipe, or the global part as a `.cube` file."""
    strength: float = 1.0
    """0 is the photo and 1 the whole correction. Enhance goes up to 2."""
    format: str | None = None
    """jpg, png, webp, tif, avif or heic. By default, the photo's."""
    quality: int | None = None
    """1 to 100. By default, no loss shows."""
    max_size: int | None = None
    """Shrink the longer side to this many pixels."""
    metadata: Metadata | None = None
    """What the picture keeps. By default no-location in restore, and all in enhance."""
    name: str | None = None
    """A template for the names in a ZIP, such as {sku}-{n}."""
    link: Link | None = None
    """Add to the report an estimate of the time on such a network."""

    @classmethod
    def read(cls, pairs: Sequence[tuple[str, str]]) -> Self:
        """Read names, spelled with a dash or an underscore, and their values. Only `set` may have several."""
        given: dict[str, Any] = {name.replace("-", "_"): value for name, value in pairs}
        if unknown := sorted(given.keys() - cls.model_fields.keys()):
            known = ", ".join(sorted(cls.model_fields)).replace("_", "-")
            raise UsageError(f"There is no option {unknown[0]!r} here. The options are: {known}.")
        if "set" in given:
            given["set"] = [value for name, value in pairs if name == "set"]
        try:
            parameters = cls.model_validate(given)
        except ValidationError as error:
            fault = error.errors()[0]
            raise UsageError(f"{fault['input']!r} is no value for {fault['loc'][0]}. {fault['msg']}.") from None
        check_encoding(parameters.quality, parameters.max_size)
        output_format(None, parameters.format)
        return parameters

    def encode(self, result: Result) -> Encoded:
        """Return a result's picture as these options ask."""
        return result.encode(self.format, self.quality, self.max_size, self.metadata)


class RestoreParameters(Parameters):
    """The options of /api/restore."""

    model: Model = Model.LIGHT
    """How to explain the difference between the photo and its reference."""
    space: Space = Space.RGB
    """Where the linear and piecewise models are fitted."""
    rectify: Flag = False
    """Crop and straighten the main object."""
    each: Flag = False
    """Crop every object. The answer is then a ZIP of the crops, with report.csv."""
    margin: float | None = None
    """Room around a crop, in percent of the object."""
    pad: str | None = None
    """Center a crop on white of this shape, such as 1:1."""
    within: str | None = None
    """Match against this folder of the library only."""
    colorize: Flag = False
    """Give a gray photo its reference's colors."""
    unmatched: Unmatched = Unmatched.SKIP
    """What to do with a photo of no known object."""


class EnhanceParameters(Parameters):
    """The options of /api/enhance."""

    style: str | None = None
    """The name of a trained style."""
    method: Method = Method.AUTO
    """How to find the adjustment."""
    variant: int = 1
    """Which reading to answer with: 1 is the best. If fewer differ visibly, the last."""
    set: list[str] = Field(default_factory=list)
    """Fix a control, as in exposure=0.5. May be repeated."""
    gray: str | None = None
    """X,Y of a spot to make neutral, in fractions of the upright photo."""
    series: Flag = False
    """Make the form's photos of one scene look alike. The answer is then a ZIP, or a list of reports."""

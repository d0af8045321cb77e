"""The options that users pick by name. Light to import, so that `--help` can list them."""

from enum import StrEnum


class Model(StrEnum):
    """How `restore` explains the difference between photo and reference."""

    LIGHT = "light"
    GLOBAL = "global"
    LINEAR = "linear"
    PIECEWISE = "piecewise"


class Space(StrEnum):
    """The color space of the linear and piecewise models."""

    RGB = "rgb"
    LAB = "lab"


class Unmatched(StrEnum):
    """What `restore` does with a photo of no known object."""

    SKIP = "skip"
    COPY = "copy"
    ENHANCE = "enhance"


class Method(StrEnum):
    """How `enhance` finds its adjustment."""

    AUTO = "auto"
    PAPER_3176 = "paper-3176"
    PAPER_2744 = "paper-2744"


class Metadata(StrEnum):
    """What an output keeps of its input's metadata. The color profile always stays."""

    ALL = "all"
    NO_LOCATION = "no-location"
    NONE = "none"


class FeatureKind(StrEnum):
    """The local features of a library."""

    SIFT = "sift"
    SURF = "surf"

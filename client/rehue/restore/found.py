"""A known object in a photo, and the evidence for it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rehue.restore.verify.match import Match


@dataclass(frozen=True)
class FoundObject:
    """One of a result's `objects`."""

    match: "Match" = field(repr=False)
    glare: float
    """The share of the object that is blown out."""

    @property
    def reference(self) -> str:
        """The name of its reference."""
        return self.match.reference

    def report(self) -> dict[str, Any]:
        """Return the evidence as JSON data. The outline runs clockwise from the object's top left."""
        return {
            "reference": self.reference,
            "sha256": self.match.sha256,
            "inliers": int(self.match.inliers),
            "coverage": round(float(self.match.coverage), 3),
            "outline": [[round(float(x), 4), round(float(y), 4)] for x, y in self.match.outline],
            "glare": round(float(self.glare), 4),
        }

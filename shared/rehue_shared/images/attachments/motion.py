"""A motion photo's video, and the XMP by which Android finds it and the gain map."""

from collections.abc import Sequence
from dataclasses import dataclass

from rehue_shared.choices import Metadata
from rehue_shared.images.attachments.samsung import MOTION_VIDEO, Record, carry_records, carry_video
from rehue_shared.images.metadata.change import Change
from rehue_shared.images.metadata.rdf import Tree, packet_of

_NAMESPACES = {
    "GCamera": "http://ns.google.com/photos/1.0/camera/",
    "Container": "http://ns.google.com/photos/1.0/container/",
    "Item": "http://ns.google.com/photos/1.0/container/item/",
}
_TIMESTAMPS = ("MotionPhotoPresentationTimestampUs", "MicroVideoPresentationTimestampUs")


@dataclass(frozen=True)
class Motion:
    """What follows the pictures in a file."""

    video: bytes = b""
    records: tuple[Record, ...] = ()
    """Samsung's. The one for the motion video is empty, and stands for `video`."""
    timestamp: str = "-1"
    """Of the video's frame that the photo shows, in microseconds."""

    @property
    def names(self) -> list[str]:
        """What is lost without it."""
        has_video = self.video or any(record.is_video for record in self.records)
        return ["motion video"] if has_video else ["maker notes"] if self.records else []

    @property
    def media_type(self) -> str:
        return "video/quicktime" if self.video[8:12] == b"qt  " else "video/mp4"

    def pointer(self, length: int, *, in_jpeg: bool) -> bytes:
        """Return the XMP that declares the video, which starts `length` bytes before the file's end."""
        values: dict[str, object] = {"MotionPhoto": 1, "MotionPhotoVersion": 1, _TIMESTAMPS[0]: self.timestamp}
        if in_jpeg:  # the older spelling, which is all that some galleries read
            values |= {"MicroVideo": 1, "MicroVideoVersion": 1, "MicroVideoOffset": length}
            values[_TIMESTAMPS[1]] = self.timestamp
        return packet_of(_NAMESPACES, {f"GCamera:{name}": value for name, value in values.items()})


def read_motion(video: bytes, records: Sequence[Record], xmp: Sequence[bytes]) -> Motion:
    """Gather a file's video, from among Samsung's records unless it was found elsewhere."""
    video = video or next((record.data for record in records if record.name == MOTION_VIDEO and record.is_video), b"")
    emptied = [record._replace(data=b"") if record.name == MOTION_VIDEO else record for record in records]
    camera = Tree(xmp[:1]).find(_NAMESPACES["GCamera"]) if video else {}
    timestamp = next((camera[name].text for name in _TIMESTAMPS if name in camera), Motion.timestamp)
    return Motion(video, tuple(emptied), timestamp)


def carry_motion(motion: Motion, change: Change) -> tuple[Motion, list[str]]:
    """Return what an output carries, and the names of what was left out. A crop must not show the rest in a video."""
    if change.metadata == Metadata.NONE or change.is_cropped:
        return Motion(), motion.names
    video, lost = carry_video(motion.video, change)
    records = [record for record in motion.records if video or not record.name.startswith(b"MotionPhoto_")]
    records, dropped = carry_records(records, change)
    return Motion(video, tuple(records), motion.timestamp), lost + dropped


def directory_of(items: Sequence[tuple[str, str, int, int]]) -> bytes:
    """Return the XMP that lists a file's parts, each by its meaning, media type, length and the padding after it."""
    entries = "".join(
        f'<rdf:li rdf:parseType="Resource"><Container:Item Item:Semantic="{meaning}" Item:Mime="{media_type}" '
        f'Item:Length="{length}" Item:Padding="{padding}"/></rdf:li>'
        for meaning, media_type, length, padding in items
    )
    return packet_of(_NAMESPACES, {}, f"<Container:Directory><rdf:Seq>{entries}</rdf:Seq></Container:Directory>")

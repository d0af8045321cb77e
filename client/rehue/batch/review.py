"""One HTML page that shows every photo of a run before and after, the doubtful ones first."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from hashlib import sha256
from html import escape
from pathlib import Path

from rehue.batch.doubts import Doubt, cutout
from rehue.batch.report import PhotoReport
from rehue.result import Result
from rehue_shared.errors import RehueError
from rehue_shared.files import write_file
from rehue_shared.images import encode_pixels

SHEET_QUALITY = 85

_STYLE = """
:root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif }
body { max-width: 110rem; margin: 2rem auto; padding: 0 1rem }
label { margin-right: 1.2rem; white-space: nowrap }
main { display: grid; gap: 2rem 1.5rem; grid-template-columns: repeat(auto-fill, minmax(min(100%, 34rem), 1fr)) }
figure { margin: 0; overflow-wrap: anywhere }
img { width: 100%; aspect-ratio: 5 / 2; object-fit: contain; border-radius: 6px; background: #8881 }
small { display: block; opacity: .75 }
.doubtful { grid-column: 1 / -1; border-left: 4px solid #d90; padding-left: 1rem }
.doubtful > a img { max-width: 54rem }
.place { display: flex; flex-wrap: wrap; gap: 1rem; margin-top: 1rem }
.place figure { width: 14rem }
.place img { aspect-ratio: 1 }
"""


def picture_doubt(doubt: Doubt, result: Result, path: Path, photo: Path) -> Doubt:
    """Write the doubtful part of the photo to `path`."""
    pixels = cutout(result.source, doubt.choices[0].outline)
    write_file(path, encode_pixels(pixels, "jpg", quality=SHEET_QUALITY), like=photo)
    return replace(doubt, picture=path)


def write_review(folder: Path, reports: Sequence[PhotoReport], thumbnail: Callable[[str], bytes] | None) -> Path:
    """Write the page beside the sheets in `folder`, and return it. `thumbnail` gives a reference's picture."""

    @cache
    def reference_picture(name: str) -> Path | None:
        path = folder / f"reference-{sha256(name.encode()).hexdigest()[:12]}.jpg"
        try:
            if thumbnail:
                write_file(path, thumbnail(name))
                return path
        except RehueError:  # such as a token that may match, but not see the library
            pass
        return None

    counts = Counter(report.status for report in reports)
    filters = "".join(
        f'<label><input type="checkbox" id="{status}" checked> {number} {status.replace("_", " ")}</label>'
        for status, number in counts.items()
    )
    hiding = "".join(f"body:has(#{status}:not(:checked)) .{status} {{ display: none }}\n" for status in counts)
    # Those without a picture come last, since a bare caption would leave a hole.
    ordered = sorted(reports, key=lambda report: (not report.doubts, report.sheet is None))
    figures = "\n".join(_figure(report, reference_picture) for report in ordered)
    html = (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>rehue: before and after</title>\n<style>{_STYLE}{hiding}</style>\n"
        f"<h1>Before and after</h1>\n<p>{filters}</p>\n<main>\n{figures}\n</main>\n</html>\n"
    )
    page = folder / "index.html"
    write_file(page, html.encode(errors="replace"))
    return page


def _figure(report: PhotoReport, reference_picture: Callable[[str], Path | None]) -> str:
    sheet = _image(report.sheet, "Before and after")
    caption = _caption(f"{'Doubtful: ' if report.doubts else ''}{report.input}", report.message)
    if not report.doubts:
        return f'<figure class="{report.status}">{sheet}{caption}</figure>'
    places = "".join(_place(doubt, reference_picture) for doubt in report.doubts)
    return f'<figure class="{report.status} doubtful">{caption}{sheet}{places}</figure>'


def _place(doubt: Doubt, reference_picture: Callable[[str], Path | None]) -> str:
    figures = [_image(doubt.picture, "The doubtful part of the photo") + _caption("In the photo", "")]
    for choice in doubt.choices:
        remark = f"{'Named' if choice is doubt.named else 'Candidate'}, confidence {choice.confidence:.2f}"
        figures.append(_image(reference_picture(choice.reference), "Reference") + _caption(choice.reference, remark))
    return f'<div class="place">{"".join(f"<figure>{figure}</figure>" for figure in figures)}</div>'


def _image(path: Path | None, description: str) -> str:
    return f'<a href="{path.name}"><img loading="lazy" src="{path.name}" alt="{description}"></a>' if path else ""


def _caption(title: str, remark: str) -> str:
    return f"<figcaption><b>{escape(title)}</b><small>{escape(remark)}</small></figcaption>"

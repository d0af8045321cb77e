"""One HTML page that shows every photo of a run before and after."""

from collections import Counter
from collections.abc import Sequence
from html import escape
from pathlib import Path

from rehue.batch.report import PhotoReport
from rehue_shared.files import write_file

_STYLE = """
:root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif }
body { max-width: 110rem; margin: 2rem auto; padding: 0 1rem }
label { margin-right: 1.2rem; white-space: nowrap }
main { display: grid; gap: 2rem 1.5rem; grid-template-columns: repeat(auto-fill, minmax(min(100%, 34rem), 1fr)) }
figure { margin: 0; overflow-wrap: anywhere }
img { width: 100%; aspect-ratio: 5 / 2; object-fit: contain; border-radius: 6px; background: #8881 }
small { display: block; opacity: .75 }
"""


def write_review(folder: Path, reports: Sequence[PhotoReport]) -> Path:
    """Write the page beside the sheets in `folder`, and return it. Sheets load as they scroll into view."""
    counts = Counter(report.status for report in reports)
    filters = "".join(
        f'<label><input type="checkbox" id="{status}" checked> {number} {status.replace("_", " ")}</label>'
        for status, number in counts.items()
    )
    hiding = "".join(f"body:has(#{status}:not(:checked)) .{status} {{ display: none }}\n" for status in counts)
    pictured_first = sorted(reports, key=lambda report: report.sheet is None)  # a bare caption would leave a hole
    figures = "\n".join(map(_figure, pictured_first))
    html = (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>rehue: before and after</title>\n<style>{_STYLE}{hiding}</style>\n"
        f"<h1>Before and after</h1>\n<p>{filters}</p>\n<main>\n{figures}\n</main>\n</html>\n"
    )
    page = folder / "index.html"
    write_file(page, html.encode(errors="replace"))
    return page


def _figure(report: PhotoReport) -> str:
    sheet = report.sheet and report.sheet.name
    image = f'<a href="{sheet}"><img loading="lazy" src="{sheet}" alt="Before and after"></a>' if sheet else ""
    caption = f"<b>{escape(str(report.input))}</b><small>{escape(report.message)}</small>"
    return f'<figure class="{report.status}">{image}<figcaption>{caption}</figcaption></figure>'

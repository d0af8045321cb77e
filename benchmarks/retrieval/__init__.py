"""Matching: right and wrong answers, bytes, what each idea in the shortlist is worth, and SURF beside SIFT."""

import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from benchmarks.harness import Plot, Setup, Table
from benchmarks.retrieval import libraries, scoring
from benchmarks.retrieval.trials import (
    COLUMNS,
    Photo,
    Trial,
    figures,
    glance,
    load_photos,
    one_thread,
    search,
    side_by_side,
)
from rehue_server.retrieval.postings import Index, Subset
from rehue_server.store import open_store
from rehue_shared.choices import FeatureKind

PAIRS = 30
SURF_DISTRACTORS = 353  # for a library of 500


def run(setup: Setup) -> list[Table | Plot]:
    """Measure on the whole library, and SURF, in a full run, on a small one."""
    photos = load_photos(setup, "photos", short=30)
    with one_thread(), open_store(setup.library()) as store:
        index, entries, ranked = store.index(), libraries.entries_of(store), list(map(glance, photos))
        return [
            _answers(setup, photos, index, {Path(name).stem: key for key, (name, _) in entries.items()}),
            *scoring.recall_against_bytes(photos, ranked, index),
            scoring.ablation(photos, ranked, index, entries),
            *([_surf(setup, photos[::3])] if setup.full else []),
        ]


def _answers(setup: Setup, photos: Sequence[Photo], index: Index, ids: Mapping[str, int]) -> Table:
    def withheld(photo: Photo) -> Trial:
        return search(Photo(photo.preview, ()), Subset(index, np.array([ids[photo.shows[0]]]), invert=True))

    pairs = side_by_side(photos, PAIRS if setup.full else 5)
    runs = {
        "Known objects": [search(photo, index) for photo in photos],
        "Strangers": [search(photo, index) for photo in load_photos(setup, "strangers", short=8)],
        "Known objects, their reference withheld": list(map(withheld, photos[::7])),
        "Two photos side by side": [search(pair, index) for pair in pairs],
    }
    return Table(
        f"Matching with {index.size:,} references",
        "Right is the photo's own reference as the main object, both references for a pair, and no match for a "
        "stranger. Wrong is any other main object. Bytes are the bodies of all a photo's requests. The client's time "
        "is the median CPU time of its features, coding and pixel check. Four of the 300 known photos do not show "
        "their reference: two are of other editions, one is of another painting, and one is a placeholder.",
        ["", *COLUMNS, "Client, ms"],
        [[name, *figures(run), _client_time(run)] for name, run in runs.items()],
    )


def _surf(setup: Setup, photos: Sequence[Photo]) -> Table:
    references, distractors = (sorted((setup.data / "restore" / f).iterdir()) for f in ("references", "distractors"))
    distractors = distractors[:: len(distractors) // SURF_DISTRACTORS][:SURF_DISTRACTORS]
    rows: list[list[str | int | float]] = []
    for kind in FeatureKind:
        with libraries.trained_on(setup.work / f"library-{kind}", references, distractors, kind) as store:
            run = [search(photo, store.index()) for photo in photos]
        rows.append([kind.upper(), *figures(run), _client_time(run)])
    method = (
        f"Libraries of {len(references) + len(distractors)}, each with a codec and a tree trained on its distractors."
    )
    return Table("SURF beside SIFT", method, ["", *COLUMNS, "Client, ms"], rows)


def _client_time(trials: Sequence[Trial]) -> float:
    return 1000 * statistics.median(trial.client_seconds for trial in trials)

"""Restoring in the wild: cards, editions, packs and scenes, and how often each band of confidence is right."""

import csv
import shutil
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.color_figures import WILD_SIDE, wild_figures
from benchmarks.harness import Plot, Setup, Table
from benchmarks.retrieval.trials import one_thread
from rehue import Client
from rehue.restore import PREVIEW_SIDE
from rehue.restore.search.conversation import find_objects
from rehue_server.retrieval.matcher import answer_match
from rehue_server.retrieval.postings import Subset
from rehue_server.store import open_store
from rehue_server.store.contract import all_records
from rehue_shared.choices import Model
from rehue_shared.images import open_image

MAIN_ONLY = ("packs", "shoots", "places")  # other packs on the shelf and other views of the site may be named too
WITHHELD = ("cards", "cards-made", "editions-made", "packs", "packs-made")
BANDS = (0, 0.25, 0.5, 0.65, 0.8, 0.9, 1.001)
SHORT_STEP = 6  # a short run takes every so manyth photo


@dataclass(frozen=True)
class Shot:
    """A photo, with its row of truth.csv."""

    path: Path
    truth: dict[str, str]

    @property
    def shows(self) -> Counter[str]:
        """The things in it."""
        return Counter(self.truth["shows"].split())


@dataclass(frozen=True)
class Answer:
    """What became of a shot."""

    shot: Shot
    named: list[tuple[str, float]]
    """Things and confidences."""
    candidates: list[tuple[str, float]]
    figures: dict[str, float]


def run(setup: Setup) -> list[Table | Plot]:
    """Restore wild/restore among the library's other references, and again without each photo's own."""
    folder = setup.data / "wild/restore"
    paths = {path.stem: path for path in (folder / "photos").rglob("*.*")}
    with (folder / "truth.csv").open(newline="") as file:
        shots = [Shot(paths[row["photo"]], row) for row in csv.DictReader(file)][:: 1 if setup.full else SHORT_STEP]
    library = _library(setup, folder)
    with one_thread():
        with Client(data=library) as client:
            answers, size = [_restore(client, shot, folder) for shot in shots], sum(1 for _ in client.references)
        withheld = _withheld(library, [shot for shot in shots if shot.shows and shot.truth["group"] in WITHHELD])
    return [_groups(answers, size), _withheld_table(withheld), _bands(answers, withheld)]


def _thing(reference: str) -> str:
    return Path(reference).stem.split("~")[0]


def _library(setup: Setup, folder: Path) -> Path:
    library = setup.library().with_name(f"{setup.library().name}-wild")
    if not library.exists():
        unfinished = shutil.copytree(setup.library(), library.with_suffix(".part"), dirs_exist_ok=True)
        with Client(data=unfinished) as client:
            for path in sorted((folder / "references").iterdir()):
                client.references.add(f"wild/{path.name}", path)
        unfinished.rename(library)
    return library


def _restore(client: Client, shot: Shot, folder: Path) -> Answer:
    result = client.restore(shot.path)
    objects = result.objects[:1] if shot.truth["group"] in MAIN_ONLY else result.objects
    named = [(_thing(found.reference), found.confidence) for found in objects]
    figures = {"up": float(result.traffic.up.total()), "down": float(result.traffic.down.total())}
    if any(thing in shot.shows for thing, _ in named):
        figures |= wild_figures(folder, shot.truth, result.source.preview(WILD_SIDE).pixels, result.preview(WILD_SIDE))
    return Answer(shot, named, [(_thing(each.reference), each.confidence) for each in result.candidates], figures)


def _withheld(library: Path, shots: Sequence[Shot]) -> list[Answer]:
    with open_store(library) as store:
        index, ids = store.index(), defaultdict(list)
        for record in all_records(store.references):
            ids[_thing(record.info.name)].append(record.id)

        def answer(shot: Shot) -> Answer:
            others = Subset(index, np.array([id_ for thing in shot.shows for id_ in ids[thing]]), invert=True)
            source = open_image(shot.path)
            search = find_objects(
                source.preview(PREVIEW_SIDE),
                ask=lambda body: answer_match(body, others),
                codec=index.vocabulary.codec,
                model=Model.LIGHT,
                source=source,
            )
            named, doubts = (
                [(_thing(match.reference), match.confidence) for match in matches]
                for matches in (search.matches, search.doubts)
            )
            return Answer(shot, named, doubts, {})

        return list(map(answer, shots))


def _by_group(answers: Sequence[Answer]) -> dict[str, list[Answer]]:
    groups = defaultdict(list)
    for answer in answers:
        groups[answer.shot.truth["group"]].append(answer)
    return dict(sorted(groups.items()))


def _groups(answers: Sequence[Answer], size: int) -> Table:
    rows: list[list[str | int | float]] = []
    for group, members in _by_group(answers).items():
        named = [(Counter(thing for thing, _ in each.named), each.shot.shows) for each in members]
        known = [each.figures for each in members if each.shot.shows]
        up, down, ghost, before, after = (
            [figures[name] for figures in known if name in figures]
            for name in ("up", "down", "ghost", "delta_e_before", "delta_e")
        )
        objects = sum(shows.total() for _, shows in named)
        rows.append(
            [
                group,
                len(members),
                objects,
                sum((names & shows).total() for names, shows in named) / objects if objects else "",
                sum((names - shows).total() for names, shows in named),
                *(round(statistics.fmean(sizes)) if sizes else "" for sizes in (up, down)),
                max(ghost, default=""),
                f"{statistics.fmean(before):.1f} → {statistics.fmean(after):.1f}" if after else "",
            ]
        )
    return Table(
        f"Cards, editions, packs and scenes among {size:,} references",
        "Default options. Found is the share of the known objects that were named, and wrong the number of names that "
        "a photo does not show. For packs and scenes only the main object counts. Bytes are the mean over photos of "
        "known objects. Ghost is the change, in CIELAB, that no single mapping of colors explains where no flat object "
        "is. A `-made` group is real artwork shot by a simulated camera.",
        ["", "Photos", "Objects", "Found", "Wrong", "Bytes up", "Bytes down", "Worst ghost", "ΔE00"],
        rows,
    )


def _withheld_table(answers: Sequence[Answer]) -> Table:
    rows: list[list[str | int | float]] = []
    for group, members in _by_group(answers).items():
        named = [confidence for each in members for _, confidence in each.named]
        rows.append([group, len(members), len(named), max(named, default="")])
    return Table(
        "With each photo's own references withheld",
        "Named counts names, all of them wrong. For cards they are other printings with the same painting, which stay "
        "in the library, and for packs other flavors of one product line.",
        ["", "Photos", "Named", "Highest confidence"],
        rows,
    )


def _bands(answers: Sequence[Answer], withheld: Sequence[Answer]) -> Table:
    def verdicts(run: Sequence[Answer], low: float, high: float) -> list[bool]:
        return [
            thing in each.shot.shows
            for each in run
            for thing, confidence in [*each.named, *each.candidates]
            if low <= confidence < high
        ]

    rows: list[list[str | int | float]] = []
    for low, high in pairwise(BANDS):
        plain, both = verdicts(answers, low, high), verdicts([*answers, *withheld], low, high)
        cells = [cell for run in (plain, both) for cell in (len(run), statistics.fmean(run) if run else "")]
        rows.append([f"{low:g} to {min(high, 1):g}", *cells])
    return Table(
        "How often a confidence is right",
        "Objects have 0.5 or more, and candidates less. The last two columns add the runs with withheld references.",
        ["Confidence", "Names", "Right", "Names, with withheld", "Right, with withheld"],
        rows,
    )

"""What each idea in the shortlist is worth, from the paper's plain scoring up, and what each byte is worth."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from benchmarks.harness import Plot, Table
from benchmarks.retrieval.trials import Photo
from rehue.restore.search.selection import request_of
from rehue_server.retrieval.entry import Entry
from rehue_server.retrieval.findings import QUICK
from rehue_server.retrieval.keypoints import Keypoints
from rehue_server.retrieval.matcher import answer_match
from rehue_server.retrieval.postings import Index
from rehue_server.retrieval.voting import cast_votes, shortlist
from rehue_shared.arrays import Floats, Integers
from rehue_shared.features import Features
from rehue_shared.wire.match import MatchReply, MatchRequest

COUNTS = (16, 24, 32, 44, 64, 128, 256)
ABLATED = (44, 128)


def recall_against_bytes(photos: Sequence[Photo], ranked: Sequence[Features], index: Index) -> tuple[Table, Plot]:
    """Send a fixed number of features once, and count the right first offers."""
    rows: list[list[int | float]] = []
    for count in COUNTS:
        bodies = _bodies(photos, ranked, index, count)
        offers = (MatchReply.from_bytes(answer_match(body, index)).offers for body in bodies)
        right = [bool(got) and Path(got[0].name).stem in photo.shows for photo, got in zip(photos, offers, strict=True)]
        rows.append([count, round(np.mean([len(body) for body in bodies])), float(np.mean(right))])
    method = "One request with the best features of the first, smallest copy. The server offers from eight inliers."
    line = [(float(size), float(recall)) for _, size, recall in rows]
    return (
        Table("Recall against bytes", method, ["Features", "Bytes up", "Right reference offered"], rows),
        Plot("recall-bytes", "Recall against bytes", "Bytes up", "Right reference", {"One request": line}, log_x=True),
    )


def ablation(
    photos: Sequence[Photo], ranked: Sequence[Features], index: Index, entries: Mapping[int, tuple[str, Entry]]
) -> Table:
    """Rank the library in three ways, before any verification."""
    ways: dict[str, Callable[[MatchRequest], Integers]] = {
        "The paper's: TF-IDF of the nearest words": _plain_scoring(index, entries),
        "Several words a feature, weighted by code distance": lambda request: _by_votes(request, index),
        "rehue: the same, if the votes agree on a placement": lambda request: _by_agreement(request, index),
    }
    ids = {Path(name).stem: reference for reference, (name, _) in entries.items()}
    cells: dict[str, list[str | float]] = {name: [name] for name in ways}
    for count in ABLATED:
        bodies = _bodies(photos, ranked, index, count)
        requests = [MatchRequest.from_bytes(body, index.vocabulary.codec) for body in bodies]
        for name, way in ways.items():
            tops = [(ids[photo.shows[0]], way(asked)[:10]) for photo, asked in zip(photos, requests, strict=True)]
            cells[name] += [float(np.mean([right in top[:depth] for right, top in tops])) for depth in (1, 10)]
    columns = [f"{count} features, {depth}" for count in ABLATED for depth in ("first", "in the first ten")]
    method = "The share of photos whose reference leads the shortlist, before verification. All use the same tree."
    return Table("Scoring the shortlist", method, ["", *columns], list(cells.values()))


def _bodies(photos: Sequence[Photo], ranked: Sequence[Features], index: Index, count: int) -> list[bytes]:
    codec = index.vocabulary.codec
    pairs = zip(photos, ranked, strict=True)
    return [request_of(features[:count], photo.preview, codec).to_bytes(codec) for photo, features in pairs]


def _plain_scoring(index: Index, entries: Mapping[int, tuple[str, Entry]]) -> Callable[[MatchRequest], Integers]:
    """The cosine between the TF-IDF vectors of photo and reference."""
    counted = {reference: np.unique(entry.words, return_counts=True) for reference, (_, entry) in entries.items()}
    holders = np.bincount(np.concatenate([words for words, _ in counted.values()]), minlength=index.vocabulary.words)
    idf = np.log(len(entries) / np.maximum(holders, 1))
    norms = np.ones(max(entries) + 1)
    for reference, (words, counts) in counted.items():
        norms[reference] = np.linalg.norm(idf[words] * counts)

    def rank(request: MatchRequest) -> Integers:
        words = index.vocabulary.tree.nearest(request.coefficients, count=1, beam=QUICK.effort.beam)[:, 0]
        postings = index.postings(words)
        return _best_first(np.bincount(postings.references, idf[words[postings.asked]] ** 2, len(norms)) / norms)

    return rank


def _by_votes(request: MatchRequest, index: Index) -> Integers:
    votes = cast_votes(request.coefficients, index, QUICK.effort)
    return _best_first(np.bincount(votes.references, votes.weights))


def _by_agreement(request: MatchRequest, index: Index) -> Integers:
    photo = Keypoints.of(request.points, request.sizes, request.angles, request.aspect)
    references, scores = shortlist(photo, request.coefficients, index, QUICK.effort)
    return references[scores > 0]


def _best_first(scores: Floats | Integers) -> Integers:
    return np.argsort(-scores)

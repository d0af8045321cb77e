from dataclasses import dataclass

import numpy as np

from rehue_server.retrieval.codes import code_distances, code_keypoints, offset_bits, posting_codes
from rehue_server.retrieval.entry import StoredFeatures, index_features
from rehue_server.retrieval.findings import QUICK
from rehue_server.retrieval.keypoints import Keypoints
from rehue_server.retrieval.postings import Postings
from rehue_server.retrieval.vocabulary import default_vocabulary
from rehue_server.retrieval.voting import Effort, cast_votes, shortlist

RANDOM = np.random.default_rng(0)
PHOTO = Keypoints.of(RANDOM.random((12, 2)), np.full(12, 0.02), RANDOM.random(12), 1.0)
SEEN = RANDOM.normal(size=(12, 32)).astype(np.float32)


@dataclass
class ListIndex:
    """References given as (keypoints, coefficients), searched in the plainest way."""

    references: list
    vocabulary = default_vocabulary()
    size = 1000

    def postings(self, words):
        rows = []
        for number, (keypoints, coefficients) in enumerate(self.references):
            features = StoredFeatures(1.0, keypoints, coefficients, np.zeros((len(coefficients), 3)))
            entry = index_features(features, swatch=b"", vocabulary=self.vocabulary)
            asked, hits = np.nonzero(words[:, None] == entry.words)
            rows.append((asked, np.full(len(asked), number), entry.codes[hits]))
        asked, references, codes = map(np.concatenate, zip(*rows, strict=True))
        return Postings(asked, references, codes, np.bincount(asked, minlength=len(words)))


def test_a_code_distance_counts_the_thresholds_between_two_offsets():
    stored, sent = np.full((1, 32), -1.0), np.full((2, 32), -1.0)
    sent[1, :3] = [-0.2, 0.2, 1.0]
    codes = posting_codes(stored, np.uint8([[1, 2, 3, 4]])).repeat(2, axis=0)
    assert code_distances(codes, offset_bits(sent), np.arange(2)).tolist() == [0, 1 + 2 + 3]
    assert code_keypoints(codes, np.array([1]))[0].tolist() == [1, 2, 3, 4]


def test_a_nearer_code_casts_a_heavier_vote():
    blurred = SEEN + RANDOM.normal(0, 0.2, SEEN.shape).astype(np.float32)
    votes = cast_votes(SEEN, ListIndex([(PHOTO, blurred), (PHOTO, SEEN)]), QUICK.effort)
    far, near = (votes.weights[votes.references == reference] for reference in (0, 1))
    assert 0 < far.mean() < 0.8 * near.mean()


def test_a_feature_that_many_references_have_counts_for_less():
    index = ListIndex([(PHOTO, SEEN), *[(PHOTO[np.arange(1)], SEEN[:1])] * 20])
    votes = cast_votes(SEEN, index, QUICK.effort)
    common, *rare = votes.weights[votes.references == 0]
    assert common < min(rare) / 4


def test_a_long_request_casts_the_votes_of_its_parts():
    index, copies = ListIndex([(PHOTO, SEEN)]), 25
    once, often = (cast_votes(np.tile(SEEN, (count, 1)), index, QUICK.effort) for count in (1, copies))
    assert (
        np.bincount(often.features, often.weights).tolist()
        == np.bincount(once.features, once.weights).tolist() * copies
    )


def test_only_the_references_with_the_most_votes_are_listed():
    index = ListIndex([(PHOTO[np.arange(count)], SEEN[:count]) for count in (3, 12, 2, 8, 5)])
    assert shortlist(PHOTO, SEEN, index, Effort(probes=7, beam=5, longlist=3))[0].tolist() == [1, 3, 4]


def test_few_features_in_the_right_places_beat_many_in_the_wrong_ones():
    shuffled, half = PHOTO[np.roll(np.arange(12), 1)], np.arange(6)
    references, scores = shortlist(PHOTO, SEEN, ListIndex([(shuffled, SEEN), (PHOTO[half], SEEN[half])]), QUICK.effort)
    assert references.tolist() == [1, 0]
    assert scores[0] > 2 * scores[1]


def test_no_postings_give_an_empty_shortlist():
    assert shortlist(PHOTO, SEEN, ListIndex([(PHOTO, -SEEN)]), QUICK.effort)[0].size == 0

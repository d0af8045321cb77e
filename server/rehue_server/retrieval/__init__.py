"""From a photo's features to its reference: tree, postings, votes, verification. docs/matching.md has the method."""

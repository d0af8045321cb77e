"""The inverted file, as both stores keep it: immutable segments, a short tail and tombstones, under a manifest."""

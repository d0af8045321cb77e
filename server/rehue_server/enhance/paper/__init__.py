"""The enhancement paper's method: retrieve, sample, predict features, rank. docs/internals/ranking.md explains it."""

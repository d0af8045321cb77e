"""The enhancement paper's method: retrieve, sample, predict features, rank. docs/ranking.md explains it."""

"""rehue beside its peers. `python -m benchmarks DATA` runs each topic and writes docs/benchmarks.md."""

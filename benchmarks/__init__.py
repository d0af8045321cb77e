"""rehue beside its peers. `python -m benchmarks DATA` runs each topic and writes docs/internals/benchmarks.md."""

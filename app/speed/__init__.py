"""The speed benchmarks. Each gives rows of figures, with ours and the peer's measured in the same run."""

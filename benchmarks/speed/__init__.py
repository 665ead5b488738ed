"""Timings of agreelib, against its peers where it has any: ``python -m benchmarks.speed``."""

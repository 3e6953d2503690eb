"""Benchmarks beside the peers. Run `make bench` on a quiet machine."""

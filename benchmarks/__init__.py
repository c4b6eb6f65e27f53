"""Whole-process timings beside the floor. Run them with `make bench`."""

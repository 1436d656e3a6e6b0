"""Profiling the user's own job, as a page of the Benchmark tab."""

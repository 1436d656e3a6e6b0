"""The same tests on many machines, and their cards ranked together."""

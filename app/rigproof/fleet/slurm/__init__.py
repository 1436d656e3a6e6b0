"""Slurm as a launcher, through its own commands."""

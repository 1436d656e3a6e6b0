"""From samples to the facts of a job: its loops, workers and GPUs."""

"""What a Python stack says that a job is doing."""

"""Who uses the GPUs: now, and in the history."""

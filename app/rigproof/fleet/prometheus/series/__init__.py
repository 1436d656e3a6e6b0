"""Which series are asked for, and how they become samples."""

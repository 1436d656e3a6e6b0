"""Where a user's own job spends its time, and what would speed it up."""

"""Starting or finding a job, and reading its stacks and its use of the machine."""

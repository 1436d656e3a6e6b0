"""The processes that use the GPUs: what they are, what they have used, and ending one."""

"""Compiled players. Each is handed one seat's view and nothing else."""

KERNEL_LABEL = "the bots"

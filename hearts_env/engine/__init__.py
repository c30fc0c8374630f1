"""The only copy of the rules: Numba code over bitboards. Nothing here checks its arguments."""

KERNEL_LABEL = "the rules"

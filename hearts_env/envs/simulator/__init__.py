"""The one path by which tables and their opponents move, and its kernels."""

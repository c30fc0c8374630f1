"""The one class that steps tables and their opponents, and its kernels."""

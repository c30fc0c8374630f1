"""The work that `hearts bench` times."""

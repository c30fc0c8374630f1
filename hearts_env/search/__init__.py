"""The belief about the hidden hands, and `master`, which searches over it."""

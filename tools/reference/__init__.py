"""Writes docs/reference/ from the docstrings, the commands' help and the encoders' layouts."""

"""The report: a fixed protocol from checkpoints to tables and a figure."""

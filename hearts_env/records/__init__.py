"""Hands kept as JSON Lines: writing, reading, checking and replaying them."""

from hearts_env.records.arrays import record_arrays
from hearts_env.records.record import Record, read_records, write_records

__all__ = ["Record", "read_records", "record_arrays", "write_records"]

"""Hands in files: writing, reading, checking and replaying them, and data sets from them."""

from hearts_env.records.arrays import record_arrays
from hearts_env.records.dataset import Dataset
from hearts_env.records.record import Record, read_records, write_records

__all__ = ["Dataset", "Record", "read_records", "record_arrays", "write_records"]

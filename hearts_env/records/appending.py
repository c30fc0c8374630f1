"""Adding lines to a file of records, without spoiling what it already holds."""

import contextlib
import io
import json
import os
from typing import Self

from hearts_env.records.files import (
    BOM,
    CUT_MARK,
    LONGEST_LINE,
    PADDING,
    FilePath,
    encoding_of,
    is_unfinished,
    read_lines,
)
from hearts_env.records.formats import is_record

_WIDEST_LINE = 4 * LONGEST_LINE  # bytes


def _takes_records(path: FilePath) -> bool:
    """Whether the file is empty or begins with a record, not counting lines that were cut off."""
    cut = False
    with contextlib.closing(read_lines(path)) as lines:
        for line in lines:
            if line.too_long or (cut and line.text != CUT_MARK):
                return False
            cut = is_unfinished(line.text)
            if not cut and line.text != CUT_MARK:
                return is_record(line.text)
    return True


class Appender:
    """Adds whole lines to a file of JSON Lines, in the encoding that the file already has."""

    def __init__(self, path: FilePath) -> None:
        path, head = os.fspath(path), b""
        if os.path.isfile(path):
            if not _takes_records(path):
                raise ValueError(f"{path} holds something other than records. Choose another file.")
            with open(path, "rb") as file:
                head = file.read(_WIDEST_LINE)
        self._encoding = encoding_of(head)
        # True of Windows-1252, which has no bytes for most names. JSON's escapes need none.
        self._needs_escapes = "\ufffd" in head.decode(self._encoding, "replace")
        is_stream = os.path.exists(path) and not os.path.isfile(path)
        # Unbuffered, so that a crash keeps every finished hand and writers never mix their lines.
        self._file = io.FileIO(path, "a" if is_stream else "a+")
        self._expected_size = 0

    def add(self, line: str) -> None:
        if self._needs_escapes:
            line = json.dumps(json.loads(line))
        data = f"{line}\n".encode(self._encoding)
        if self._file.readable():
            # Another writer, or a full disk at our last try, may have left half a line.
            if (size := self._file.seek(0, os.SEEK_END)) != self._expected_size:
                data = self._end_of_last_line(size) + data
            self._expected_size = size + len(data)
        while data:
            data = data[self._file.write(data) :]

    def _end_of_last_line(self, size: int) -> bytes:
        """What must come first, for a new line to stand apart from the file's last."""
        unit = len(" ".encode(self._encoding))
        self._file.seek(max(size - _WIDEST_LINE, 0) // unit * unit)
        tail = self._file.readall().decode(self._encoding, "replace").replace("\r", "\n")
        ending = "\n" if tail.strip(BOM) and not tail.endswith("\n") else ""
        if is_unfinished(tail.strip(PADDING).rpartition("\n")[2].strip(PADDING)):
            ending += CUT_MARK + "\n"
        return bytes(-size % unit) + ending.encode(self._encoding)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

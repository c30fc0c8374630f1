"""Adding lines to a file of records, without spoiling what it already holds."""

import contextlib
import io
import json
import os

from hearts_env.common.errors import BadValue
from hearts_env.common.files import FilePath
from hearts_env.records import compression, files
from hearts_env.records.formats import is_record
from hearts_env.records.parquet import is_parquet, names_parquet

_WIDEST_LINE = 4 * files.LONGEST_LINE  # bytes


def _takes_records(path: FilePath) -> bool:
    """Whether the file is empty or begins with a record, not counting lines that were cut off."""
    cut = False
    with contextlib.closing(files.read_lines(path)) as lines:
        for line in lines:
            if line.problem == files.TOO_LONG or (cut and line.text != files.CUT_MARK):
                return False
            cut = files.is_unfinished(line.text)
            if line.text and not cut and line.text != files.CUT_MARK:
                return is_record(line.text)
    return True


class Appender:
    """Adds whole lines to a file of JSON Lines, in the encoding that the file already has."""

    def __init__(self, path: FilePath) -> None:
        if names_parquet(path) or is_parquet(path):
            raise BadValue(
                f"Hands cannot be added to a Parquet file such as {path}. Record them as .jsonl, "
                "or write a new file with write_records or hearts generate."
            )
        self._path = os.path.abspath(path)
        self._gzip = compression.takes_gzip(os.fspath(path))
        head = b""
        if os.path.isfile(path):
            if not _takes_records(path):
                raise BadValue(f"{path} holds something other than records. Choose another file.")
            with compression.Content(path) as content:
                head = content.read(files.HEAD)
        self._encoding = files.encoding_of(head)
        is_stream = os.path.exists(path) and not os.path.isfile(path)
        # Unbuffered, so that a crash keeps every finished hand and writers never mix their lines.
        self._file = io.FileIO(os.fspath(path), "a" if is_stream else "a+")
        self._expected_size = 0
        if self._gzip:
            self.add()  # refuses a damaged file before any hand is played, and starts a new one

    def add(self, *lines: str) -> None:
        if self._encoding == "cp1252":  # it has no bytes for most names, and escapes need none
            lines = tuple(json.dumps(json.loads(line)) for line in lines)
        data = "".join(f"{line}\n" for line in lines).encode(self._encoding)
        # Another writer, or a full disk at our last try, may have left half a line.
        if self._size() != self._expected_size:
            data = self._end_of_last_line() + data
        if self._gzip and (data or not self._size()):
            data = compression.pack(data)
        if self._file.readable():
            self._expected_size = self._size() + len(data)
        while data:
            data = data[self._file.write(data) :]

    def _size(self) -> int:
        return self._file.seek(0, os.SEEK_END) if self._file.readable() else 0

    def _end_of_last_line(self) -> bytes:
        """What must come first, for a new line to stand apart from the file's last."""
        end, size = self._end_of_gzip() if self._gzip else self._end_of_file()
        unit = len(" ".encode(self._encoding))
        tail = end[(len(end) - size) % unit :].decode(self._encoding, "replace").replace("\r", "\n")
        ending = "\n" if tail.strip(files.BOM) and not tail.endswith("\n") else ""
        if files.is_unfinished(tail.strip(files.PADDING).rpartition("\n")[2].strip(files.PADDING)):
            ending += files.CUT_MARK + "\n"
        return bytes(-size % unit) + ending.encode(self._encoding)

    def _end_of_file(self) -> tuple[bytes, int]:
        """The last bytes, and how many there are in all."""
        start = self._file.seek(max(self._size() - _WIDEST_LINE, 0))
        end = self._file.readall()
        return end, start + len(end)

    def _end_of_gzip(self) -> tuple[bytes, int]:
        """The same, unpacked. Nothing could be read past a cut, so a cut file is repacked."""
        if compression.last_member(self._end_of_file()[0]).endswith("\n".encode(self._encoding)):
            return b"", 0  # the usual case, which spares unpacking the whole file
        self._file.close()
        try:
            end, size = b"", 0
            with compression.Content(self._path) as content:
                while block := content.read(_WIDEST_LINE):
                    end = (end + block)[-_WIDEST_LINE:]
                    size += len(block)
            if content.problem == compression.DAMAGED_GZIP:
                raise BadValue(f"{self._path} is a damaged gzip file. Choose another file.")
            if content.problem == compression.CUT_GZIP or not content.is_gzip:
                compression.repack(self._path)
        finally:
            self._file = io.FileIO(self._path, "a+")
        return end, size

    def close(self) -> None:
        self._file.close()

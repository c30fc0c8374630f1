"""Text files as people save them: any common encoding, and perhaps cut off mid-line."""

import io
import json
import os
from collections.abc import Generator
from typing import Any, Self, TypeAlias

FilePath: TypeAlias = str | os.PathLike[str]

LONGEST_LINE = 65_536  # characters
# Written after an unfinished line, so that readers can still tell it from a damaged one.
CUT_MARK = '{"cut": "the line above was never finished"}'

_BOM = "\ufeff"
_PADDING = f" \t\r\n\xa0\u200b\x1a\x00{_BOM}"
_WIDE_ENCODINGS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_WIDEST_CHARACTER = 4  # bytes
_WIDEST_LINE = LONGEST_LINE * _WIDEST_CHARACTER
_ARCHIVES = (b"\x1f\x8b", b"PK\x03\x04", b"\x28\xb5\x2f\xfd", b"\xfd7zX")


class LineTooLong(ValueError):
    def __init__(self, number: int) -> None:
        super().__init__(f"It is over {LONGEST_LINE:,} characters long, so reading stops here.")
        self.number = number


class _Snapshot(io.FileIO):
    """Ends where the file ended when it was opened, so a reader never chases its own appends."""

    def __init__(self, path: FilePath) -> None:
        super().__init__(os.fspath(path))
        self._size = os.fstat(self.fileno()).st_size if os.path.isfile(path) else None

    def readinto(self, buffer: Any) -> int | None:
        left = None if self._size is None else self._size - self.tell()
        return super().readinto(memoryview(buffer)[:left])


def read_lines(path: FilePath) -> Generator[tuple[int, str, bool], None, None]:
    """Each line that is not blank: its number, its text, and whether a line break ends it."""
    with io.BufferedReader(_Snapshot(path)) as file:
        head = file.peek(_WIDEST_CHARACTER)
        if head.startswith(_ARCHIVES):
            raise ValueError(f"{path} is compressed. Unpack it first.")
        encoding = _encoding(head)
        errors = "surrogateescape" if encoding == "utf-8" else "replace"
        with io.TextIOWrapper(file, encoding, errors) as text:
            for number, line in enumerate(iter(lambda: text.readline(LONGEST_LINE + 1), ""), 1):
                ended = line.endswith("\n")
                if len(line) > LONGEST_LINE and not ended:
                    raise LineTooLong(number)
                if line := line.strip(_PADDING):
                    yield number, line if line.isascii() else _repaired(line), ended


def _encoding(head: bytes) -> str:
    """Every line begins with an ASCII character, which gives the encoding away without a BOM."""
    for encoding in _WIDE_ENCODINGS:
        first = head[: len(" ".encode(encoding))].decode(encoding, "replace")
        if first == _BOM or (first.isascii() and first.strip("\0")):
            return encoding
    return "utf-8"


def _repaired(line: str) -> str:
    """A line that is not UTF-8 is taken to be in Windows' western code page."""
    try:
        line.encode()
    except UnicodeEncodeError:
        return line.encode(errors="surrogateescape").decode("cp1252", "replace")
    return line


def is_unfinished(line: str) -> bool:
    """Whether this is the start of a JSON object, without its end."""
    if not line.startswith("{"):
        return False
    try:
        json.loads(line)
    except json.JSONDecodeError as error:
        return error.msg.startswith("Unterminated") or "}" not in line[error.pos :]
    except (ValueError, RecursionError):
        pass
    return False


def _encoding_of_records(path: FilePath) -> str:
    """Refuses a file that holds anything else, since a record added to it would spoil it."""
    with open(path, "rb") as file:
        head = file.read(_WIDEST_LINE)
    encoding = _encoding(head)
    text = head.decode(encoding, "replace").strip(_PADDING)
    has_a_hand = text.startswith("{") and '"deal"' in text
    lines = filter(None, (line.strip(_PADDING) for line in text.split("\n")))
    if not has_a_hand and not all(line == CUT_MARK or is_unfinished(line) for line in lines):
        raise ValueError(f"{path} holds something other than records. Choose another file.")
    return encoding


class Appender:
    """Adds whole lines to a file of JSON Lines, in the encoding that the file already has."""

    def __init__(self, path: FilePath) -> None:
        path = os.fspath(path)
        self._encoding = _encoding_of_records(path) if os.path.isfile(path) else "utf-8"
        is_stream = os.path.exists(path) and not os.path.isfile(path)
        # Unbuffered, so that a crash keeps every finished hand and writers never mix their lines.
        self._file = io.FileIO(path, "a" if is_stream else "a+")
        self._expected_size = 0

    def add(self, line: str) -> None:
        data = f"{line}\n".encode(self._encoding)
        if self._file.readable():
            # Another writer, or a full disk at our last try, may have left half a line.
            if (size := self._file.seek(0, os.SEEK_END)) != self._expected_size:
                data = self._mending(size) + data
            self._expected_size = size + len(data)
        while data:
            data = data[self._file.write(data) :]

    def _mending(self, size: int) -> bytes:
        """What must come first, for a new line to stand apart from the file's last."""
        unit = len(" ".encode(self._encoding))
        self._file.seek(max(size - _WIDEST_LINE, 0) // unit * unit)
        tail = self._file.readall().decode(self._encoding, "replace").replace("\r", "\n")
        ending = "\n" if tail.strip(_BOM) and not tail.endswith("\n") else ""
        if is_unfinished(tail.strip(_PADDING).rpartition("\n")[2].strip(_PADDING)):
            ending += CUT_MARK + "\n"
        return bytes(-size % unit) + ending.encode(self._encoding)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

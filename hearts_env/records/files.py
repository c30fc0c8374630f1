"""Text files as people save them: any common encoding, and perhaps cut off mid-line."""

import codecs
import io
import json
import os
from collections.abc import Generator
from typing import BinaryIO, Self, TypeAlias

FilePath: TypeAlias = str | os.PathLike[str]

LONGEST_LINE = 65_536  # characters
# Written after an unfinished line, so that readers can still tell it from a damaged one.
CUT_MARK = '{"cut": "the line above was never finished"}'

_BOM = "\ufeff"
_PADDING = f" \t\r\n\xa0\u200b\x1a\x00{_BOM}"
_WIDE_ENCODINGS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_WIDEST_CHARACTER = 4  # bytes
_ARCHIVES = (b"\x1f\x8b", b"PK\x03\x04", b"\x28\xb5\x2f\xfd", b"\xfd7zX")


class LineTooLong(ValueError):
    def __init__(self, number: int) -> None:
        super().__init__(f"It is over {LONGEST_LINE:,} characters long, so reading stops here.")
        self.number = number


def read_lines(path: FilePath) -> Generator[tuple[int, str], None, None]:
    """Each line that is not blank, with its number."""
    with open(os.fspath(path), "rb") as file:
        head = file.peek(_WIDEST_CHARACTER)
        if head.startswith(_ARCHIVES):
            raise ValueError(f"{path} is compressed. Unpack it first.")
        encoding = _encoding(head)
        errors = "surrogateescape" if encoding == "utf-8" else "replace"
        with io.TextIOWrapper(file, encoding, errors) as text:
            for number, line in enumerate(iter(lambda: text.readline(LONGEST_LINE + 1), ""), 1):
                if len(line) > LONGEST_LINE and not line.endswith("\n"):
                    raise LineTooLong(number)
                if line := line.strip(_PADDING):
                    yield number, line if line.isascii() else _repaired(line)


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


class Appender:
    """Adds whole lines to a file of JSON Lines, in the encoding that the file already has."""

    def __init__(self, path: FilePath) -> None:
        self._encoding, self._mending = "utf-8", b""
        if os.path.isfile(path):
            with open(path, "rb") as existing:
                self._inspect(existing, path)
        # Unbuffered, so that a crash keeps every finished hand and writers never mix their lines.
        self._file = open(os.fspath(path), "ab", buffering=0)  # noqa: SIM115

    def _inspect(self, file: BinaryIO, path: FilePath) -> None:
        span = LONGEST_LINE * _WIDEST_CHARACTER
        head = file.read(span)
        encoding = self._encoding = _encoding(head)
        if head.decode(encoding, "replace").lstrip(_PADDING)[:1] not in ("", "{"):
            raise ValueError(f"{path} holds something other than records. Choose another file.")
        size, unit = file.seek(0, os.SEEK_END), len(" ".encode(encoding))
        file.seek(max(size - span, 0) // unit * unit)
        tail = codecs.decode(file.read(), encoding, "replace").replace("\r", "\n")
        ending = "\n" if tail.strip(_BOM) and not tail.endswith("\n") else ""
        if is_unfinished(tail.strip(_PADDING).rpartition("\n")[2].strip(_PADDING)):
            ending += CUT_MARK + "\n"
        self._mending = bytes(-size % unit) + ending.encode(encoding)

    def add(self, line: str) -> None:
        data = self._mending + f"{line}\n".encode(self._encoding)
        self._mending = b""
        while data:
            data = data[self._file.write(data) :]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

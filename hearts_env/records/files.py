"""Text files as people save them: any common encoding, and perhaps cut off mid-line."""

import io
import json
import os
import re
from collections.abc import Generator
from typing import Any, NamedTuple, TypeAlias

FilePath: TypeAlias = str | os.PathLike[str]

LONGEST_LINE = 65_536  # characters
# Written after an unfinished line, so that readers can still tell it from a damaged one.
CUT_MARK = '{"cut": "the line above was never finished"}'
BOM = "\ufeff"
PADDING = f" \t\r\n\xa0\u200b\x1a\x00{BOM}"

_WIDEST_CHARACTER = 4  # bytes
_BOM_AS_SPACE = bytes.maketrans(b"\xff\xfe", b" \0")  # in UTF-16 or UTF-32, either way round
_ARCHIVES = (b"\x1f\x8b", b"PK\x03\x04", b"\x28\xb5\x2f\xfd", b"\xfd7zX")


class Line(NamedTuple):
    number: int
    text: str
    ended: bool  # by a line break
    too_long: bool  # then `text` is only its start, and it is the last line read


class _SizeAtOpening(io.FileIO):
    """Ends where the file ended when it was opened, so a reader never chases its own appends."""

    def __init__(self, path: FilePath) -> None:
        super().__init__(os.fspath(path))
        self._size = os.fstat(self.fileno()).st_size if os.path.isfile(path) else None

    def readinto(self, buffer: Any) -> int | None:
        left = None if self._size is None else self._size - self.tell()
        return super().readinto(memoryview(buffer)[:left])


def read_lines(path: FilePath) -> Generator[Line, None, None]:
    """Each line that is not blank."""
    with io.BufferedReader(_SizeAtOpening(path)) as file:
        head = file.peek(_WIDEST_CHARACTER)
        if head.startswith(_ARCHIVES):
            raise ValueError(f"{path} is compressed. Unpack it first.")
        encoding = encoding_of(head)
        errors = "surrogateescape" if encoding == "utf-8" else "replace"
        with io.TextIOWrapper(file, encoding, errors) as lines:
            for number, line in enumerate(iter(lambda: lines.readline(LONGEST_LINE + 1), ""), 1):
                ended = line.endswith("\n")
                too_long = len(line) > LONGEST_LINE and not ended
                if (text := line.strip(PADDING)) or too_long:
                    yield Line(number, text if text.isascii() else _repaired(text), ended, too_long)
                if too_long:
                    return


def encoding_of(head: bytes) -> str:
    """By JSON's own rule, since a line begins in ASCII. Windows-1252 counts as UTF-8."""
    # A byte-order mark would name a codec that writes another with each line that is added.
    start = head[:_WIDEST_CHARACTER].translate(_BOM_AS_SPACE).ljust(_WIDEST_CHARACTER)
    encoding = json.detect_encoding(start).removesuffix("-sig")
    # Zeros that a crash left at the start of a file are no sign of a wide encoding.
    return encoding if "\0" < start.decode(encoding, "replace")[0] < "\x80" else "utf-8"


def _repaired(line: str) -> str:
    """A line that is not UTF-8 is taken to be Windows-1252. One file may hold both."""
    try:
        line.encode()
    except UnicodeEncodeError:
        return line.encode(errors="surrogateescape").decode("cp1252", "replace")
    return line


def is_unfinished(line: str) -> bool:
    """Whether this is the start of a JSON object, with nothing wrong but its missing end."""
    if not line.startswith("{"):
        return False
    try:
        json.loads(line)
    except json.JSONDecodeError as error:
        rest = line[error.pos :]
        if error.msg.startswith("Unterminated"):  # cut in a string, or a whole line lacks a quote
            return not rest.rstrip(",").endswith("]}")
        return error.msg != "Extra data" and not re.search(r'[][{},:"]', rest)
    except (ValueError, RecursionError):
        pass
    return False

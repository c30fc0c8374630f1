"""Text files as people save them: any common encoding, and perhaps cut off mid-line."""

import io
import itertools
import json
import re
from collections.abc import Generator
from typing import NamedTuple

from hearts_env.records.compression import Content, FilePath

LONGEST_LINE = 65_536  # characters
TOO_LONG = f"It is over {LONGEST_LINE:,} characters long, so reading stops here."
# Written after an unfinished line, so that readers can still tell it from a damaged one.
CUT_MARK = '{"cut": "the line above was never finished"}'
BOM = "\ufeff"
PADDING = f" \t\r\n\xa0\u200b\x1a\x00{BOM}"

_WIDEST_CHARACTER = 4  # bytes
_BOM_AS_SPACE = bytes.maketrans(b"\xff\xfe", b" \0")  # in UTF-16 or UTF-32, either way round


class Line(NamedTuple):
    number: int
    text: str
    ended: bool  # by a line break
    problem: str | None = None  # why reading stops here; `text` is then only the line's start


def read_lines(path: FilePath) -> Generator[Line, None, None]:
    """Each line that is not blank."""
    with Content(path) as content, io.BufferedReader(content) as file:
        encoding = encoding_of(file.peek(_WIDEST_CHARACTER))
        errors = "surrogateescape" if encoding == "utf-8" else "replace"
        lines = io.TextIOWrapper(file, encoding, errors)
        for number in itertools.count(1):
            line = lines.readline(LONGEST_LINE + 1)
            text = line.strip(PADDING)
            text = text if text.isascii() else _repaired(text)
            if not line.endswith("\n"):
                break
            if text:
                yield Line(number, text, True)
        problem = TOO_LONG if len(line) > LONGEST_LINE else content.problem
        if text or problem:
            yield Line(number, text, False, problem)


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

"""Text files as people save them: any common encoding, and perhaps cut off mid-line."""

import codecs
import io
import itertools
import json
import math
import re
from collections.abc import Generator
from typing import NamedTuple

from hearts_env.common.files import FilePath
from hearts_env.records.compression import Content

LONGEST_LINE = 65_536  # characters
TOO_LONG = f"It is over {LONGEST_LINE:,} characters long, so reading stops here."
# Written after an unfinished line, so that readers can still tell it from a damaged one.
CUT_MARK = '{"cut": "the line above was never finished"}'
BOM = "\ufeff"
PADDING = f" \t\r\n\xa0\u200b\x1a\x00{BOM}"

HEAD = 4 * LONGEST_LINE  # the bytes that a file's encoding is told from
UNDECODED = "\udcff"  # stands for bytes that are not text; no encoding has this lone surrogate
MARK_UNDECODED = "hearts_env.mark"
codecs.register_error(MARK_UNDECODED, lambda error: (UNDECODED, error.end))  # type: ignore[attr-defined]

_WIDE = ("utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be")
_ENCODINGS = ["utf_8", "utf_16", "utf_32", *_WIDE, "cp1252"]
# Up to the end of the first characters that are not ASCII, unless a cut line ends in them. It goes
# 4 bytes at a time, since half a character at its end would rule out the true encoding.
_SAMPLE = re.compile(rb"(?s:.{,4})(?:[\0-\x7f]{4})*+(?:(?:.{4})*?(?!.{,3}\n)[\0-\x7f]{4})?")


class Line(NamedTuple):
    number: int
    text: str
    ended: bool  # by a line break
    problem: str | None = None  # why reading stops here; `text` is then only the line's start


def read_lines(path: FilePath) -> Generator[Line, None, None]:
    """Each line that is not blank."""
    with Content(path) as content, io.BufferedReader(content, HEAD) as file:
        lines = io.TextIOWrapper(file, encoding_of(file.peek()), MARK_UNDECODED)
        for number in itertools.count(1):
            line = lines.readline(LONGEST_LINE + 1)
            text = line.strip(PADDING)
            if not line.endswith("\n"):
                break
            if text:
                yield Line(number, text, True)
        problem = TOO_LONG if len(line) > LONGEST_LINE else content.problem
        if text or problem:
            yield Line(number, text, False, problem)


def encoding_of(head: bytes) -> str:
    """A codec that reads the file, and that writes no byte-order mark with each line added."""
    from charset_normalizer import from_bytes  # slow to import

    sample = next(_SAMPLE.finditer(head))[0]
    fits = from_bytes(
        sample, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    # The library's own ranking is for prose, and misreads short names. A file of hands begins in
    # ASCII, and the right encoding is the one that gives the fewest characters.
    hands = [fit for fit in fits if fit.bom or "" < str(fit).lstrip(PADDING)[:1] < "\x80"]
    best = min(hands, key=lambda fit: len(str(fit)), default=None)
    if best is None:
        return "utf_8"
    if best.encoding in ("utf_16", "utf_32"):
        return best.encoding + ("_le" if head.startswith(codecs.BOM_LE) else "_be")
    return best.encoding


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

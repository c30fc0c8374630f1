"""Printing users' text safely, and where the encoding lacks some of the characters."""

import codecs
import sys
from typing import Any

STAND_INS = "hearts_env.stand_ins"  # a value for any codec's `errors`
EXCERPT = 200  # characters of a file's own words that a message shows
_IN_ASCII = str.maketrans(dict(zip("♣♦♥♠×–−…", "CDHSx--.", strict=True)) | {"±": "+-"})


def _stand_ins(error: Any) -> tuple[str, int]:
    lacking = error.object[error.start : error.end].translate(_IN_ASCII)
    return lacking.encode("ascii", "backslashreplace").decode(), error.end


codecs.register_error(STAND_INS, _stand_ins)


def escaped(text: object, longest: int | None = None) -> str:
    """`text` on one line, with its control characters spelt as Python would."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text)[:longest])


def for_stdout(text: str) -> str:
    """`text` as standard output can take it."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, STAND_INS).decode(encoding)

"""Messages for the user. They go to standard error, so that results can be piped."""

import sys


def notice(message: str) -> None:
    """Control characters are spelt out, since a message may quote a file."""
    shown = (c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in message)
    print("".join(shown), file=sys.stderr)

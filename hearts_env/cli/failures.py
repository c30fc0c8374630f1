"""What the command line says about an exception: a refusal, the user's fault, or our bug."""

import sysconfig
import traceback
from pathlib import Path
from typing import Any

from hearts_env.common.errors import Refusal

OURS, A_LIBRARYS, THE_USERS = "ours", "a library's", "the user's"
_SETUP_FAULTS = OSError | ImportError | MemoryError | SyntaxError


def describe(error: Exception) -> str:
    """Our refusals speak for themselves. Anything else needs its owner and its place."""
    places = list(traceback.walk_tb(error.__traceback__))
    frame, line = next(p for p in reversed(places) if _owner(p[0].f_globals) != A_LIBRARYS)
    cause, file = f"{type(error).__name__}: {error}", Path(frame.f_code.co_filename)
    if _owner(frame.f_globals) == THE_USERS:
        return f"{cause} ({file.name}, line {line}; hearts --traceback shows more)"
    directly = frame is places[-1][0]
    if isinstance(error, Refusal | _SETUP_FAULTS):
        return str(error) or type(error).__name__
    return (
        f"{cause}\nThis is {'' if directly else 'probably '}a bug in hearts-env, "
        f"at {file.parent.name}/{file.name}, line {line}. "
        "Please report it. Put --traceback after hearts to see the details."
    )


def _owner(module: dict[str, Any]) -> str:
    if str(module.get("__name__")).partition(".")[0] in ("hearts_env", "hearts_baselines"):
        return OURS
    file = Path(module.get("__file__") or "")
    installed = {"site-packages", "dist-packages"} & {*file.parts}
    standard = file.is_relative_to(sysconfig.get_path("stdlib"))
    return A_LIBRARYS if installed or standard or not file.is_file() else THE_USERS

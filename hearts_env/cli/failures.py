"""What the command line says about an exception: a refusal, the user's fault, or our bug."""

import sysconfig
import traceback
from pathlib import Path
from types import FrameType

from hearts_env.common.errors import Refusal

_SETUP_FAULTS = OSError | ImportError | MemoryError | SyntaxError


def describe(error: Exception) -> str:
    """A refusal's own message. Anything else also says whose code failed, and where."""
    places = list(traceback.walk_tb(error.__traceback__))
    frame, line = next(place for place in reversed(places) if not _is_library(place[0]))
    file = Path(frame.f_code.co_filename)
    cause = f"{type(error).__name__}: {error}"
    if not _is_ours(frame):
        return f"{cause} ({file.name}, line {line}; hearts --traceback shows more)"
    if isinstance(error, Refusal | _SETUP_FAULTS):
        return str(error) or type(error).__name__
    return (
        f"{cause}\nThis is {'' if frame is places[-1][0] else 'probably '}a bug in hearts-env, "
        f"at {file.parent.name}/{file.name}, line {line}. "
        "Please report it. Put --traceback after hearts to see the details."
    )


def _is_ours(frame: FrameType) -> bool:
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    return package in ("hearts_env", "hearts_baselines")


def _is_library(frame: FrameType) -> bool:
    file = Path(frame.f_globals.get("__file__") or "")
    installed = {"site-packages", "dist-packages"} & {*file.parts}
    standard = file.is_relative_to(sysconfig.get_path("stdlib"))
    return not _is_ours(frame) and bool(installed or standard or not file.is_file())

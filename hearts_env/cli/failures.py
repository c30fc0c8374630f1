"""What the command line says about an exception: a refusal, the user's fault, or our bug."""

import dis
import sysconfig
import traceback
from pathlib import Path
from types import FrameType

_PACKAGES = ("hearts_env", "hearts_baselines")
_REFUSALS = ValueError | TypeError  # if we raised them ourselves
_SETUP_FAULTS = OSError | ImportError | MemoryError


def describe(error: Exception) -> str:
    """Our refusals speak for themselves. Anything else needs its owner and its place."""
    frames = list(traceback.walk_tb(error.__traceback__))
    frame, line = next(place for place in reversed(frames) if not _is_a_librarys(place[0]))
    cause, place = f"{type(error).__name__}: {error}", Path(frame.f_code.co_filename)
    if not _is_ours(frame):
        return f"{cause} ({place.name}, line {line}; hearts --traceback shows more)"
    directly = frame is frames[-1][0]
    deliberate = directly and isinstance(error, _REFUSALS) and _came_from_a_raise(error)
    if deliberate or isinstance(error, _SETUP_FAULTS):
        return str(error) or type(error).__name__
    return (
        f"{cause}\nThis is {'' if directly else 'probably '}a bug in hearts-env, "
        f"at {place.parent.name}/{place.name}, line {line}. "
        "Please report it, with the output of the same command as hearts --traceback ..."
    )


def _came_from_a_raise(error: Exception) -> bool:
    """As opposed to a call or an operator that failed, such as `int("x")` or `None + 1`."""
    last = error.__traceback__
    assert last is not None
    while last.tb_next:
        last = last.tb_next
    return dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"


def _is_ours(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] in _PACKAGES


def _is_a_librarys(frame: FrameType) -> bool:
    path, folders = Path(frame.f_code.co_filename), map(sysconfig.get_path, ("stdlib", "purelib"))
    installed = "site-packages" in path.parts or any(map(path.is_relative_to, folders))
    return not _is_ours(frame) and (installed or not path.is_file())

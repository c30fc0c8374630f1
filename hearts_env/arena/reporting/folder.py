"""A report's four files, and the rule for which folder may take them."""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from hearts_env.agents.files import write_atomically
from hearts_env.arena.reporting.documents import Report, as_latex, as_svg
from hearts_env.arena.reports import as_json

DATA = "report.json"
FORMS: dict[str, Callable[[Report], str]] = {
    DATA: as_json,
    "report.md": str,
    "report.tex": as_latex,
    "report.svg": as_svg,
}


def check_folder(folder: Path, policies: Sequence[str], overwrite: bool) -> None:
    """It must be new or empty, or hold an earlier report on the same policies."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise NotADirectoryError(f"{nearest} is not a folder, so the report cannot go there.")
    if not os.access(nearest, os.W_OK):
        raise PermissionError(f"{nearest} is read-only, so the report cannot go there.")
    is_taken = nearest is folder and any(folder.iterdir())
    if is_taken and not overwrite and _reported_in(folder) != list(policies):
        raise FileExistsError(
            f"{folder} holds something other than a report on these policies. Choose another "
            f"--out, or give --overwrite to write {', '.join(FORMS)} there all the same."
        )


def _reported_in(folder: Path) -> object:
    try:
        earlier = json.loads((folder / DATA).read_bytes())
        return earlier["protocol"] and earlier["policies"]
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return None


def save(report: Report, folder: Path, overwrite: bool) -> None:
    files = {name: form(report).encode() for name, form in FORMS.items()}
    check_folder(folder, report.policies, overwrite)  # again, since the games took a while
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        write_atomically(folder / name, data)

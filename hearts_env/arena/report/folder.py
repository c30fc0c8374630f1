"""A report's four files, and the rule for which folder may take them."""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from hearts_env.arena.display import as_json
from hearts_env.arena.report.documents import Report, as_latex, as_svg
from hearts_env.common.files import write_atomically
from hearts_env.game.rules import Rules

DATA = "report.json"
FORMS: dict[str, Callable[[Report], str]] = {
    DATA: as_json,
    "report.md": str,
    "report.tex": as_latex,
    "report.svg": as_svg,
}


class Subject(NamedTuple):
    """What a report is about. A report replaces only one on the same subject."""

    name: str
    policies: Sequence[str]
    sha256: Sequence[str | None]
    rules: Rules


def check_folder(folder: Path, subject: Subject, overwrite: bool) -> None:
    """It must be new or empty, or hold an earlier report on the same subject."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise NotADirectoryError(f"{nearest} is not a folder, so the report cannot go there.")
    if not os.access(nearest, os.W_OK):
        raise PermissionError(f"{nearest} is read-only, so the report cannot go there.")
    is_taken = nearest is folder and any(folder.iterdir())
    if is_taken and not overwrite and _subject_in(folder) != subject:
        raise _occupied(
            f"{folder} holds something other than a report on these policies, with this name, "
            "these weights and these rules."
        )


def save(report: Report, folder: Path, overwrite: bool, identified: bool) -> None:
    """Policies that are not `identified` by a version or a hash are known by their results."""
    files = {name: form(report).encode() for name, form in FORMS.items()}
    subject = Subject(report.name, report.policies, report.sha256, report.protocol.rules)
    check_folder(folder, subject, overwrite)  # again, since the games took a while
    if not (identified or overwrite) and (folder / DATA).exists():
        earlier = json.loads((folder / DATA).read_bytes())
        if earlier.get("edges") != json.loads(files[DATA])["edges"]:
            raise _occupied(f"{folder} holds a report with this name and other results.")
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        write_atomically(folder / name, data)


def _subject_in(folder: Path) -> Subject | None:
    try:
        earlier = json.loads((folder / DATA).read_bytes())
        rules = Rules(**earlier["protocol"]["rules"])
        return Subject(earlier["name"], (*earlier["policies"],), (*earlier["sha256"],), rules)
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return None


def _occupied(reason: str) -> FileExistsError:
    return FileExistsError(
        f"{reason} Choose another --out, or give --overwrite to write {', '.join(FORMS)} there "
        "all the same."
    )

"""Writing a new file of many hands, whole or not at all."""

import contextlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from hearts_env.common.errors import BadValue
from hearts_env.common.files import FilePath
from hearts_env.game.game import finished_hand
from hearts_env.records.appending import Appender
from hearts_env.records.columns import schema, to_columns
from hearts_env.records.compression import check_suffix
from hearts_env.records.formats import format_line
from hearts_env.records.hands import Hands, regrouped
from hearts_env.records.parquet import GROUP_SIZE, names_parquet, write_parquet

_OTHER_FORMS = (".arrow", ".csv", ".feather", ".h5", ".hdf5", ".npy", ".npz", ".pkl", ".pt", ".tsv")


def save_hands(path: FilePath, parts: Iterable[Hands], overwrite: bool = False) -> None:
    """As Parquet, gzip or JSON Lines, by the file's name. It is checked before `parts` is read."""
    target = Path(path).resolve()
    _check_free(target, overwrite)
    if not target.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {Path(path).parent}.")
    check_suffix(os.fspath(path))
    if os.fspath(path).lower().removesuffix(".gz").endswith(_OTHER_FORMS):
        raise BadValue(f"{path} names another format. Hands are .parquet, .jsonl or .jsonl.gz.")
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as folder:
        partial = Path(folder, Path(path).name)
        if names_parquet(path):
            write_parquet(partial, schema(), map(to_columns, regrouped(parts, GROUP_SIZE)))
        else:
            with contextlib.closing(Appender(partial)) as file:
                for hands in parts:
                    file.add(*_lines(hands))
        with partial.open("r+b") as written:
            os.fsync(written.fileno())
        _check_free(target, overwrite)
        partial.replace(target)


def _check_free(path: Path, overwrite: bool) -> None:
    if path.exists() and not path.is_file():
        raise BadValue(f"{path} is not an ordinary file.")
    if path.exists() and path.stat().st_size and not overwrite:
        raise FileExistsError(f"{path} exists already, and is left as it is.")


def _lines(hands: Hands) -> Iterator[str]:
    for table, rules, players in zip(*hands, strict=True):
        yield format_line(finished_hand(table, rules), players.tolist())

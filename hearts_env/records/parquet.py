"""Opening and writing Parquet files. `columns` says what their rows mean."""

import contextlib
import itertools
import os
from collections.abc import Iterable, Iterator
from typing import Any, Self

from hearts_env.common.errors import BadValue, missing_extra
from hearts_env.common.files import FilePath
from hearts_env.records.compression import PARQUET
from hearts_env.records.formats import REQUIRED

GROUP_SIZE = 4096  # rows; a data set shuffles a file's row groups, so they are small


def is_parquet(path: FilePath) -> bool:
    """By its content, under any name."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(len(PARQUET)) == PARQUET


def names_parquet(path: FilePath) -> bool:
    return os.fspath(path).lower().endswith((".parquet", ".pq"))


def arrow() -> Any:
    try:
        import pyarrow.compute
        import pyarrow.parquet
    except ImportError as error:
        raise missing_extra("Parquet", "parquet") from error
    return pyarrow


def write_parquet(path: FilePath, schema: Any, batches: Iterable[Any]) -> None:
    settings = {"compression": "zstd", "write_statistics": False, "write_page_checksum": True}
    with open(path, "wb") as file, arrow().parquet.ParquetWriter(file, schema, **settings) as out:
        for batch in batches:
            out.write_batch(batch, GROUP_SIZE)


class ParquetReader(contextlib.ExitStack):
    """Reads a batch of rows at a time, however large the file's row groups are."""

    def __init__(self, path: FilePath) -> None:
        super().__init__()
        self._path = path

    def __enter__(self) -> Self:
        pa = arrow()
        with contextlib.ExitStack() as opened:
            source = opened.enter_context(pa.OSFile(os.fspath(self._path)))
            try:
                self._file = pa.parquet.ParquetFile(
                    source, buffer_size=1 << 16, pre_buffer=False, page_checksum_verification=True
                )
                names = self._file.schema_arrow.names
            except (pa.ArrowException, OSError, UnicodeError) as error:
                raise BadValue(
                    f"{self._path} is cut short or damaged. Parquet keeps its index at the end, "
                    f"so no row can be read: {error}"
                ) from None
            if missing := [name for name in ("version", *REQUIRED) if name not in names]:
                raise BadValue(
                    f"{self._path} does not hold records: its rows have no column "
                    f"{' or '.join(missing)}. Its columns are {', '.join(names):.200}."
                )
            self.push(opened.pop_all())
        sizes = (
            self._file.metadata.row_group(n).num_rows for n in range(self._file.num_row_groups)
        )
        self.starts = [0, *itertools.accumulate(sizes)]  # of each row group, and then the end
        return self

    def batches(self, groups: Iterable[int] | None = None) -> Iterator[tuple[int, Any]]:
        """The place of each batch's first row, from 0, and the batch."""
        for group in range(len(self.starts) - 1) if groups is None else groups:
            first = self.starts[group]
            try:
                for batch in self._file.iter_batches(GROUP_SIZE, [group], use_threads=False):
                    batch.validate(full=True)
                    yield first, batch
                    first += len(batch)
            except (arrow().ArrowException, OSError) as error:
                raise BadValue(
                    f"{self._path}, row {first + 1}: The file is damaged from here on: {error}"
                ) from None

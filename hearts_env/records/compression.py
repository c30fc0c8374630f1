"""A file's bytes, unpacked if it is gzip. Each addition to a gzip file is a member of its own."""

import gzip
import io
import os
import shutil
import tempfile
import zlib
from typing import Any

from hearts_env.common.errors import BadValue
from hearts_env.common.files import FilePath

CUT_GZIP = "The gzip file is cut short here. The lines above are kept."
DAMAGED_GZIP = "The gzip file is damaged, so reading stops here."

PARQUET = b"PAR1"
_GZIP = b"\x1f\x8b"
_MEMBER_START = _GZIP + b"\x08" + bytes(5)  # as `pack` writes it, with no name and no time
_OTHER_STARTS = (b"PK\x03\x04", b"\x28\xb5\x2f\xfd", b"\xfd7zX", b"BZh", b"7z\xbc", b'\x04"M\x18')
_OTHER_SUFFIXES = (
    *(".7z", ".br", ".bz2", ".gzip", ".lz", ".lz4", ".lzma", ".rar"),
    *(".tar", ".tar.gz", ".tgz", ".xz", ".z", ".zip", ".zst", ".zstd"),
)


class _SizeAtOpening(io.FileIO):
    """Ends where the file ended when it was opened, so a reader never chases its own appends."""

    def __init__(self, path: FilePath) -> None:
        super().__init__(os.fspath(path))
        self._size = os.fstat(self.fileno()).st_size if os.path.isfile(path) else None

    def readinto(self, buffer: Any) -> int | None:
        left = None if self._size is None else self._size - self.tell()
        return super().readinto(memoryview(buffer)[:left])


class Content(io.RawIOBase):
    """Reads as far as it can. `problem` then says why it ended early, if it did."""

    problem: str | None = None

    def __init__(self, path: FilePath) -> None:
        self._file = io.BufferedReader(_SizeAtOpening(path))
        start = self._file.peek()
        if start.startswith(_OTHER_STARTS):
            self._file.close()
            raise BadValue(f"{path} is compressed, and not with gzip. Unpack it first.")
        if start.startswith(PARQUET):
            self._file.close()
            raise BadValue(f"{path} is Parquet, which can be neither piped nor added to.")
        self.is_gzip = start.startswith(_GZIP)
        self._source = gzip.GzipFile(fileobj=self._file) if self.is_gzip else self._file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        room = memoryview(buffer)
        try:
            while room and not self.problem and (count := self._source.readinto1(room)):
                room = room[count:]
        except EOFError:
            self.problem = CUT_GZIP
        except (gzip.BadGzipFile, zlib.error):
            self.problem = DAMAGED_GZIP
        return len(buffer) - len(room)

    def close(self) -> None:
        if hasattr(self, "_file"):  # it is also called after a file failed to open
            self._file.close()
        super().close()


def check_suffix(path: str) -> None:
    if path.lower().endswith(_OTHER_SUFFIXES):
        raise BadValue(f"{path} names an archive. Records are plain .jsonl, or gzip as .jsonl.gz.")
    if path.lower().endswith(".parquet.gz"):
        raise BadValue(f"{path} names gzip, and Parquet is compressed already. Leave out the .gz.")


def takes_gzip(path: str) -> bool:
    """Whether the file's name or its content asks for gzip. Other compression is refused."""
    check_suffix(path)
    if path.lower().endswith(".gz"):
        return True
    if not os.path.isfile(path):
        return False
    with Content(path) as content:
        return content.is_gzip


def pack(data: bytes) -> bytes:
    return gzip.compress(data, mtime=0)


def last_member(end_of_file: bytes) -> bytes:
    """The content of the member that these bytes end with, if it is whole and `pack` made it."""
    try:
        return gzip.decompress(end_of_file[end_of_file.rindex(_MEMBER_START) :])
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error):
        return b""


def repack(path: str) -> None:
    """Replace a file with a whole gzip file of all that can be read from it."""
    path = os.path.realpath(path)
    with tempfile.TemporaryDirectory(dir=os.path.dirname(path)) as folder:
        copy = os.path.join(folder, os.path.basename(path))
        with Content(path) as content, gzip.open(copy, "wb") as packed:
            shutil.copyfileobj(content, packed)
        shutil.copymode(path, copy)
        os.replace(copy, path)

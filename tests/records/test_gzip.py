"""Records in gzip files."""

import gzip
import warnings

import pytest

from hearts_env import read_records, write_records
from hearts_env.records.record import recording


@pytest.fixture
def records(version1):
    return list(read_records(version1))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "hands.jsonl.gz"


def test_a_gz_name_gets_gzip_that_every_tool_opens(path, records, version1, hearts):
    write_records(path, [])
    assert gzip.decompress(path.read_bytes()) == b"" != path.read_bytes()
    write_records(path, records[:3])
    write_records(path, iter(records[3:]))
    assert gzip.decompress(path.read_bytes()).decode() == version1.read_text("utf-8")
    assert list(read_records(path)) == records
    assert hearts("check", path).stdout == hearts("check", version1).stdout


def test_each_hand_can_be_read_before_the_file_is_closed(path, records):
    with recording(path) as keep, recording(path) as keep_too:
        for count, record in enumerate(records, 1):
            (keep if count % 2 else keep_too)(record, record.players)
            assert list(read_records(path)) == records[:count]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["hands.jsonl.gz", "renamed.jsonl"])
def test_another_programs_gzip_takes_more(name, encoding, records, version1, tmp_path):
    path = tmp_path / name
    path.write_bytes(before := gzip.compress(version1.read_text("utf-8").strip().encode(encoding)))
    write_records(path, records)
    assert path.read_bytes().startswith(before)
    assert list(read_records(path)) == records * 2


def test_plain_text_under_a_gz_name_opens_and_becomes_gzip(path, records, version1):
    path.write_bytes(version1.read_bytes())
    assert list(read_records(path)) == records
    write_records(path, records)
    assert gzip.decompress(path.read_bytes()).decode() == version1.read_text("utf-8") * 2


def test_a_cut_file_keeps_its_hands_and_takes_more(path, records):
    write_records(path, records[:1])
    first = path.stat().st_size
    write_records(path, records[1:4])
    whole, counts = path.read_bytes(), set()
    for size in [*range(first + 2, len(whole), 23), len(whole) - 1]:
        path.write_bytes(whole[:size])
        with pytest.warns(UserWarning, match="gzip file is cut short"):
            kept = list(read_records(path))
        assert kept == records[: len(kept)]
        counts.add(len(kept))
        write_records(path, records[5:])
        with warnings.catch_warnings(action="ignore"):
            assert list(read_records(path)) == kept + records[5:]
        assert gzip.decompress(path.read_bytes()).endswith(b"}\n")
    assert counts == {1, 2, 3, 4}
    assert list(path.parent.iterdir()) == [path]


def test_a_member_cut_by_another_writer_spoils_none_of_ours(path, records, lines):
    with recording(path) as keep, recording(path) as keep_too:
        keep(records[0], records[0].players)
        with path.open("ab") as other:
            other.write(gzip.compress(lines[1].encode(), mtime=0)[:200])
        keep(records[2], records[2].players)
        keep_too(records[3], records[3].players)
    with pytest.warns(UserWarning, match="line 2: It is cut short"):
        assert list(read_records(path)) == [records[0], *records[2:4]]


def test_a_damaged_file_is_named_and_left_alone(path, records, hearts):
    write_records(path, records)
    path.write_bytes(damaged := path.read_bytes()[:-8] + b"checksum")
    result = hearts("check", path)
    assert result.exit_code == 1
    assert "line 8: The gzip file is damaged" in result.stderr
    with pytest.raises(ValueError, match="damaged gzip file"):
        write_records(path, records)
    assert path.read_bytes() == damaged


@pytest.mark.parametrize("suffix", [".zip", ".zst", ".XZ", ".bz2", ".tar.gz"])
def test_other_compression_is_refused(suffix, records, tmp_path):
    with pytest.raises(ValueError, match=r"gzip as \.jsonl\.gz"):
        write_records(tmp_path / f"hands{suffix}", records)
    assert not list(tmp_path.iterdir())

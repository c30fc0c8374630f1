"""Files as people really save them."""

import itertools
import json
import lzma
import os
import re
import tracemalloc

import pytest

from hearts_env import read_records, write_records
from hearts_env.records.files import LONGEST_LINE
from hearts_env.records.record import recording
from hearts_env.records.replaying import BATCH_SIZE
from hearts_env.records.scanning import scan

SYMBOLS = dict(zip("CDHS", "♣♦♥♠", strict=True))


def respelt(text, spell):
    return re.sub(r"\b([2-9TJQKA])([CDHS])\b", lambda card: spell(*card.groups()), text)


SAVED_AS = {
    "a byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-be"),
    "UTF-16 that is indented": lambda text: (" " * 100 + text).encode("utf-16-le"),
    "zeros from a crash": lambda text: "\0" * 615 + "\n" + text,
    "zeros at the end": lambda text: text.replace("ë", "\\u00eb") + "\0" * 40_960,
    "two zeros": lambda text: "\0\0" + text,
    "UTF-32": lambda text: text.encode("utf-32"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \t\n"),
    "no last newline": str.rstrip,
    "extra keys": lambda text: text.replace('{"version"', '{"note": {"a": ["}"]}, "version"'),
    "lower case": lambda text: respelt(text, lambda rank, suit: (rank + suit).lower()),
    "suit first": lambda text: respelt(text, lambda rank, suit: suit + rank),
    "symbols": lambda text: respelt(text, lambda r, suit: r.replace("T", "10") + SYMBOLS[suit]),
    "numbers with a point": lambda text: re.sub(r"(?<=[ \[])(-?\d+)(?=[],}])", r"\1.0", text),
    "numbers as text": lambda text: re.sub(r"(?<=[ \[])(-?\d+)(?=[],}])", r'"\1"', text),
    "PBN tags": lambda text: re.sub(r'"(N:\S[^"]*)"', r'"[Deal \\"\1\\"]"', text),
    "no leaders": lambda text: re.sub(r'"[NESW]: ', '"', text),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_saved_file_reads_like_a_clean_one(form, version1, saved):
    path = saved(SAVED_AS[form](version1.read_text("utf-8")))
    assert list(read_records(path)) == list(read_records(version1))


UNICODE = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
NAMES = ["Zoë", "Žofie €", "Иван", "محمد", "李雷韩梅梅" * 100, "😀" * 30, "x😀" * 30]


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", UNICODE)
def test_names_and_the_encoding_survive_appending(encoding, mark, fields, saved):
    for name in NAMES:
        line = json.dumps(fields | {"players": [name] * 4}, ensure_ascii=False) + "\n"
        path = saved((mark + line).encode(encoding))
        write_records(path, list(read_records(path)))
        assert [record.players[3] for record in read_records(path)] == [name] * 2
        assert path.read_bytes().decode(encoding).count(name) == 8


@pytest.mark.parametrize("encoding", UNICODE)
def test_a_file_of_only_a_byte_order_mark_keeps_its_encoding(encoding, version1, saved):
    path = saved("\ufeff".encode(encoding))
    write_records(path, read_records(version1))
    assert path.read_bytes().decode(encoding) == "\ufeff" + version1.read_text("utf-8")


def test_windows_1252_stays_so_and_takes_any_name(lines, saved):
    path = saved(f"{lines[0]}\n".encode("cp1252"))
    write_records(path, list(read_records(path)), players=NAMES[:4])
    assert json.loads(path.read_text("cp1252").splitlines()[1])["players"] == NAMES[:4]


def test_a_line_in_another_encoding_is_a_fault_of_its_own(lines, saved, hearts):
    line = f"{lines[0]}\n"
    result = hearts("check", saved(line.encode() + line.encode("cp1252") + line.encode()))
    assert f"line 2: Column {line.index('ë') + 1} is not in the encoding" in result.stderr
    assert "2 valid" in result.stdout


@pytest.mark.parametrize(("encoding", "before"), [("cp1252", 300), ("utf-8", 300), ("utf-8", 600)])
def test_a_name_may_follow_many_lines_of_ascii(encoding, before, lines, saved):
    line = f"{lines[0]}\n"
    path = saved((line.replace("ë", "e") * before + line).encode(encoding))
    assert list(read_records(path))[-1].players[0] == "Zoë"


@pytest.mark.parametrize("name", ["é", "Ã©", "\ufffd", "😊", "ß×¿¡§", "charset=cp1252 é", "ਊ上"])
def test_any_name_that_we_write_is_read_back(name, version1, tmp_path):
    record = next(read_records(version1))
    for offset in range(4):
        players = ("x" * offset + name,) * 4
        write_records(path := tmp_path / f"{offset}.jsonl", [record], players)
        assert next(read_records(path)).players == players


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_cut_anywhere_keeps_its_hands_and_takes_more(encoding, version1, lines, saved):
    records = list(read_records(version1))
    whole = f"{lines[2]}\n{lines[0]}".encode(encoding)
    start = len(f"{lines[2]}\n{{".encode(encoding))
    for size in [*range(start, start + 80), *range(start + 80, len(whole), 7)]:
        path = saved(whole[:size])
        with pytest.warns(UserWarning, match="line 2: It is cut short"):
            assert list(read_records(path)) == [records[2]]
        write_records(path, records[:2])
        assert path.read_bytes().startswith(whole[:size])
        with pytest.warns(UserWarning, match="line 2: It is cut short"):
            assert list(read_records(path)) == [records[2], *records[:2]]


def test_appending_after_a_line_with_no_newline(version1, lines, saved):
    records, path = list(read_records(version1)), saved(lines[0])
    write_records(path, records[1:])
    assert list(read_records(path)) == records


def test_a_short_line_in_the_middle_is_damage(lines, saved):
    with pytest.raises(ValueError, match="line 1: It is not valid JSON"):
        list(read_records(saved(f"{lines[0][:90]}\n{lines[1]}\n")))


def test_a_file_appended_to_itself_only_doubles(lines, saved):
    text = f"{lines[0]}\n" * (BATCH_SIZE + 100)
    path = saved(text)
    write_records(path, itertools.islice(read_records(path), 3 * BATCH_SIZE))  # never endless
    assert path.read_text("utf-8").count("\n") == 2 * text.count("\n")


def test_a_full_disk_costs_only_the_hand_being_written(version1, tmp_path):
    resource = pytest.importorskip("resource")
    records, path = list(read_records(version1)), tmp_path / "hands.jsonl"
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with recording(path) as keep:
        keep(records[0], records[0].players)
        resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size + 100, limits[1]))
        try:
            with pytest.raises(OSError, match="too large"):
                keep(records[1], records[1].players)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        keep(records[2], records[2].players)
    with pytest.warns(UserWarning, match="line 2: It is cut short"):
        assert list(read_records(path)) == [records[0], records[2]]


def test_a_line_cut_by_another_writer_spoils_none_of_ours(version1, lines, tmp_path):
    records, path = list(read_records(version1)), tmp_path / "hands.jsonl"
    with recording(path) as keep:
        keep(records[0], records[0].players)
        with path.open("a", encoding="utf-8") as other:
            other.write(lines[1][:100])
        keep(records[2], records[2].players)
    with pytest.warns(UserWarning, match="line 2: It is cut short"):
        assert list(read_records(path)) == [records[0], records[2]]


def test_a_file_cut_in_its_first_line_takes_more(version1, lines, saved):
    records, path = list(read_records(version1)), saved(lines[0][:20])
    write_records(path, records)
    with pytest.warns(UserWarning, match="line 1: It is cut short"):
        assert list(read_records(path)) == records


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="a pipe has no path on this system")
def test_records_go_through_a_pipe(version1):
    records, (out, into) = list(read_records(version1)), os.pipe()
    write_records(f"/dev/fd/{into}", records)
    os.close(into)
    assert list(read_records(f"/dev/fd/{out}")) == records
    os.close(out)


@pytest.mark.parametrize(
    "content",
    [
        "my notes\n",
        "0 1 2\n",
        '{"step": 1}\n{"step": 2}\n',
        '{"deal": "N:...", "version": 1}',
        '{\n  "rate": 1,\n  "deal": 2\n}\n',
        '{"hands": [\nRECORD\n]}\n',
        '{"best": RECORD}\n',
        "[\nRECORD\n]\n",
        pytest.param(json.dumps({"weights": [0] * 200_000}), id="long"),
    ],
)
def test_another_kind_of_file_is_not_appended_to(content, version1, lines, saved):
    content = content.replace("RECORD", lines[1])
    path = saved(content)
    with pytest.raises(ValueError, match="something other than records"):
        write_records(path, read_records(version1))
    assert path.read_text("utf-8") == content


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{" + " " * LONGEST_LINE + "}", "line 1: It is over 65,536 characters"),
        ('{"note": ' + "[" * 30_000 + "]" * 30_000 + "}", "line 1: It is nested more than 32"),
        ('{"version": ' + "9" * 9000 + "}", "line 1: It holds a number that is too long"),
        (lzma.compress(b"{}"), "is compressed, and not with gzip"),
        ("north,east\n1,2\n", "is a CSV table"),
    ],
    ids=["long", "deep", "huge number", "xz", "csv"],
)
def test_refusals_name_their_cause(content, cause, saved):
    with pytest.raises(ValueError, match=cause):
        list(read_records(saved(content)))


@pytest.mark.slow
def test_memory_does_not_grow_with_the_file(lines, saved):
    def peak(hands):
        path = saved(f"{lines[0]}\n" * hands)
        tracemalloc.start()
        try:
            assert sum(1 for _ in scan(path)) == hands
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)  # loads the kernel
    assert peak(5000) < 1.2 * peak(1600)


def test_the_summary_depends_only_on_the_hands(version1, lines, saved, hearts):
    other = "\r\n\r\n".join(json.dumps({**json.loads(line), "x": 1}) for line in reversed(lines))
    assert hearts("check", saved(other.encode("utf-16"))).stdout == hearts("check", version1).stdout

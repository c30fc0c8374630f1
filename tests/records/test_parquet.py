import json
from pathlib import Path

import numpy as np
import pytest

from hearts_env import Dataset, evaluate, read_records, write_records
from hearts_env.records.columns import from_columns

pd = pytest.importorskip("pandas")
pq = pytest.importorskip("pyarrow.parquet")

FIXTURE = Path(__file__).with_name("version1.parquet")


def one_pass(path):
    (batch,) = Dataset(path).batches(10_000, "planes", seed=None)
    return [array.tolist() for array in batch]


def test_a_version_1_file_still_opens_and_is_written_the_same(version1, tmp_path, hearts):
    records = list(read_records(version1))
    assert list(read_records(FIXTURE)) == records
    assert one_pass(FIXTURE) == one_pass(version1)
    assert hearts("check", FIXTURE).stdout == hearts("check", version1).stdout != ""
    write_records(tmp_path / "again.parquet", records)
    assert (
        pq.read_table(tmp_path / "again.parquet").to_pylist() == pq.read_table(FIXTURE).to_pylist()
    )


def test_our_own_files_are_read_in_bulk():
    (batch,) = pq.read_table(FIXTURE).to_batches()
    assert len(from_columns(batch.slice(2), None).tables) == 5


def test_the_columns_are_plain(lines):
    row, line = pd.read_parquet(FIXTURE).iloc[0], json.loads(lines[0])
    assert (row.deal, row.direction) == (line["deal"], line["direction"])
    assert (list(row.players), list(row.scores)) == (line["players"], line["scores"])
    assert (len(row.passes), sorted(row.plays), row.plays[0]) == (12, [*range(52)], 0)


def each(frame, change, *columns):
    return frame.assign(**{name: frame[name].map(change) for name in columns})


LISTS = "scores", "totals_before", "passes", "plays"
RESAVES = {
    "as it is": lambda frame: frame,
    "categories": lambda frame: frame.astype({"rules": "category", "direction": "category"}),
    "floats": lambda frame: frame.astype({"version": float, "number": float}),
    "nullable": lambda frame: frame.convert_dtypes(),
    "numbers as text": lambda frame: frame.astype({"version": str, "number": str}),
    "lists of floats": lambda frame: each(frame, lambda cards: cards.astype(float), *LISTS),
    "Python's lists": lambda frame: each(frame, np.ndarray.tolist, *LISTS),
    "null for no pass": lambda frame: each(frame, lambda c: c if len(c) else None, "passes"),
    "lower case": lambda frame: each(frame, str.lower, "deal"),
    "more columns": lambda frame: frame.assign(note="x").set_index("note").iloc[:, ::-1],
    "fewer columns": lambda frame: frame.drop(columns="first_number"),
}


@pytest.mark.parametrize("change", RESAVES)
def test_a_file_that_pandas_saved_again_reads_the_same(tmp_path, change):
    path = tmp_path / "again.data"
    RESAVES[change](pd.read_parquet(FIXTURE)).to_parquet(path, row_group_size=3)
    assert list(read_records(path)) == list(read_records(FIXTURE))
    assert one_pass(path) == one_pass(FIXTURE)


def test_its_rows_read_the_same_as_json_lines(tmp_path):
    pd.read_parquet(FIXTURE).to_json(tmp_path / "rows.jsonl", orient="records", lines=True)
    assert list(read_records(tmp_path / "rows.jsonl")) == list(read_records(FIXTURE))


@pytest.mark.parametrize(
    ("column", "change", "message"),
    [
        ("plays", lambda cards: cards[::-1], "Trick 1: .* cannot play"),
        ("plays", lambda cards: cards[:48], "13 tricks, not 12"),
        ("plays", lambda cards: [*cards[:51], -1], "-1 is not a card"),
        ("plays", lambda cards: [*cards[:51], cards[51] + 64], "is not a card"),
        ("plays", lambda cards: [*cards[:51], None], "None is not a card"),
        ("plays", lambda cards: [*cards[:51], 0.5], "0.5 is not a card"),
        ("plays", lambda cards: None, 'no "plays"'),
        ("passes", lambda cards: [], "3 cards"),
        ("scores", lambda scores: [0] * 4, "scores are given as"),
        ("totals_before", lambda totals: [1] * 4, "A first hand"),
        ("deal", lambda deal: deal.replace("A", "K"), "repeats"),
        ("deal", lambda deal: "E" + deal[1:], "cannot pass"),
        ("deal", lambda deal: deal.replace(" ", "."), "4 hands"),
        ("rules", lambda rules: "{", "not valid JSON"),
        ("players", lambda names: names[:3], "4 names"),
        ("version", lambda version: 2, "Upgrade hearts-env"),
    ],
)
def test_a_bad_row_is_named_with_its_cause(tmp_path, column, change, message):
    table, path = pq.read_table(FIXTURE), tmp_path / "bad.parquet"
    rows = table.to_pylist()
    rows[3][column] = change(rows[3][column])
    pq.write_table(table.from_pylist(rows), path, row_group_size=2)
    for read in (read_records, one_pass):
        with pytest.raises(ValueError, match=f"bad.parquet, row 4: .*{message}"):
            list(read(path))


def test_other_and_broken_files_are_refused(tmp_path, hearts):
    whole = FIXTURE.read_bytes()
    plays = pq.read_metadata(FIXTURE).row_group(0).column(11)
    end = plays.dictionary_page_offset + plays.total_compressed_size
    for content, message in [
        (pd.DataFrame({"price": [1]}).to_parquet(), "Its columns are price"),
        (pd.read_parquet(FIXTURE).astype(str).to_parquet(), "row 1: .*13 tricks"),
        (whole[:-100], "cut short"),
        (whole[: end - 9] + bytes(4) + whole[end - 5 :], "row 1: The file is damaged"),
    ]:
        (path := tmp_path / "bad.parquet").write_bytes(content)
        for read in (read_records, Dataset):
            with pytest.raises(ValueError, match=message):
                list(read(path))
        assert hearts("check", path).exit_code == 1


@pytest.mark.parametrize("name", ["hands.parquet", "hands.jsonl"])
def test_nothing_is_added_to_a_parquet_file(tmp_path, name):
    (path := tmp_path / name).write_bytes(FIXTURE.read_bytes())
    with pytest.raises(ValueError, match="cannot be added to"):
        write_records(path, read_records(FIXTURE))
    for record in (path, tmp_path / "new.parquet"):
        with pytest.raises(ValueError, match="cannot be added to"):
            evaluate("random", "random", 1, record=record)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [FIXTURE.read_bytes()]

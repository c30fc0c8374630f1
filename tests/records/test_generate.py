import collections

import numpy as np
import pytest

from hearts_env import Tables, evaluate, make_policy, read_records
from hearts_env.arena.generation import generate


@pytest.mark.parametrize("episode", ["hand", "match"])
def test_every_form_holds_the_same_distinct_deals(tmp_path, hearts, episode):
    found = []
    for name in ("a.parquet", "b.jsonl", "c.jsonl.gz"):
        words = "--hands", 40, "--episode", episode, "--rules", '{"target": 40}'
        assert hearts("generate", "random", "--out", tmp_path / name, *words).exit_code == 0
        found.append(list(read_records(tmp_path / name)))
    assert found[0] == found[1] == found[2]
    assert len({record.deal for record in found[0]}) == len(found[0]) == 40
    assert {(record.episode, record.rules.target) for record in found[0]} == {(episode, 40)}
    for before, record in zip(found[0], found[0][1:], strict=False):
        totals = np.add(before.totals_before, before.scores)
        goes_on = episode == "match" and totals.max() < 40
        assert record.totals_before == (tuple(totals) if goes_on else (0, 0, 0, 0))
    assert len([*tmp_path.iterdir()]) == 3


@pytest.mark.parametrize("episode", ["hand", "match"])
def test_the_hands_depend_on_neither_batches_nor_threads(tmp_path, episode):
    small, done = make_policy("random"), []
    small.batch_size = 7
    generate([small], 290, tmp_path / "a.parquet", episode=episode, progress=done.append)
    generate(["random"], 300, tmp_path / "b.parquet", episode=episode, threads=2)
    assert [*read_records(tmp_path / "a.parquet")] == [*read_records(tmp_path / "b.parquet")][:290]
    assert sum(done) == 290


def test_no_other_stream_has_its_deals(tmp_path):
    generate(["random"], 50, tmp_path / "a.jsonl")
    generate(["random"], 50, tmp_path / "b.jsonl", seed=1)
    evaluate("random", "random", 50, seats=2, record=tmp_path / "c.jsonl")
    held = [{r.game(0).view(0).hand for r in read_records(path)} for path in tmp_path.iterdir()]
    tables = Tables(50, seed=0)
    tables.reset()
    games = tables.games()
    assert len({games[row].view(0).hand for row in range(50)}.union(*held)) == 200


def test_four_policies_sit_from_north_and_a_pool_names_its_members(tmp_path):
    pool = "pool:random=1,beginner=1"
    generate(["beginner", "random", pool, "random"], 30, tmp_path / "a.parquet")
    seated = collections.Counter(record.players for record in read_records(tmp_path / "a.parquet"))
    drawn = "random-v0", "beginner-v0"
    assert seated.keys() == {("beginner-v0", "random-v0", name, "random-v0") for name in drawn}


@pytest.mark.parametrize("name", ["a.parquet", "a.jsonl"])
def test_an_interrupted_run_leaves_the_old_file_or_none(tmp_path, name):
    def interrupt(hands):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        generate(["random"], 5, tmp_path / name, progress=interrupt)
    assert not [*tmp_path.iterdir()]
    (tmp_path / name).write_text("old")
    with pytest.raises(KeyboardInterrupt):
        generate(["random"], 5, tmp_path / name, progress=interrupt, overwrite=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("random random --hands 5 --out a.jsonl", "or four from North, not 2"),
        ("random --hands 0 --out a.jsonl", "hands must be"),
        ("random --hands 5 --out a.zip", "names an archive"),
        ("random --hands 5 --out a.csv", "names another format"),
        ("random --hands 5 --out nowhere/a.parquet", "no folder nowhere"),
        ("random --hands 5 --out old.jsonl", "add --overwrite"),
    ],
)
def test_bad_commands(tmp_path, monkeypatch, hearts, words, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.jsonl").write_text("old")
    run = hearts("generate", *words.split())
    assert run.exit_code == 1
    assert message in run.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]

import collections
import dataclasses
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from gymnasium import spaces

from hearts_env import Collector, Dataset, evaluate, read_records, record_arrays, write_records
from hearts_env.arena.generation import generate
from hearts_env.records import dataset, parquet
from hearts_env.records.hands import joined

pytest.importorskip("pyarrow")

SHARED = (
    *("observation", "action_mask", "action", "reward", "seat"),
    *("next_observation", "next_action_mask", "done", "truncated"),
)
WINS = {"reward": "win", "encoder": "planes"}


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    """So that a small file crosses every kind of boundary."""
    monkeypatch.setattr(parquet, "GROUP_SIZE", 7)
    monkeypatch.setattr(dataset, "PART_SIZE", 7)
    monkeypatch.setattr(dataset, "PARTS_MIXED", 3)
    monkeypatch.setattr(dataset, "REPLAYED_HANDS", 9)


def whole(data, seed=None, encoder="planes"):
    return joined(data.batches(100, encoder, seed))


def as_rows(batch):
    return collections.Counter(b"".join(map(np.ndarray.tobytes, row)) for row in _rows(batch))


def _rows(batch):
    return zip(*(array.reshape(len(array), -1) for array in batch), strict=True)


def collected(episodes, **settings):
    """Random episodes at one table, with ascending passes: their hands and their transitions."""
    collector, rng = Collector(1, seed=0, **settings), np.random.default_rng(0)
    step, hands, found, picks = collector.reset(), [], [], []
    while episodes:
        game = collector.tables.games()[0]
        size = 3 if game.view().passing else 1
        picks = picks or sorted(rng.choice(game.legal_cards(), size, replace=False))
        game.play(picks[0])
        hands += game.hands
        step, transitions = collector.step([picks.pop(0)])
        found.append(transitions)
        episodes -= step.done[0]
    everything = joined(found)
    return hands, type(everything)(*(each[np.argsort(everything.index)] for each in everything))


@pytest.mark.parametrize(
    ("episodes", "settings"),
    [
        (8, WINS),
        (3, {"episode": "match", "rules": {"target": 40, "max_hands": 5}, "encoder": "compact"}),
        (4, {"episode": "match", "rules": {"target": 40, "max_hands": 4}, **WINS}),
        (1, {"episode": "match", "rules": "omnibus", "reward": "team", "encoder": "planes"}),
    ],
)
def test_transitions_equal_the_collectors(tmp_path, episodes, settings):
    hands, expected = collected(episodes, **settings)
    for name in ("hands.jsonl", "hands.parquet"):
        write_records(tmp_path / name, hands)
        data = Dataset(tmp_path / name, reward=settings.get("reward", "relative"))
        batch = whole(data, encoder=settings["encoder"])
        for field in SHARED:
            np.testing.assert_array_equal(getattr(batch, field), getattr(expected, field), field)
            assert getattr(batch, field).dtype == getattr(expected, field).dtype
        earned = np.zeros((len(hands), 4), np.float32)
        np.add.at(earned, (batch.hand, batch.seat), batch.reward)
        np.testing.assert_array_equal(batch.returns, earned[batch.hand, batch.seat])


@pytest.mark.parametrize("name", ["hands.jsonl", "hands.parquet"])
def test_a_shuffled_pass_gives_each_decision_once(tmp_path, name):
    generate(["random"], 50, tmp_path / name, episode="match", rules={"target": 60})
    data = Dataset(tmp_path / name)
    ordered, shuffled = whole(data), whole(data, 0)
    assert as_rows(ordered) == as_rows(shuffled)
    assert (np.diff(ordered.hand) >= 0).all()
    assert (np.diff(shuffled.hand) == 0).mean() < 0.25
    assert (shuffled.hand == whole(data, 0).hand).all()
    assert (shuffled.hand != whole(data, 1).hand).any()
    assert {len(batch.hand) for batch in [*data.batches(100, "planes")][:-1]} == {100}


def test_a_match_that_lacks_its_next_hand_is_truncated(tmp_path):
    generate(["random"], 3, tmp_path / "all.jsonl", episode="match")
    write_records(tmp_path / "some.jsonl", [*read_records(tmp_path / "all.jsonl")][::2])
    batch = whole(Dataset(tmp_path / "some.jsonl"))
    assert batch.done.sum() == batch.truncated.sum() == 8
    assert not batch.next_action_mask[batch.done].any()


def test_a_split_keeps_every_play_of_a_deal_on_one_side(tmp_path):
    evaluate("random", "random", 60, seats=2, record=tmp_path / "hands.jsonl")
    data = Dataset(tmp_path / "hands.jsonl")
    rest, held = ({*whole(side, 0).hand.tolist()} for side in data.split(0.3))
    assert sorted([*rest, *held]) == [*range(120)]
    assert not {hand // 2 for hand in rest} & {hand // 2 for hand in held}
    assert 16 <= len(held) <= 60
    assert {*whole(data.split(0.3, seed=1)[1]).hand} != held
    assert set() < {*whole(data.split(0.3)[0].split(0.3)[1]).hand} < rest


def test_a_player_is_found_by_the_newest_version_in_the_whole_file(tmp_path, version1):
    (record, *_) = read_records(version1)
    names = [("bot-v0", "a", "b", "c")] * 9 + [("a", "b", "bot-v1", "c")]
    records = [dataclasses.replace(record, players=each) for each in names]
    write_records(path := tmp_path / "hands.parquet", records)
    batch = whole(Dataset(path, player="bot", reward="points"))
    assert ({*batch.hand}, {*batch.seat}, len(batch.hand)) == ({9}, {2}, 16)
    arrays = record_arrays(records, "planes", "points", "bot")
    for ours, theirs in zip((*batch[:3], batch.returns), arrays, strict=True):
        np.testing.assert_array_equal(ours, theirs)
    with pytest.raises(ValueError, match="Unknown player 'bolt'"):
        Dataset(path, player="bolt")


def test_a_users_encoder_sees_each_hands_own_rules(version1):
    class Target:
        space = spaces.Box(0, 100, (1,), np.int64)

        def __call__(self, views):
            return np.full((len(views), 1), views.rules.target)

    batch = whole(Dataset(version1), 0, Target())
    targets = np.array([record.rules.target for record in read_records(version1)])
    assert len({*targets}) > 1
    assert (batch.observation[:, 0] == targets[batch.hand]).all()
    assert (batch.action_mask == whole(Dataset(version1), 0).action_mask).all()


def test_memory_does_not_grow_with_the_file(tmp_path):
    peaks = []
    for hands in (40, 40, 400):
        generate(["random"], hands, tmp_path / "hands.parquet", overwrite=True)
        tracemalloc.start()
        collections.deque(Dataset(tmp_path / "hands.parquet").batches(500, "planes"), 0)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


def test_bad_arguments(tmp_path, version1):
    (tmp_path / "empty.jsonl").touch()
    for call, message in [
        (lambda: Dataset(tmp_path / "empty.jsonl"), "holds no hands"),
        (lambda: Dataset(tmp_path), "is a folder"),
        (lambda: Dataset(version1, reward="score"), "Unknown reward"),
        (lambda: Dataset(version1).batches(0), "size must be"),
        (lambda: Dataset(version1).split(10), "between 0 and 1"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.slow
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_data_loaders_workers_give_each_decision_once(tmp_path, start):
    torch = pytest.importorskip("torch")
    generate(["random"], 30, tmp_path / "hands.parquet", episode="match")
    data = Dataset(tmp_path / "hands.parquet")
    expected = as_rows(whole(data))
    loader = torch.utils.data.DataLoader(
        data.batches(100, "planes"), batch_size=None, num_workers=2, multiprocessing_context=start
    )
    assert (
        as_rows(joined(type(batch)(*map(torch.Tensor.numpy, batch)) for batch in loader))
        == expected
    )


@pytest.mark.slow
def test_a_pass_loads_neither_pytorch_nor_arrow(version1):
    program = (
        f"import hearts_env, sys; [*hearts_env.Dataset({str(version1)!r}).batches(9, 'planes')];"
        "assert not {'torch', 'pyarrow'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", program], check=True)

import dataclasses
import json
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hearts_env import Game, Rules, evaluate, read_records, record_arrays, write_records
from hearts_env.game.game import Hand
from hearts_env.game.rules import PRESETS
from hearts_env.game.view import Views

ODD_RULES = Rules(("across", "hold"), 20, moon="subtract", can_lead_any_club=True)


def play_out(game, seed):
    """Random moves, with passes in a record's order. Returns each view and the card chosen."""
    chance, decisions = random.Random(seed), []
    while not game.over:
        legal = game.legal_cards()
        for card in sorted(chance.sample(legal, 3 if game.view().passing else 1)):
            decisions.append((game.view(), card))
            game.play(card)
    return decisions


def as_hand(record):
    return Hand(**{field.name: getattr(record, field.name) for field in dataclasses.fields(Hand)})


@pytest.mark.parametrize("rules", [*PRESETS, ODD_RULES], ids=[*PRESETS, "custom"])
@settings(max_examples=8, derandomize=True, deadline=None, database=None)
@given(
    seed=st.integers(0, 2**32),
    episode=st.sampled_from(["hand", "match"]),
    players=st.lists(st.text(st.characters(), max_size=12), min_size=4, max_size=4),
)
def test_records_round_trip(tmp_path_factory, rules, seed, episode, players):
    game, path = Game(rules, episode, seed), tmp_path_factory.mktemp("records") / "hands.jsonl"
    play_out(game, seed)
    write_records(path, game.hands, players)
    records = list(read_records(path))
    assert tuple(map(as_hand, records)) == game.hands
    assert {record.players for record in records} == {tuple(players)}
    last = records[-1].game()
    assert (last.over, last.scores, last.hands) == (True, game.scores, game.hands[-1:])


def test_a_version_1_file_still_opens_and_is_written_the_same(version1, tmp_path):
    records = list(read_records(version1))
    assert len(records) == 7
    second = records[1]
    assert second.players == ("Zoë", "advanced", "advanced", "advanced")
    assert (second.rules, second.episode, second.number) == (Rules(target=30), "match", 2)
    assert (second.totals_before, second.scores) == ((13, 0, 13, 0), (26, 26, 0, 26))
    write_records(tmp_path / "again.jsonl", records)
    assert (tmp_path / "again.jsonl").read_bytes() == version1.read_bytes()


def test_a_record_replays_to_any_move(tmp_path):
    game = Game(seed=3, direction="left")
    decisions = play_out(game, 3)
    write_records(tmp_path / "hand.jsonl", game.hands)
    (record,) = read_records(tmp_path / "hand.jsonl")
    for moves, (view, _) in enumerate(decisions):
        replayed = record.game(moves).view()
        for name in ("seat", "hand", "legal", "passed", "received", "plays", "points"):
            assert getattr(replayed, name) == getattr(view, name)
    with pytest.raises(ValueError, match="moves must be a whole number from 0 to 64"):
        record.game(65)


@pytest.mark.parametrize("encoder", ["compact", "history", "tokens"])
def test_arrays_are_what_the_players_saw(encoder):
    game = Game({"target": 60}, "match", seed=5)
    views, cards = zip(*play_out(game, 5), strict=True)
    assert "hold" in [hand.direction for hand in game.hands]
    observations, masks, actions, _ = record_arrays(game.hands, encoder)
    np.testing.assert_array_equal(observations, Views.of(views).encode(encoder))
    np.testing.assert_array_equal(masks, Views.of(views).action_mask)
    assert actions.tolist() == list(cards)


def test_returns_are_the_movers_reward_for_the_hand(version1):
    first = list(read_records(version1))[:1]  # Zoë scores 13, and the others 0, 13 and 0
    for reward, expected in {"relative": (13 / 3 - 13) / 26, "points": -0.5}.items():
        returns = record_arrays(first, reward=reward, player="Zoë").returns
        np.testing.assert_allclose(returns, np.full(16, expected), rtol=1e-6)
    with pytest.raises(ValueError, match="does not tell who won"):
        record_arrays(first, reward="win")
    with pytest.raises(ValueError, match="Unknown player 'Zoe'"):
        record_arrays(first, player="Zoe")


@pytest.mark.parametrize("versions", [("bot-v0", "bot-v1"), ("bot-v1", "bot-v0")])
def test_a_bare_player_name_finds_its_newest_version(versions, version1):
    pair = list(read_records(version1))[2:4]  # their rules differ, so they are replayed apart
    records = [
        dataclasses.replace(record, players=(name, "a", "b", "c"))
        for record, name in zip(pair, versions, strict=True)
    ]
    bare, newest = (record_arrays(records, player=name).actions for name in ("bot", "bot-v1"))
    assert len(bare) >= 13
    assert np.array_equal(bare, newest)


def test_the_arena_records_the_hands_behind_its_edge(tmp_path, hearts):
    path = tmp_path / "eval.jsonl"
    run = hearts(
        "eval", "beginner", "--against", "random", "--deals", 6, "--record", path, "--json"
    )
    margins = []
    for record in read_records(path):
        own = record.scores[record.players.index("beginner-v0")]
        margins.append((sum(record.scores) - own) / 3 - own)
    assert len(margins) == 24
    assert json.loads(run.stdout)["edge"] == pytest.approx(np.mean(margins))


def test_a_recorded_match_keeps_its_hands_together(tmp_path):
    evaluate("beginner", "random", deals=2, episode="match", record=tmp_path / "eval.jsonl")
    totals = None
    for record in read_records(tmp_path / "eval.jsonl"):
        assert record.totals_before == ((0, 0, 0, 0) if record.number == 1 else totals)
        totals = tuple(np.add(record.totals_before, record.scores))


def test_a_list_with_a_stranger_writes_nothing(version1, tmp_path):
    with pytest.raises(TypeError, match="Expected a hand"):
        write_records(tmp_path / "hands.jsonl", [*read_records(version1), "QS"])
    assert not (tmp_path / "hands.jsonl").exists()

"""A view as data and as words, and positions that people type."""

import json
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hearts_env import (
    Belief,
    Card,
    Game,
    Games,
    Tables,
    View,
    Views,
    make_policy,
    read_records,
    record_arrays,
    write_records,
)
from hearts_env.game.cards import SEAT_NAMES, format_deal, parse_deal
from tests.engine.test_openspiel_agreement import lopsided_hands
from tests.engine.test_sampling import could_have_happened, holdings
from tests.helpers import ENCODERS, PRESETS, play_randomly
from tests.reference import STEPS
from tests.trust.golden import RARE

RULES = [*PRESETS, *(rules for rules, _ in RARE), {"pass_cycle": ["across"], "max_hands": 2}]
HAND = "AK2.T98.7654.432"
KEYS = "seat rules episode direction hand legal passed received leader plays points scores"


@pytest.mark.slow
@settings(max_examples=300)
@given(
    rules=st.sampled_from(RULES),
    episode=st.sampled_from(["hand", "match"]),
    direction=st.sampled_from(list(STEPS)),
    seed=st.integers(0, 2**32),
    moves=st.integers(0, 14) | st.integers(0, 70) | st.integers(0, 900),
)
def test_a_view_survives_json(rules, episode, direction, seed, moves):
    rng = random.Random(seed)
    deal = format_deal(lopsided_hands(rng)) if seed % 2 else None
    game = play_randomly(Game(rules, episode, seed, deal=deal, direction=direction), rng, moves)
    for view in map(game.view, range(4)):
        data = view.to_dict()
        assert list(data) == KEYS.split()
        assert json.loads(json.dumps(data)) == data
        again = View.from_dict(json.loads(json.dumps(data)))
        assert (again.to_dict(), again.describe()) == (data, view.describe())
        for encoder in ENCODERS:
            assert np.array_equal(*Views.of([view, again]).encode(encoder))
        if view.legal:
            del data["leader"], data["legal"], data["points"]
            assert View.from_dict(data) == again
            assert make_policy("advanced").choose(again) == make_policy("advanced").choose(view)


@pytest.mark.parametrize("rules", RULES[:7])
def test_whatever_is_accepted_could_have_happened(rules):
    rng, accepted, refused = random.Random(str(rules)), 0, 0
    for seed in range(150):
        game = Game(rules, seed=seed, deal=format_deal(lopsided_hands(rng)), direction="left")
        data = play_randomly(game, rng, rng.randrange(13, 64)).view(rng.randrange(4)).to_dict()
        first, second = (str(Card(card)) for card in rng.sample(range(52), 2))
        swap = {first: second, second: first}
        for key in rng.sample(["hand", "plays", "passed", "received"], 3):
            data[key] = [swap.get(card, card) for card in data[key]]
        try:
            view = View.from_dict(data)
        except ValueError:
            refused += 1
        else:
            accepted += 1
            assert could_have_happened(view, holdings(view.sample(seed)))
            assert len(play_randomly(view.sample(seed), rng).hands) == 1
    assert min(accepted, refused) > 10


@pytest.mark.parametrize(
    "hand",
    [
        "as, KS,2♠ 10h h9 8H 7d 6d 5d 4d 4c 3c 2c",
        "['AS', 'KS', '2S'] (TH, 9H, 8H) D7654 C432",
        "♠AK2 ♥1098 ♦7654 ♣432",
        "♠ A K 2 ♥ 10 9 8 ♦ 7 6 5 4 ♣ 4 3 2",
        "♠️A K 2\n♥️10 9 8\n♦️7 6 5 4\n♣️4 3 2",
        "S: A K 2, H: T98, d:7 6 5 4, C : 4 3 2",
        "AS KS 2S\tTH 9H 8H\n7♦️ 6D 5D 4D; 4C | 3C 2C,",
        ["AS", "KS", "2S", "10h", "9h", "8h", "D7", "D6", "D5", "D4", 2, Card("3C"), np.int64(0)],
    ],
)
def test_cards_are_read_as_people_type_them(hand):
    view = View.from_dict({"hand": hand})
    assert view == View.from_dict({"hand": HAND, "seat": "north"})
    assert (view.seat, view.direction, view.legal) == (0, "hold", (Card("2C"),))


PASS = {"direction": "left", "passed": "QS JS TS", "received": "AS KS 2S"}
NO_CLUBS = {"hand": "AK2.T98.7654.43", "plays": "2C 3D 8D 9D", "leader": "N"}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"hand": "AS AS"}, "AS appears twice: in the hand"),
        ({"hand": HAND, "plays": "2C"}, "2C appears twice: in trick 1 and in the hand"),
        ({"hand": "", "plays": "2C 3C 4C 5C 3C"}, "3C appears twice: in trick 1 and in trick 2"),
        ({"hand": "AK2.T98.7654.43"}, "has 12 cards, but North should hold 13 at trick 1"),
        ({"hand": "AK2.T98.7654.4", "plays": "2C 5C AC 9C", "leader": 0}, "12 at trick 2.* 2C"),
        (
            {"hand": "AK2.T98.765.543", "plays": "2C 4D", "leader": "W"},
            "Trick 1: North cannot play 4D: they must follow suit.* held 3C 4C 5C",
        ),
        (
            {"hand": "AK2.T9.7654.43", "plays": "2C 5C 6C AC 8H", "leader": "E", "seat": "N"},
            "Trick 2: North cannot play 8H: hearts cannot be led",
        ),
        ({"hand": HAND, "leader": "E"}, "North holds 2C, but East leads trick 1"),
        ({"hand": "AK2.T98.7654.543", "plays": "6C 2C", "leader": 1}, "Trick 1: South plays 2C"),
        ({"hand": "AK2.T98.7654.543", "plays": "6C"}, "Trick 1: West cannot play 6C.* led with 2C"),
        (
            {"hand": "AK2.T98.7654.4", "plays": "2C 3D 5C 6C 7C 3C 8C", "leader": "N"},
            "Trick 1: East cannot play 3D: they must follow suit.* held 8C",
        ),
        (NO_CLUBS, "Trick 1: West cannot play 9D in any deal: East and South and West .* 5C"),
        (NO_CLUBS | {"plays": "2C 2H"}, "Trick 1: East cannot play 2H in any deal"),
        (NO_CLUBS | PASS | {"plays": "2C 5C TS"}, "Trick 1: South plays TS, but .* it to East"),
        ({"hand": HAND} | PASS | {"received": "AS KS 3S"}, "3S is neither in the hand nor played"),
        ({"hand": HAND} | PASS | {"passed": "QS"}, "3 cards have been passed.* has QS"),
        ({"hand": HAND} | PASS | {"direction": "hold"}, "must be left, across or right"),
        ({"hand": HAND, "direction": "left", "passed": "QS"}, "should hold 12 after picking 1"),
        ({"hand": "AS 1X"}, "In hand, '1X' is not a card"),
        ({"hand": "AS " * 10_000}, "characters long"),
        ({"hand": 5}, "must be a list of cards"),
        ({"hands": HAND}, "Did you mean 'hand'"),
        ({"plays": "2C"}, 'needs "hand"'),
        ({"hand": HAND, "direction": "left", "leader": "Z"}, "leader must be N, E, S or W"),
        ({"hand": HAND, "seat": 4}, "seat must be N, E, S or W"),
        ({"hand": HAND, "scores": [100, 0, 0, 4]}, "A total of 100 has ended a match"),
    ],
)
def test_a_faulty_position_is_refused_with_its_cause(data, message):
    with pytest.raises(ValueError, match=message):
        View.from_dict(data)


def test_a_typed_hand_keeps_its_own_key():
    first, later = View.from_dict({"hand": HAND}), View.from_dict(NO_CLUBS | {"plays": "2C 5C"})
    assert first.key == later.key != View.from_dict({"hand": "AK3.T98.7654.432"}).key


def test_the_words_hold_what_a_player_needs():
    data = NO_CLUBS | PASS | {"plays": "2C 3D AC 9C KD 2D", "scores": [90, 60, 72, 14]}
    text = View.from_dict(data | {"rules": "omnibus"}).describe()
    for fact in (
        "You are North",
        "jack of diamonds scores -10",
        "reaches 100",
        "North 90, East 60, South 72, West 14",
        "You passed TS JS QS to East, and received 2S KS AS from West.",
        "Trick 1: North 2C, East 3D, South AC, West 9C. South took it.",
        "Trick 2, in progress: South KD, West 2D.",
        "East has no clubs left.",
    ):
        assert fact in text
    assert text.endswith("Legal cards: 4D 5D 6D 7D")


@pytest.mark.parametrize("void", ["-", "—", "–", "--", ""])
def test_a_printed_hand_may_have_a_void(void):
    view = View.from_dict({"hand": f"♠ A K 4 3 2 ♥ {void} ♦ 7 6 5 4 ♣ 5 4 3 2"})
    assert view == View.from_dict({"hand": "AK432..7654.5432"})


@pytest.mark.parametrize("hand", ["A ♠ K ♥", "♠ A 2C 3", "S: AK2.T98.7654.432", "♠ A 1", "♠ AH"])
def test_a_rank_or_a_suit_that_stands_alone_is_not_guessed_at(hand):
    with pytest.raises(ValueError, match="is not a card"):
        View.from_dict({"hand": hand})


def test_plays_are_read_as_records_write_them(tmp_path):
    game = play_randomly(Game(seed=0, direction="hold"), random.Random(0))
    write_records(tmp_path / "hand.jsonl", game.hands[0])
    tricks = json.loads((tmp_path / "hand.jsonl").read_text())["plays"]
    data = game.view(0).to_dict()
    each = [f"{SEAT_NAMES[seat]}:{card}" for seat, card in game.hands[0].plays]
    for plays in (tricks, " ".join(tricks), json.dumps(tricks), each, [tricks[0][2:], *tricks[1:]]):
        assert View.from_dict(data | {"plays": plays, "leader": None}) == View.from_dict(data)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (
            {"plays": "N: 2C 5C AC 9C W: 4S 5S"},
            "4S is labelled as West's, but it is South",
        ),
        ({"plays": "E: 2C 5C AC 9C 4S 5S", "leader": "N"}, "2C is labelled as East's"),
        ({"plays": "N: 2C 5C AC 9C W: S: 4S 5S"}, "no card follows 'W:'"),
    ],
)
def test_a_label_that_contradicts_the_play_is_refused(given, cause):
    with pytest.raises(ValueError, match=cause):
        View.from_dict({"hand": "Q32.T98.7654.43", **given})


def test_three_hands_determine_the_fourth():
    hands = play_randomly(Game(seed=0), random.Random(0)).hands[0].deal[2:].split()
    for seat in range(4):
        short = [*hands[:seat], "-", *hands[seat + 1 :]]
        assert parse_deal("E:" + " ".join(short)) == parse_deal("E:" + " ".join(hands))
    with pytest.raises(ValueError, match="Only one hand may be '-'"):
        Game(deal=f"N:{hands[0]} - {hands[2]} -")
    with pytest.raises(ValueError, match="gives West 12 cards"):
        Game(deal=f"N:- {hands[1]} {hands[2]} {hands[3][:-1]}")


def test_a_lone_view_game_or_hand_is_a_batch_of_one():
    game = play_randomly(Game(seed=0), random.Random(0), 20)
    view, bot = game.view(), make_policy("random")
    assert list(Views.of(view)) == [view]
    assert bot.act(view).tolist() == bot.act([view]).tolist()
    assert [each.view() for each in Games.of(game)] == [view]
    assert len(Belief().sample(view, 3)) == 3
    assert len(record_arrays(play_randomly(game, random.Random(0)).hands[0]).actions) >= 52


def test_a_match_starts_from_given_totals(tmp_path):
    game = Game(episode="match", seed=0, scores=(90, 60, 72, 14))
    assert game.scores == game.view().scores == (90, 60, 72, 14)
    assert game.view().hand == Game(episode="match", seed=0).view().hand
    hands = play_randomly(game, random.Random(0)).hands
    assert np.array_equal(game.scores, np.sum([(90, 60, 72, 14), *(h.scores for h in hands)], 0))
    assert max(game.scores) >= 100
    assert (hands[0].number, hands[0].direction) == (2, "left")
    write_records(tmp_path / "match.jsonl", hands)
    assert next(iter(read_records(tmp_path / "match.jsonl"))).totals_before == (90, 60, 72, 14)


@pytest.mark.parametrize("max_hands", [1, 2])
def test_given_totals_do_not_count_towards_max_hands(max_hands, tmp_path):
    game = Game({"max_hands": max_hands}, "match", seed=0, scores=(9, 5, 6, 6))
    typed = View.from_dict(game.view().to_dict())
    for start in (game.view().sample(0), typed.sample(0), game):
        assert len(play_randomly(start, random.Random(0)).hands) == max_hands
        assert start.truncated
    write_records(tmp_path / "match.jsonl", game.hands)
    replays = [record.game() for record in read_records(tmp_path / "match.jsonl")]
    assert [replay.hands[0] for replay in replays] == list(game.hands)
    assert [replay.over for replay in replays] == [False] * (max_hands - 1) + [True]


def test_given_totals_do_not_lengthen_an_envs_later_matches():
    tables = Tables(1, seed=0, opponents="random", episode="match", rules={"max_hands": 2})
    step = tables.reset(options={"game": Game(tables.rules, "match", 0, scores=(9, 5, 6, 6))})
    lengths = [0, 0]
    for match in range(2):
        while not (step := tables.step(step.action_mask.argmax(axis=1))).done[0]:
            lengths[match] += 1
    assert lengths == [2 * 16 - 1] * 2


@pytest.mark.parametrize("scores", [(1, 2, 3), "1234", (1, 2, 3, 4.5), (0, 0, 0, 100), 7])
def test_impossible_totals_are_refused(scores):
    with pytest.raises(ValueError, match="total"):
        Game(episode="match", scores=scores)
    with pytest.raises(ValueError, match="episode='match'"):
        Game(scores=(1, 2, 3, 20))

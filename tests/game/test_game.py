import copy
import pickle
import random

import pytest

from hearts_env import Card, Game, IllegalAction, Views
from tests.helpers import cards, deal_with, play, play_randomly

DEAL = "N:AK2.T98.7654.432 QJT.765.AK32.765 987.432.QJT.AKQJ 6543.AKQJ.98.T98"
PASSES = "AS KS 2S QS JS TS 9S 8S 7S 6S 5S 4S"


@pytest.mark.parametrize(("direction", "giver"), [("left", 3), ("across", 2), ("right", 1)])
def test_passes_arrive_only_when_all_have_picked(direction, giver):
    game, picks = Game(deal=DEAL, direction=direction), cards(PASSES)
    for made, card in enumerate(picks):
        view = game.view(0)
        assert (game.turn, view.passing, view.received) == (made // 3, True, ())
        assert view.passed == tuple(sorted(picks[: min(made, 3)]))
        assert len(view.hand) == 13 - len(view.passed)
        game.play(card)
    view = play(game, "2C 5C AC 8C").view(0)
    assert view.received == tuple(sorted(picks[3 * giver : 3 * giver + 3]))
    assert view.passed == tuple(cards("2S KS AS"))
    assert set(view.received) <= set(view.hand)


def test_a_view_is_a_snapshot():
    game = play(Game(deal=DEAL, direction="hold"), "2C 5C AC 8C KC")
    view, off_turn = game.view(), game.view(0)
    play_randomly(game, random.Random(0))
    assert (view.seat, view.direction, view.passing) == (3, "hold", False)
    assert view.legal == tuple(cards("9C TC"))
    assert view.trick == ((2, Card("KC")),)
    assert view.plays == tuple(zip([0, 1, 2, 3, 2], cards("2C 5C AC 8C KC"), strict=True))
    assert view.points == view.scores == (0, 0, 0, 0)
    assert off_turn.legal == ()
    with pytest.raises(AttributeError):
        view.seat = 0


@pytest.mark.parametrize(
    ("before", "card", "message"),
    [
        ("", "3C", r"North cannot play 3C: the first trick must be led with 2C\. Legal cards: 2C"),
        ("2C", "AD", r"follow suit, and clubs were led\. Legal cards: 5C 6C 7C\."),
        ("2C", "AC", "not in their hand"),
        ("2C 5C AC 8C", "4H", "until they are broken"),
        *[("", bad, "is not a card") for bad in (52, -1, "ZZ", None, 0.0, False)],
    ],
)
def test_an_illegal_card_names_the_rule_and_changes_nothing(before, card, message):
    game = play(Game(deal=DEAL, direction="hold"), before)
    saved = pickle.dumps(game)
    with pytest.raises(IllegalAction, match=message):
        game.play(card)
    assert pickle.dumps(game) == saved


def test_a_card_cannot_be_picked_twice():
    with pytest.raises(IllegalAction, match="already been picked"):
        play(Game(deal=DEAL, direction="left"), "AS AS")


def test_a_finished_game_says_so():
    game = play_randomly(Game(seed=0), random.Random(0))
    assert (game.over, game.turn, game.legal_cards()) == (True, None, ())
    assert game.scores == game.hands[0].scores
    with pytest.raises(IllegalAction, match="the game is over"):
        game.play("2C")


@pytest.mark.parametrize(
    "twin", [Game.copy, copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))]
)
def test_a_copy_taken_mid_trick_plays_on_identically(twin):
    game = play_randomly(Game(episode="match", seed=4), random.Random(0), 64 + 12 + 6)
    other = twin(game)
    before = other.view()
    play_randomly(game, random.Random(1))
    assert other.view() == before
    assert play_randomly(other, random.Random(1)).hands == game.hands


def test_a_single_hand_draws_its_direction_evenly_from_the_cycle():
    rules = {"pass_cycle": ["left", "left", "hold"]}
    drawn = [Game(rules, seed=seed).view().direction for seed in range(900)]
    assert set(drawn) == {"left", "hold"}
    assert 550 < drawn.count("left") < 650


def test_keys_name_a_seats_episode_and_ignore_the_deal():
    game = Game(episode="match", seed=1)
    keys = [game.view(seat).key for seat in range(4)]
    play_randomly(game, random.Random(0), 100)
    assert [game.view(seat).key for seat in range(4)] == keys
    assert len({*keys, Game(seed=2).view(0).key}) == 5
    assert Game(seed=1, deal=deal_with()).view(0).key == keys[0]


def test_views_are_a_sequence():
    singles = [Game(seed=seed).view() for seed in range(5)]
    views = Views.of(singles)
    assert (list(views), views[-1], list(views[1:3])) == (singles, singles[-1], singles[1:3])
    with pytest.raises(IndexError):
        views[5]
    with pytest.raises(ValueError, match="share their rules"):
        Views.of([singles[0], Game("omnibus").view()])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Game(episod="match"), "Did you mean 'episode'"),
        (lambda: Game(episode="matches"), "Did you mean 'match'"),
        (lambda: Game(direction="acros"), "Did you mean 'across'"),
        (lambda: Game(seed=-1), "seed must be a whole number"),
        (lambda: Game().view(4), "seat must be a whole number from 0 to 3"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()

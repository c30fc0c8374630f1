"""Legal cards and scores beside OpenSpiel's Hearts, under every combination of its flags."""

import itertools
import random

import pyspiel
import pytest

from hearts_env import Card, Game, Rules
from hearts_env.game.cards import format_deal

FLAGS = (
    "pass_cards",
    "no_pts_on_first_trick",
    "can_lead_any_club",
    "jd_bonus",
    "avoid_all_tricks_bonus",
    "qs_breaks_hearts",
    "must_break_hearts",
    "can_lead_hearts_instead_of_qs",
)
DIRECTIONS = ("hold", "left", "across", "right")


def theirs(card):
    return 4 * Card(card).rank + Card(card).suit


def lopsided_hands(rng):
    """From well shuffled to nearly sorted with Q♠ among the hearts, to reach the rare rules."""
    disorder = rng.choice([1, 4, 12, 1000])
    place = {card: 39.5 if card == Card("QS") else card + (card > 38) for card in range(52)}
    start = rng.choice([0, 1, rng.randrange(52)])
    deck = sorted(range(52), key=lambda card: (place[card] - start) % 53 + rng.gauss(0, disorder))
    hands = [deck[13 * seat : 13 * seat + 13] for seat in range(4)]
    rng.shuffle(hands)
    return hands


def play_both(flags, rng):
    hands, direction = lopsided_hands(rng), rng.randrange(4) * flags["pass_cards"]
    state = pyspiel.load_game("hearts", flags).new_initial_state()
    state.apply_action(direction)
    for card in itertools.chain(*zip(*hands, strict=True)):
        state.apply_action(theirs(card))
    rules = Rules(**{name: value for name, value in flags.items() if name != "pass_cards"})
    game = Game(rules, deal=format_deal(hands), direction=DIRECTIONS[direction])
    while not game.over:
        assert game.turn == state.current_player()
        assert sorted(map(theirs, game.legal_cards())) == state.legal_actions()
        card = rng.choice(game.legal_cards())
        game.play(card)
        state.apply_action(theirs(card))
    assert state.is_terminal()
    assert list(game.scores) == [26 - points for points in state.returns()]
    return max(game.view().points) in (16, 26) and game.view().points != game.scores


@pytest.mark.parametrize("first_two", [*itertools.product([False, True], repeat=2)], ids=str)
def test_every_step_agrees(first_two):
    rng, moons = random.Random(str(first_two)), 0
    for rest in itertools.product([False, True], repeat=len(FLAGS) - 2):
        flags = dict(zip(FLAGS, first_two + rest, strict=True))
        moons += sum(play_both(flags, rng) for _ in range(8))
    assert moons >= 10

"""The rules that OpenSpiel lacks, beside a naive reference: moons, pass cycles and matches."""

import random

import pytest

from hearts_env import Game, Rules
from hearts_env.engine.state import RULE_FLAGS
from hearts_env.game.cards import format_deal
from hearts_env.game.rules import make_rules
from tests.engine.test_openspiel_agreement import lopsided_hands
from tests.helpers import PRESETS, play_randomly
from tests.reference import NaiveHand, hands_of


def random_rules(rng, **fixed):
    return Rules(**{flag: rng.random() < 0.5 for flag in RULE_FLAGS} | fixed)


def play_hand(game, rng):
    views = [game.view(seat) for seat in range(4)]
    naive = NaiveHand(game.rules, [map(str, view.hand) for view in views], views[0].direction)
    while not naive.over:
        assert game.turn == naive.turn
        assert sorted(map(str, game.legal_cards())) == sorted(naive.legal())
        card = rng.choice(naive.legal())
        naive.play(card)
        game.play(card)
    assert list(game.hands[-1].scores) == naive.scores()
    return naive


@pytest.mark.parametrize("moon", ["add", "subtract", "off"])
def test_single_hands(moon):
    rng, sweeps = random.Random(moon), 0
    for _ in range(600):
        game = Game(random_rules(rng, moon=moon), deal=format_deal(lopsided_hands(rng)))
        play_hand(game, rng)
        assert game.over
        sweeps += max(game.view().points) == 26
    assert sweeps >= 5


@pytest.mark.parametrize("seed", range(12))
def test_matches(seed):
    rng = random.Random(seed)
    cycle = tuple(rng.choices(["left", "right", "across", "hold"], k=rng.randint(1, 5)))
    rules = random_rules(rng, pass_cycle=cycle, target=rng.choice([30, 100]), max_hands=8)
    game, totals, hands = Game(rules, "match", seed), [0] * 4, 0
    while max(totals) < rules.target and hands < rules.max_hands:
        assert not game.over
        assert game.view().direction == cycle[hands % len(cycle)]
        assert list(game.view().scores) == totals
        scores = play_hand(game, rng).scores()
        totals, hands = [a + b for a, b in zip(totals, scores, strict=True)], hands + 1
    assert game.over
    assert list(game.scores) == totals
    assert game.truncated == (max(totals) < rules.target)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_hands_record_replays_on_the_reference(preset):
    hand = play_randomly(Game(preset, seed=3, direction="left"), random.Random(0)).hands[0]
    naive = NaiveHand(make_rules(preset), hands_of(hand.deal), hand.direction)
    for card in [*sum(hand.passes, ()), *(card for _, card in hand.plays)]:
        naive.play(str(card))
    assert naive.scores() == list(hand.scores)


def test_presets():
    assert make_rules("microsoft") == make_rules("standard") == Rules()
    assert Rules().pass_cycle == ("left", "right", "across", "hold")
    assert make_rules("loadstar") == Rules(pass_cycle=("left", "across", "right", "hold"))
    assert make_rules("omnibus") == Rules(jd_bonus=True, moon_needs_jd=True)
    assert make_rules("openspiel") == make_rules({"qs_breaks_hearts": True})

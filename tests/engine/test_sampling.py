"""`view.sample()` beside a full enumeration of the deals that the naive rules allow."""

import collections
import itertools
import random

import pytest
from scipy.stats import chisquare

from hearts_env import Game
from hearts_env.game.cards import format_deal
from tests.engine.test_openspiel_agreement import lopsided_hands
from tests.helpers import PRESETS, deal_with, play, play_randomly, suit
from tests.reference import DECK, STEPS, NaiveHand


def splits(cards, sizes):
    if not sizes:
        yield ()
        return
    for first in itertools.combinations(cards, sizes[0]):
        for rest in splits([card for card in cards if card not in first], sizes[1:]):
            yield (first, *rest)


def could_have_happened(view, held):
    played = [[str(card) for who, card in view.plays if who == seat] for seat in range(4)]
    hands = [[*held[seat], *played[seat]] for seat in range(4)]
    receiver = hands[(view.seat + STEPS[view.direction]) % 4]
    if any(str(card) not in receiver for card in view.passed):
        return False
    naive = NaiveHand(view.rules, hands, "hold")
    for seat, card in view.plays:
        if seat != naive.turn or str(card) not in naive.legal():
            return False
        naive.play(str(card))
    return True


def all_deals(view):
    own = tuple(map(str, view.hand))
    seen = {*own, *(str(card) for _, card in view.plays)}
    others = [seat for seat in range(4) if seat != view.seat]
    sizes = [13 - sum(who == seat for who, _ in view.plays) for seat in others]
    deals = (
        (*hands[: view.seat], own, *hands[view.seat :])
        for hands in splits([card for card in DECK if card not in seen], sizes)
    )
    return {deal for deal in deals if could_have_happened(view, deal)}


def holdings(game):
    return tuple(tuple(map(str, game.view(seat).hand)) for seat in range(4))


def endgame(seed):
    rng = random.Random(seed)
    game = Game(seed=seed, direction=rng.choice(list(STEPS)))
    while len(game.view().plays) < 41 + seed % 2:
        game.play(rng.choice(game.legal_cards()))
    return game


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.slow
def test_samples_cover_the_possible_deals_evenly(seed):
    view = endgame(seed).view()
    possible = all_deals(view)
    draws = max(20 * len(possible), 100)
    drawn = collections.Counter(holdings(view.sample(draw)) for draw in range(draws))
    assert set(drawn) == possible
    assert len(possible) == 1 or chisquare(list(drawn.values())).pvalue > 1e-3


@pytest.mark.parametrize("preset", PRESETS)
def test_a_sample_looks_the_same_and_could_have_been_played(preset):
    rng = random.Random(preset)
    for _ in range(6):
        game = Game(preset, "match", 1, deal=format_deal(lopsided_hands(rng)), direction="right")
        for _ in range(70):
            view = game.view(rng.randrange(4))
            sample = view.sample(rng.randrange(1000))
            assert sample.view(view.seat) == view
            assert view.passing or could_have_happened(view, holdings(sample))
            game.play(rng.choice(game.legal_cards()))


def test_a_sample_plays_on_to_a_record_that_replays():
    rng = random.Random(0)
    for moves in (0, 4, 11, 12, 30, 63):
        view = play_randomly(Game(seed=moves, direction="left"), rng, moves).view(1)
        hand = play_randomly(view.sample(0), rng).hands[0]
        again = Game(deal=hand.deal, direction=hand.direction)
        for card in [*sum(hand.passes, ()), *(card for _, card in hand.plays)]:
            again.play(card)
        assert again.hands[0] == hand


def test_points_on_the_first_trick_reveal_a_hand_of_nothing_else():
    deal = deal_with("2C", suit("H").replace("2H", "QS"))
    view = play(Game(deal=deal, direction="hold"), "2C AH").view()
    for seed in range(30):
        assert all(card[1] == "H" or card == "QS" for card in holdings(view.sample(seed))[1])


def test_an_unbroken_heart_lead_reveals_a_hand_of_hearts():
    deal = deal_with("2C", suit("H").replace("2H", "AC"), "3C", "4C 2H")
    game = play(Game(deal=deal, direction="hold"), "2C AC 3C 4C AH")
    assert holdings(game.view(3).sample(0))[1] == holdings(game)[1]


def test_the_same_seed_gives_the_same_sample():
    view = Game(seed=0).view()
    assert holdings(view.sample(1)) == holdings(view.sample(1)) != holdings(view.sample(2))

"""Rigging deals and playing games, for the tests."""

import random

from hearts_env import Card, Game, IllegalAction
from hearts_env.game.cards import format_deal

SEAT_LETTERS = "NESW"
ENCODERS = ("compact", "history", "tokens", "cards", "cards-v1", "planes")
BOTS = ("random", "beginner", "intermediate", "advanced-v0", "advanced-v1", "mixed")
PRESETS = ("standard", "loadstar", "omnibus", "openspiel")


def cards(text):
    return [Card(card) for card in text.split()]


def suit(letter):
    return " ".join(rank + letter for rank in "23456789TJQKA")


def deal_with(north="", east="", south="", west="", seed=0):
    """A deal in which each seat holds at least the cards given."""
    hands = [cards(text) for text in (north, east, south, west)]
    rest = [card for card in range(52) if not any(card in hand for hand in hands)]
    random.Random(seed).shuffle(rest)
    return format_deal([*hand, *(rest.pop() for _ in range(13 - len(hand)))] for hand in hands)


def play(game, text):
    for card in cards(text):
        game.play(card)
    return game


def position(hand, plays="", rules="standard", direction="hold"):
    """A game where South was dealt `hand` and `plays`, such as 'N2C E5C', have been made."""
    plays = [(SEAT_LETTERS.index(each[0]), each[1:]) for each in plays.split()]
    known = [" ".join(card for who, card in plays if who == seat) for seat in range(4)]
    known[2] = hand
    for seed in range(20_000):
        game = Game(rules, deal=deal_with(*known, seed=seed), direction=direction)
        try:
            for seat, card in plays:
                assert game.turn == seat, f"it is not {SEAT_LETTERS[seat]}'s turn to play {card}"
                game.play(card)
        except IllegalAction:
            continue
        return game
    raise AssertionError("no deal allows these plays")


def play_randomly(game, rng, moves=10**9):
    for _ in range(moves):
        if game.over:
            break
        game.play(rng.choice(game.legal_cards()))
    return game


def random_actions(mask, rng):
    """A legal card for each row of a mask, from a NumPy generator."""
    return (rng.random(mask.shape) + mask).argmax(axis=-1)


def hold_hand(rules, seed, tricks_left=2):
    game = Game(rules, seed=seed, direction="hold")
    return play_randomly(game, random.Random(seed), 52 - 4 * tricks_left)

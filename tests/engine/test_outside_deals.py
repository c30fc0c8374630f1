"""Hands that other programs played, from the folder that HEARTS_OUTSIDE_DEALS names.

The folder holds `hearts-engine-run.csv`, which is 1,600 scored hands from `run.csv` in
jdh8/hearts-engine, and `openspiel-histories.txt`, which is 25 from the example data of
google-deepmind/open_spiel. Both are under Apache-2.0.
"""

import csv
import os
import re
from pathlib import Path

import pytest

from hearts_env import Card, Game
from hearts_env.game.cards import format_deal
from tests.reference import STEPS

FOLDER = os.environ.get("HEARTS_OUTSIDE_DEALS")
pytestmark = pytest.mark.skipif(not FOLDER, reason="HEARTS_OUTSIDE_DEALS names no folder of deals")


def two_letter_cards(text):
    return [Card(text[start : start + 2]) for start in range(0, len(text), 2)]


def replay_row(row):
    passes = [two_letter_cards(text) for text in row["passes_nesw"].split("/")]
    written = re.findall(r"[NESW]\w\w", row["plays_by_trick"])
    plays = [("NESW".index(play[0]), Card(play[1:])) for play in written]
    dealt = [
        {card for who, card in plays if who == seat} - {*passes[seat - STEPS[row["direction"]]]}
        | {*passes[seat]}
        for seat in range(4)
    ]
    game = Game(deal=format_deal(dealt), direction=row["direction"])
    picks = [(seat, card) for seat in range(4) for card in passes[seat]]
    for seat, card in picks + plays:
        assert game.turn == seat
        game.play(card)
    return game


def test_scored_hands_replay_to_their_scores():
    with Path(FOLDER, "hearts-engine-run.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 1600
    for row in rows:
        game = replay_row(row)
        assert game.over
        assert game.scores == tuple(int(row[seat]) for seat in ("north", "east", "south", "west"))


def test_openspiel_histories_are_legal():
    lines = Path(FOLDER, "openspiel-histories.txt").read_text().splitlines()
    assert len(lines) == 25
    for line in lines:
        direction, *actions = map(int, line.split())
        cards = [13 * (action % 4) + action // 4 for action in actions]
        deal = format_deal(cards[seat:52:4] for seat in range(4))
        game = Game("openspiel", deal=deal, direction=list(STEPS)[direction])
        for card in cards[52:]:
            game.play(card)
        assert game.over

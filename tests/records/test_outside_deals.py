"""Hands that other programs played."""

import csv
import json
import os
import random
from pathlib import Path

import pytest

from hearts_env import Card, read_records
from hearts_env.game.cards import format_deal


@pytest.fixture
def outside():
    if not (folder := os.environ.get("HEARTS_OUTSIDE_DEALS")):
        pytest.skip("HEARTS_OUTSIDE_DEALS does not name a folder of other programs' hands")
    return Path(folder)


def test_openspiels_published_histories(outside, hearts):
    run = hearts("check", outside / "openspiel-histories.txt")
    assert (run.exit_code, "25 (25 valid" in run.stdout) == (0, True)


def test_histories_score_as_openspiel_scores_them(saved, hearts):
    game, chance = pytest.importorskip("pyspiel").load_game("hearts"), random.Random(0)
    histories, scores = [], []
    for _ in range(100):
        state = game.new_initial_state()
        while not state.is_terminal():
            state.apply_action(chance.choice(state.legal_actions()))
        histories.append(" ".join(map(str, state.history())))
        scores.append(tuple(26 - int(value) for value in state.returns()))
    path = saved("\n".join(histories))
    assert [record.scores for record in read_records(path)] == scores
    assert "hearts cannot be led" in hearts("check", path, "--rules", "standard").stderr
    run = hearts("check", saved("\n".join(histories)[:-20]))
    assert (run.exit_code, "line 100: It is cut short" in run.stderr) == (0, True)


def as_record(row):
    def split(text, width):
        return [text[start : start + width] for start in range(0, len(text), width)]

    passes = [split(cards, 2) for cards in row["passes_nesw"].split("/")]
    tricks = [split(trick, 3) for trick in row["plays_by_trick"].split("/")]
    held = [{p[1:] for trick in tricks for p in trick if p[0] == seat} for seat in "NESW"]
    if steps := ["hold", "left", "across", "right"].index(row["direction"]):
        held = [held[seat] - {*passes[seat - steps]} | {*passes[seat]} for seat in range(4)]
    return {
        "version": 1,
        "rules": "standard",
        "deal": format_deal(map(Card, hand) for hand in held),
        "direction": row["direction"],
        "passes": passes if steps else [],
        "plays": [f"{trick[0][0]}: {' '.join(p[1:] for p in trick)}" for trick in tricks],
        "scores": [row[seat] for seat in ("north", "east", "south", "west")],
    }


def test_another_engines_hands_check_as_records(outside, saved, hearts):
    with open(outside / "hearts-engine-run.csv", newline="") as file:
        path = saved("\n".join(json.dumps(as_record(row)) for row in csv.DictReader(file)))
    summary = json.loads(hearts("check", path, "--json").stdout)
    assert (summary["valid"], summary["moons"]) == (1600, 252)

"""`search`'s values, and `hearts advise`."""

import json
import random
import shlex

import numpy as np
import pytest
from click.testing import CliRunner

from hearts_env import Card, Game, View, Views, make_policy
from hearts_env.cli import main
from tests.helpers import play_randomly

POSITION = '--hand AK2.T98.7654.43 --plays "2C 5C AC 9C 3D JD" --leader N --seat N'
VIEW = {"hand": "AK2.T98.7654.43", "plays": "2C 5C AC 9C 3D JD"}


def advise(line):
    return CliRunner().invoke(main, ["advise", *shlex.split(line)])


def test_every_legal_card_has_a_value_and_the_best_is_zero():
    games = [play_randomly(Game(seed=n), random.Random(n), n) for n in range(52)]
    views, search = Views.of(game.view() for game in games), make_policy("search:worlds=8")
    values = search.values(views)
    assert np.array_equal(np.isfinite(values), views.action_mask)
    assert np.array_equal(np.isnan(values), 1 - views.action_mask)
    assert not np.nanmax(values, axis=1).any()
    np.testing.assert_equal(search.values([views[20]])[0], values[20])


def test_values_match_plain_playouts_even_for_a_blunder():
    view = View.from_dict({"hand": "Q32.T98.7654.43", "plays": "2C 5C AC 9C 4S 5S"})
    means = {}
    for card in view.legal:
        games = Views.of([view]).sample(2000, seed=0)
        games.play(np.full(2000, card))
        games.playout("advanced-v0")
        means[card] = (games.scores[:, 1:].mean(axis=1) - games.scores[:, 0]).mean()
    values = make_policy("search:worlds=2000").values([view])[0]
    assert values[Card("2S")] == values[Card("3S")] == 0
    assert values[Card("QS")] == pytest.approx(means[Card("QS")] - means[Card("2S")], abs=1)
    assert values[Card("QS")] < -5


def test_values_are_this_hands_points_in_a_match_too():
    view = View.from_dict({"hand": "Q32.T98.7654.43", "plays": "2C 5C AC 9C 4S 5S"})
    late = View.from_dict(view.to_dict() | {"episode": "match", "scores": [80, 95, 90, 90]})
    alone, in_match = make_policy("search").values([view, late])[:, Card("QS")]
    assert in_match == pytest.approx(alone, abs=3)


def test_advice_with_values():
    advice = json.loads(advise(f"{POSITION} --policy search:worlds=16 --seed 3 --json").stdout)
    view, search = View.from_dict(VIEW), make_policy("search:worlds=16", 3)
    assert (advice["choice"], advice["view"]) == (str(search.choose(view)), view.to_dict())
    values = search.values([view])[0]
    assert {row["card"]: row["value"] for row in advice["cards"]} == {
        str(card): values[card] for card in view.legal
    }
    assert "+0.00" in advise(f"{POSITION} --policy search:worlds=16").stdout


def test_advice_with_probabilities_or_only_a_choice():
    cards = json.loads(advise(f"{POSITION} --policy expert-v0 --json").stdout)["cards"]
    chances = [row["probability"] for row in cards]
    assert chances == sorted(chances, reverse=True)
    assert sum(chances) == pytest.approx(1)
    shown = advise(f"{POSITION} --policy beginner --scores 90,60,72,14 --rules omnibus").stdout
    assert "This trick: South 3D, West JD.\nAs North, beginner-v0 plays 7D." in shown
    assert all(card in shown for card in ("4D", "5D", "6D"))


def test_advice_gives_the_whole_pass():
    run = advise("--hand AK2.T98.7654.43 --passed QS --direction left --seat W --policy beginner")
    assert "As West, beginner-v0 passes QS AS KS." in run.stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--hand AK2.T98.7654.43 --plays '2C 5C' --leader N", "It is South's turn"),
        ("--hand AK2.T98.7654.432 --plays 2C", "2C appears twice"),
        (f"{POSITION} --scores 1,2,x,4", "four whole numbers"),
        (f"{POSITION} --scores 1,2", "4 totals"),
        (f"{POSITION} --policy serch", "Did you mean 'search'"),
    ],
)
def test_advice_on_bad_input(line, message):
    run = advise(line)
    assert run.exit_code
    assert message in run.stderr

"""The worlds that `master` tries its moves in, and their weights."""

import numpy as np
import pytest

from hearts_env import Belief, Game, Games, Tables, Views, make_policy
from hearts_env.game.view import masks_of
from hearts_env.policies.registry import load_shipped
from hearts_env.search import likelihood
from hearts_env.search.worlds import PASSED, redraw_hidden_passes

NETWORK = load_shipped("expert-v1", 0, likelihood.TEMPERATURE)


def played(player, count, moves, direction="hold"):
    games = Games.of([Game(seed=seed, direction=direction) for seed in range(count)])
    policy = make_policy(player, 1)
    for _ in range(moves):
        games.play(policy.act(games.views()))
    return games


def nats_gained(player):
    """The log of the true deal's weight over the mean weight, among 31 worlds from the belief."""
    logs = []
    for game in played(player, 30, 28):
        worlds = Games.of([game, *Belief("neural-v1").sample([game.view()], 31, 0)])
        weights = likelihood.weigh(NETWORK, game.view(), worlds)
        logs.append(np.log(weights[0] / weights.mean()))
    return np.mean(logs)


def test_the_weights_find_the_true_deal_among_good_players_and_stay_even_among_weak_ones():
    assert nats_gained("expert-v1") > 1
    assert nats_gained("random") > -0.05
    assert nats_gained("beginner") > -0.05


@pytest.mark.parametrize("direction", ["hold", "left"])
def test_the_evidence_is_the_networks_chance_of_the_other_seats_plays(direction):
    game, player, chosen = Game(seed=4, direction=direction), make_policy("advanced"), []
    while len((view := game.view()).plays) < 30:
        card, options = player.choose(view), len(view.legal)
        chance = 0.99 * NETWORK.probabilities([view])[0, card] + 0.01 / options
        chosen += [(view.seat, np.log([chance, options]))] * (not view.passing)
        game.play(card)
    expected = sum(logs for seat, logs in chosen if seat != view.seat)
    found = likelihood.evidence(NETWORK, view, Games.of([game]))
    assert found[0] == pytest.approx([*expected, 1], rel=1e-5)


def test_thinning_drops_light_worlds_and_keeps_the_weighted_mean():
    rng = np.random.default_rng(0)
    weights = np.exp(2 * rng.normal(size=(2000, 32)))
    thinned = np.array([*map(likelihood.thinned, weights)])
    light = weights < np.median(weights)
    assert (thinned > 0).mean() < 0.4
    assert (thinned * light).sum() == pytest.approx((weights * light).sum(), rel=0.2)
    assert thinned.sum() == pytest.approx(weights.sum(), rel=0.02)
    assert likelihood.thinned(np.ones(5)).tolist() == [1] * 5


@pytest.mark.parametrize("direction", ["left", "across", "right"])
def test_redrawn_passes_fit_the_view_and_favour_the_cards_that_are_passed(direction):
    view = played("advanced", 1, 20, direction).views()[0]
    worlds = Views.of(view).sample(200, seed=0)
    before = masks_of(worlds.packed["passed"]) * PASSED
    redraw_hidden_passes(view.seat, worlds.packed)
    assert all(each.to_dict() == view.to_dict() for each in worlds.views())
    assert (masks_of(worlds.packed["dealt"]).sum(1) == 1).all()
    assert not (worlds.packed["passed"] & ~worlds.packed["dealt"]).any()
    assert (masks_of(worlds.packed["passed"]) * PASSED).sum() > 1.1 * before.sum()


def test_the_table_of_passed_cards_is_what_the_network_passes():
    tables = Tables(3000, encoder="planes", rules={"pass_cycle": ["left", "across", "right"]})
    tables.reset(0)
    games, network = tables.games(), make_policy("expert-v1")
    for _ in range(12):
        games.play(network.act(games.views()))
    assert 100 * masks_of(games.packed["passed"]).sum(1).mean(0) == pytest.approx(PASSED, abs=4)

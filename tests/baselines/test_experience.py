import numpy as np
import pytest
import torch

from hearts_baselines.config import Config
from hearts_baselines.experience import Experience
from hearts_baselines.features.position import read_positions
from hearts_baselines.league import SNAPSHOTS, League
from hearts_baselines.networks import ActorCritic
from hearts_baselines.policy import load_checkpoint, shape_for
from hearts_baselines.stopwatch import Stopwatch
from hearts_env import Tables, make_encoder, make_policy

NETWORKS = [("cards", "compact"), ("mlp", "compact"), ("sequence", "tokens")]


def collecting(network="cards", encoder="compact", opponents=None, **settings):
    config = Config(steps=1, network=network, encoder=encoder, **settings)
    encoder = make_encoder(encoder)
    model = ActorCritic(shape_for(network, 16, 1, encoder), seed=0)
    experience = Experience(config, model, encoder, opponents or {}, Stopwatch())
    experience.deal(5)
    return model, experience, experience.collect(lambda s: s.softmax(1), np.random.default_rng(0))


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("bots", [(), (1, 2, 3)])
def test_a_seats_first_return_is_what_its_score_implies(bots, dense):
    opponents = dict.fromkeys(bots, make_policy("random"))
    _, experience, rollout = collecting(
        opponents=opponents, tables=8, horizon=70, trace=1, dense=dense
    )
    tables = Tables(8, opponents=opponents, skip_forced=True)
    step, checked = tables.reset(5), 0
    first_moves = [(0, seat) for seat in step.seat]
    for move, cards in enumerate(experience.played):
        step = tables.step(cards)
        for table in np.flatnonzero(step.done):
            (began, seat), scores = first_moves[table], step.scores[table]
            implied = ((scores.sum() - scores) / 3 - scores) / 26
            if began == 0 or not dense:  # a forced first trick may be paid before a seat moves
                returns = rollout.returns[8 * began + table].numpy()
                np.testing.assert_allclose(returns, np.roll(implied, -seat), atol=1e-5)
                checked += 1
            first_moves[table] = move + 1, step.seat[table]
    assert checked >= 8


def test_the_win_bonus_goes_to_the_lowest_score_once():
    plain, paid = (collecting(tables=8, horizon=70, trace=1, win_bonus=b)[2] for b in (0, 2))
    winners = (plain.returns[:8] - plain.returns[:8].amax(1, keepdim=True)).abs() < 1e-4
    expected = 2 * (winners / winners.sum(1, keepdim=True) - 0.25)
    torch.testing.assert_close((paid.returns - plain.returns)[:8], expected)


@pytest.mark.parametrize(("network", "encoder"), NETWORKS)
def test_only_legal_cards_have_probability_and_it_is_the_one_recorded(network, encoder):
    model, _, rollout = collecting(network, encoder, tables=8, horizon=50)
    rollout = rollout.take(np.random.default_rng(0).permutation(400)[:333])
    chances = model(rollout.decisions)[0].softmax(1)
    assert np.array_equal(chances > 0, rollout.decisions.mask == 1)
    torch.testing.assert_close(chances.gather(1, rollout.action)[:, 0], rollout.probability)


@pytest.mark.parametrize(("network", "encoder"), NETWORKS)
def test_hidden_hands_reach_the_critic_and_not_the_actor(network, encoder):
    model, _, rollout = collecting(network, encoder, tables=8, horizon=30)
    scores, values = model(rollout.decisions)
    swapped = rollout.decisions._replace(hands=rollout.decisions.hands[:, [0, 2, 3, 1]])
    other_scores, other_values = model(swapped)
    assert torch.equal(scores, other_scores)
    assert (values != other_values).any(1).all()


def test_positions_agree_with_the_views_they_came_from():
    tables, player = Tables(8, seed=0), make_policy("random")
    step = tables.reset()
    for _ in range(64):
        views = tables.views()
        for view, p in zip(views, read_positions(step.observation, step.action_mask), strict=True):
            for name in ("hand", "legal", "passed"):
                assert p[name] == sum(1 << card for card in getattr(view, name))
            for seat, card in view.plays:
                assert seat == view.seat or p["played"][(seat - view.seat) % 4] >> card & 1
            if view.trick:
                led = view.trick[0][1].suit
                top, seat = max((card, seat) for seat, card in view.trick if card.suit == led)
                expected = top, (seat - view.seat) % 4, len(view.trick)
                assert (p["top"], p["winner"], p["place"]) == expected
        step = tables.step(player.act(views))


def test_the_league_keeps_frozen_copies_and_mixes_them_with_the_bots(trained):
    learner, tables = load_checkpoint(trained), Tables(400, seed=0)
    tables.reset()
    views, league = tables.views(), League(learner, seed=0)
    league.add_snapshot()
    own, bots, played = learner.act(views), make_policy("mixed").act(views), league.act(views)
    assert ((played == own) | (played == bots)).all()
    assert 0.4 < (played == own)[own != bots].mean() < 0.6

    learner.actor.output.weight.data.neg_()
    assert np.array_equal(league.act(views), played)
    for _ in range(SNAPSHOTS + 2):
        league.add_snapshot()
    assert len(league.state) == SNAPSHOTS * len(learner.actor.state_dict())

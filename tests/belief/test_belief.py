import collections
import itertools
import pickle

import numpy as np
import pytest

from hearts_env import Belief, Card, Game, Tables, View, Views, make_policy
from hearts_env.belief import clues, events, network, styles, trust
from hearts_env.game.view import masks_of
from tests.helpers import PRESETS, play
from tools import measure_belief

READERS = ("learned", "neural")
ALL = (*READERS, "neural-v1")


def played(moves, rules="standard", player="random", n=40):
    tables, policy = Tables(n, seed=1, rules=rules), make_policy(player)
    tables.reset(options={"direction": "left"})
    for _ in range(moves):
        tables.step(policy.act(tables.views()))
    return tables.views()


def hidden_hands(games, seat):
    return np.stack([games.views((seat + step) % 4).packed["hand"] for step in (1, 2, 3)], axis=1)


@pytest.mark.parametrize("rules", PRESETS)
@pytest.mark.parametrize("moves", [0, 7, 12, 13, 30, 47, 62])
@pytest.mark.parametrize("name", ALL)
def test_every_sample_shows_the_seat_its_own_view_and_can_be_played_out(name, rules, moves):
    views = played(moves, rules)
    games = Belief(name).sample(views, 3, seed=0)
    assert list(games.views()) == [view for view in views for _ in range(3)]
    games.playout("random")
    for game in games[::7]:  # its deal, passes and plays make a legal hand
        hand = game.hands[0]
        again = Game(rules, deal=hand.deal, direction=hand.direction)
        for card in (*itertools.chain(*hand.passes), *(card for _, card in hand.plays)):
            again.play(card)
        assert again.scores == game.scores


@pytest.mark.parametrize("moves", [5, 12, 25, 44, 58])
@pytest.mark.parametrize("name", READERS)
def test_chances_add_up_to_one_holder_and_to_each_hands_size(name, moves):
    views = played(moves)
    for view, chances in zip(views, Belief(name).chances(views), strict=True):
        seen = {*view.hand, *(card for _, card in view.plays), *view.passed * view.passing}
        assert chances.sum(0) == pytest.approx([int(card not in seen) for card in range(52)])
        gone = collections.Counter(seat for seat, _ in view.plays)
        sizes = [13 - gone[(view.seat + step) % 4] for step in (1, 2, 3)]
        assert chances.sum(1) == pytest.approx(sizes)


@pytest.mark.parametrize("name", ["learned", "uniform"])
@pytest.mark.parametrize("moves", [14, 35, 55])
def test_samples_come_as_often_as_the_chances_say(name, moves):
    for view in played(moves, n=3):
        games = Belief(name).sample([view], 20_000, seed=3)
        often = masks_of(hidden_hands(games, view.seat)).mean(0)
        assert often == pytest.approx(Belief(name).chances([view])[0], abs=0.017)


@pytest.mark.parametrize("name", ["uniform", *READERS])
def test_a_card_with_one_possible_holder_has_a_chance_of_exactly_1(name):
    chances = Belief(name).chances(played(44, n=20))
    certain = (chances > 0).sum(1) == 1
    assert set(chances.max(1)[certain]) == {1}
    assert chances.max() == 1


def test_neural_samples_follow_the_neural_chances_and_not_the_learned_ones():
    views = played(38, player="expert-v1", n=8)
    games = Belief("neural").sample(views, 600, seed=3)
    often = [
        masks_of(hidden_hands(games[600 * row : 600 * (row + 1)], view.seat)).mean(0)
        for row, view in enumerate(views)
    ]
    learned, neural = (abs(Belief(name).chances(views) - often).mean() for name in READERS)
    assert neural < 0.012 < learned


def test_only_the_neural_belief_knows_that_a_pass_often_leaves_a_void():
    tables, player = Tables(1000, seed=2), make_policy("expert-v1")
    tables.reset(options={"direction": "left"})
    for _ in range(12):
        tables.step(player.act(tables.views()))
    views = tables.views()

    def voids(games):
        across = masks_of(games.views((views.packed["seat"] + 2) % 4).packed["hand"])
        return (across.reshape(-1, 4, 13).sum(2) == 0).any(1).mean()

    learned, neural = (voids(Belief(name).sample(views, 1, seed=0)) for name in READERS)
    assert 2 * learned < voids(tables.games()) / 2 < neural < voids(tables.games()) + 0.05


def test_the_uniform_belief_is_the_plain_samplers():
    for view in played(41, n=4):
        often = masks_of(hidden_hands(Views.of([view]).sample(20_000, 3), view.seat)).mean(0)
        assert often == pytest.approx(Belief("uniform").chances([view])[0], abs=0.017)


def test_no_play_however_odd_rules_out_a_deal_that_the_rules_allow():
    views = played(52, n=300)
    learned, uniform = (Belief(name).chances(views) for name in ("learned", "uniform"))
    assert np.array_equal(learned > 0, uniform > 0)
    assert np.quantile(learned[learned > 0], 0.01) > 0.003


@pytest.mark.parametrize("reader", ["neural", "neural-v1"])
def test_the_network_rules_out_no_holder_either(reader):
    views = played(52, n=30)
    neural, uniform = (Belief(name).chances(views) for name in (reader, "uniform"))
    assert np.array_equal(neural > 0, uniform > 0)


def test_a_seat_that_throws_a_diamond_is_less_likely_to_hold_the_queen():
    deal = "N:AK2.T98.765.5432 QJT9.76543.AK32. 8765.2.QJT.AKQJT 43.AKQJ.984.9876"
    game = play(Game(deal=deal, direction="hold"), "2C AD AC 6C KC 7C 3C KD")
    learned, uniform = (Belief(name).chances([game.view(2)]) for name in ("learned", "uniform"))
    assert learned[0, 2, Card("QS")] < 0.75 * uniform[0, 2, Card("QS")]


def test_the_order_of_play_changes_the_belief_and_the_encoding():
    high_first, low_first = "AD QD JD TD KD 5D 6D 7D", "AD 5D 6D 7D KD QD JD TD"
    position = {"hand": "432.5432.2.43", "leader": "E"}
    views = [
        View.from_dict(position | {"plays": f"2C 5C 6C 7C {order}"})
        for order in (high_first, low_first)
    ]
    assert np.array_equal(*Views.of(views).encode("cards"))
    assert not np.allclose(*Belief().chances(views), atol=0.01)
    assert not np.allclose(*Views.of(views).encode("cards-v1"), atol=0.01)


@pytest.mark.parametrize(
    ("name", "most"),
    [("expert-v1", 0.93), ("advanced-v0", 1), ("beginner", 1.08), ("random", 1.06)],
)
def test_its_log_loss_against_the_uniform_beliefs(name, most):
    (uniform, learned), held = measure_belief.forecasts(name, 60, 5, ("uniform", "learned"))
    assert np.log(learned[held]).mean() / np.log(uniform[held]).mean() < most
    assert measure_belief.calibration_error(uniform, held) < 0.01


def test_it_reads_less_into_the_one_careless_seat_at_a_table():
    def gap_from_uniform(across):
        tables, players = Tables(400, seed=4), [make_policy("expert-v1", 0)] * 4
        players[2] = make_policy(across, 0)
        tables.reset(options={"direction": "hold"})
        for _ in range(28):
            views = tables.views()
            tables.step(np.choose(views.packed["seat"], [each.act(views) for each in players]))
        views = tables.games().views(0)
        return abs(Belief().chances(views) - Belief("uniform").chances(views)).mean((0, 2))

    careful, careless = gap_from_uniform("expert-v1"), gap_from_uniform("random")
    assert careless[1] < 0.95 * min(careless[0], careless[2], careful[1])


@pytest.mark.slow
def test_the_network_reads_its_own_kind_better_than_the_clues_alone():
    (learned, neural), held = measure_belief.forecasts("expert-v1", 12, 5, READERS)
    assert np.log(neural[held]).mean() > np.log(learned[held]).mean() + 0.015


@pytest.mark.slow
@pytest.mark.parametrize(
    ("player", "most"), [("expert-v1", 0.9), ("beginner", 1), ("random", 1.015)]
)
def test_reading_each_seat_by_its_style_is_no_worse_than_uniform(player, most):
    (uniform, neural), held = measure_belief.forecasts(player, 4, 5, ("uniform", "neural-v1"))
    assert np.log(neural[held]).mean() / np.log(uniform[held]).mean() < most  # with room for luck


@pytest.mark.parametrize("name", ALL)
def test_a_view_gets_the_same_samples_in_any_batch_and_after_pickling(name):
    views, belief = played(30), pickle.loads(pickle.dumps(Belief(name)))
    alone = belief.sample([views[9]], 4, seed=2).packed.tobytes()
    assert Belief(belief.name).sample(views, 4, seed=2)[36:40].packed.tobytes() == alone
    assert np.array_equal(belief.chances([views[9]])[0], belief.chances(views[5:10])[4])
    assert belief.sample([views[9]], 4, seed=3).packed.tobytes() != alone
    assert len(belief.sample([], 4)) == len(belief.chances([])) == 0


def test_the_shipped_tables_fit_their_inputs():
    assert len(network.NEURAL) == events.ROWS
    assert len(styles.HEADS) == styles.HEAD_COUNT * events.GAINS
    assert (clues.LEARNED.shape, clues.LEARNED.dtype) == ((clues.ROWS, clues.COLUMNS), np.int8)
    assert (trust.CARELESSNESS.shape, trust.CARELESSNESS.dtype) == ((clues.ROWS,), np.int8)


def test_an_unknown_belief_is_refused():
    with pytest.raises(ValueError, match="Did you mean 'learned'"):
        Belief("learnt")

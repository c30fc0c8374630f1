import warnings

import numpy as np
import pytest

from hearts_env import Belief, Card, Game, Tables, View, Views, evaluate, make_policy
from hearts_env.search.master_v0 import worths
from hearts_env.search.outcomes import may_end_match
from hearts_env.search.playouts import PlayoutPlayer, Trial, play_out
from tests.helpers import PRESETS, play

ENDING = "N:95.T43.J654.QT92 QT763.AK765.K.54 AKJ42.Q98.QT3.A7 8.J2.A9872.KJ863"
PLAYS = """2C 4C AC KC  7C 6C 9C 5C  9S 6S JS 8S  4S JH 5S 3S  3H 5H 8H 2H  3D AD JD KD
    3C TC QS QH  4D KH TD 7D  9H 8C 4H 6H  QD 8D 5D AH  2S JC TH 7S"""


def some_views(moves, n=24, **keywords):
    tables, player = Tables(n, seed=4, **keywords), make_policy("expert-v1")
    tables.reset()
    for _ in range(moves):
        tables.step(player.act(tables.views()))
    return tables.views()


def test_it_does_not_lead_the_card_that_must_take_points():
    view = play(Game(deal=ENDING, direction="hold"), PLAYS).view()
    master = make_policy("master-v0:worlds=32")
    assert master.choose(view) == Card("TS")
    assert master.values([view])[0, Card("7H")] < -0.1


@pytest.mark.parametrize("moves", [2, 8, 27])
@pytest.mark.slow
def test_hurried_playouts_end_as_plain_ones_do(moves):
    network = make_policy("expert-v1")
    for view in some_views(moves, n=2, rules={"pass_cycle": ["hold"]}):
        cards = np.array(view.legal)
        trial = Trial(Belief().sample([view], 300, 1), cards)
        (totals,) = play_out([trial], PlayoutPlayer(network))
        for card, hurried in zip(cards, totals, strict=True):
            games = Belief().sample([view], 300, 1)
            games.play(np.full(300, card))
            games.playout(network)
            assert hurried.mean(0) == pytest.approx(games.scores.mean(0), abs=1)


@pytest.mark.filterwarnings("ignore:expert-v1 was trained under other rules")
@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"episode": "match", "scores": (5, 30, 0, 17)},  # which goes on to another hand
        {"episode": "match", "scores": (5, 99, 0, 17)},
        {"rules": {"moon": "off", "jd_bonus": True, "avoid_all_tricks_bonus": True}},
    ],
    ids=str,
)
def test_values_are_the_mean_edges_of_this_hand_alone(keywords):
    view = play(Game(deal=ENDING, direction="hold", **keywords), PLAYS).view()
    edges = []
    for card in view.legal:
        games = Belief("neural").sample([view], 2000, seed=1)
        games.play(np.full(2000, card))
        games.playout("expert-v1")
        scores = (games.scores - view.scores).mean(0)
        edges.append(np.delete(scores, view.seat).mean() - scores[view.seat])
    values = make_policy("master-v0:worlds=2000").values([view])[0, list(view.legal)]
    assert np.ptp(edges) > 0.3
    assert values == pytest.approx(np.array(edges) - max(edges), abs=0.1)


@pytest.mark.parametrize("episode", ["hand", "match"])
@pytest.mark.parametrize("moves", [4, 30, 50])
def test_values_are_at_most_zero_for_legal_cards_and_else_nan(episode, moves):
    views = some_views(moves, n=8, episode=episode)
    values = make_policy("master-v0:worlds=4").values(views)
    assert np.array_equal(np.isfinite(values), views.action_mask)
    assert not np.nanmax(values, axis=1).any()


def test_batches_repeats_and_threads_change_nothing_and_the_seed_does():
    views, master = some_views(22), make_policy("master-v0:worlds=40", seed=1)
    cards, values = master.act(views), master.values(views[:4])
    assert np.array_equal(master.act(views[np.arange(48) % 24]), np.tile(cards, 2))
    assert np.array_equal(master.act_on_threads(views, 2), cards)
    np.testing.assert_equal(master.values(views[np.array([3, 3, 0])]), values[[3, 3, 0]])
    other = make_policy("master-v0:worlds=40", seed=2).values(views[:4])
    assert not np.array_equal(other, values, equal_nan=True)
    assert len(master.act([])) == len(master.values([])) == 0


def test_in_a_match_a_result_is_worth_its_chance_of_winning():
    view = Game(episode="match", scores=(70, 60, 95, 80)).view(0)
    ends_it, goes_on, wins_it = worths(
        view, np.array([[70, 60, 121, 80], [83, 73, 95, 80], [70, 73, 108, 80]])
    )
    assert ends_it < goes_on < wins_it
    assert worths(Game().view(0), np.array([[0, 13, 13, 0]])) == pytest.approx(26 / 3)


def test_the_last_hand_that_the_rules_allow_ends_a_match_far_from_its_target():
    last, earlier = (Game({"max_hands": n}, "match", scores=(9, 5, 6, 6)).view(0) for n in (1, 2))
    assert may_end_match(last)
    assert not may_end_match(earlier)
    assert not may_end_match(Game({"max_hands": 1, "target": 5}).view(0))
    narrow_win = np.array([[9, 13, 15, 15]])
    assert worths(last, narrow_win) > 100 > 2 * worths(earlier, narrow_win)


def test_it_spares_the_seat_that_would_end_a_match_that_it_is_losing():
    # North, void in diamonds, can drop Q♠ on West now, or keep her for a later trick.
    position = {"hand": "QJ5432.5432..43", "plays": "2C 5C AC 9C 5D AD", "leader": "N"}
    losing, winning = (
        View.from_dict(position | {"scores": scores})
        for scores in ([60, 45, 60, 88], [20, 60, 60, 88])
    )
    master = make_policy("master-v0:worlds=100")
    assert master.choose(winning) == Card("QS") != master.choose(losing)


@pytest.mark.parametrize("name", ["expert-v1", "master-v0:worlds=2"])
@pytest.mark.parametrize("rules", [*PRESETS, {"target": 30}], ids=str)
@pytest.mark.slow
def test_every_preset_and_target_is_played_well_and_without_a_warning(name, rules):
    with warnings.catch_warnings(action="error"):
        assert evaluate(name, "random", deals=20, seats=2, rules=rules).ci95[0] > 3


def test_a_match_looks_alike_at_the_same_distance_from_any_target():
    def encoded(target, scores):
        game = Game({"target": target}, "match", seed=0, scores=scores)
        return Views.of([game.view()]).encode("cards-v1")

    assert np.array_equal(encoded(50, (10, 0, 30, 45)), encoded(100, (60, 50, 80, 95)))
    assert np.array_equal(encoded(500, (460, 450, 480, 495)), encoded(100, (60, 50, 80, 95)))
    assert np.array_equal(encoded(500, (190, 180, 200, 170)), encoded(100, (30, 20, 40, 10)))


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("master-v0:worlds=0", "worlds"),
        ("master-v0:worlds=99999999", "1,000,000"),
        ("master-v0:x=1", "'x'"),
    ],
)
def test_bad_options_are_refused(name, reason):
    with pytest.raises(ValueError, match=reason):
        make_policy(name)

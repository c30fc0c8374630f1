"""`Games` beside `Game`, samples in bulk, and playouts."""

import collections
import pickle
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

from hearts_env import Game, Games, IllegalAction, Pool, Tables, View, Views, make_policy
from tests.engine.test_sampling import all_deals, endgame, holdings
from tests.game.test_typed_positions import RULES
from tests.helpers import play_randomly, random_actions


def at_all_stages(rules="standard", episode="hand", seed=0, n=8):
    rng = random.Random(seed)
    moves = [0, 5, 64, *(rng.randrange(64) for _ in range(n - 3))]
    return [
        play_randomly(Game(rules, episode, seed + row), rng, made) for row, made in enumerate(moves)
    ]


def assert_agree(games, singles):
    assert games.turn.tolist() == [-1 if game.over else game.turn for game in singles]
    assert games.over.tolist() == [game.over for game in singles]
    assert games.scores.tolist() == [list(game.scores) for game in singles]
    for seat in (None, 2):
        assert list(games.views(seat)) == [game.view(seat) for game in singles]


@pytest.mark.parametrize("rules", RULES, ids=str)
@settings(max_examples=4)
@given(episode=st.sampled_from(["hand", "match"]), seed=st.integers(0, 2**32))
def test_games_agree_with_game_move_for_move(rules, episode, seed):
    singles, rng = at_all_stages(rules, episode, seed, 5), np.random.default_rng(seed)
    games = Games.of(singles)
    for _ in range(130 if episode == "match" else 65):
        cards = np.where(games.over, 99, random_actions(games.views().action_mask, rng))
        games.play(cards)
        for game, card in zip(singles, cards, strict=True):
            if not game.over:
                game.play(card)
        assert_agree(games, singles)
    if episode == "hand":
        assert [game.hands for game in games] == [game.hands for game in singles]


@pytest.mark.parametrize("episode", ["hand", "match"])
def test_a_playout_is_the_rest_of_the_hand(episode):
    singles = at_all_stages("omnibus", episode, n=20)
    games = Games.of(singles)
    seated = ["advanced", lambda view: view.legal[0], "beginner", "intermediate"]
    games.playout(seated)
    players = [make_policy(policy) for policy in seated]
    for game in singles:
        finished = len(game.hands)
        while not game.over and len(game.hands) == finished:
            game.play(players[game.turn].choose(game.view()))
    assert_agree(games, singles)
    games.play([None if game.over else str(game.legal_cards()[0]) for game in singles])
    for game in singles:
        if not game.over:
            game.play(game.legal_cards()[0])
    assert_agree(games, singles)  # so no bot kept its seat


@pytest.mark.parametrize("policy", ["random", Pool({"random": 1}), "expert:temperature=1"])
def test_copies_draw_differently_and_a_seed_repeats(policy):
    def outcomes(**keywords):
        games = Games.of([Game(seed=0)])[[0] * 40]
        games.playout(policy, **keywords)
        return [game.hands[0].plays for game in games]

    first = outcomes()
    assert first == outcomes()
    assert len({*first, *outcomes(seed=1)}) == 80


def test_a_playout_has_keys_of_its_own_and_gives_the_old_ones_back():
    game, keys = Game(seed=0), collections.Counter()

    def remember(view):
        keys[view.key] += 1
        return view.legal[0]

    games = Games.of([game] * 3)
    games.playout(remember)
    assert len(keys) == 12
    assert len(set(keys.values())) == 1
    assert game.view(0).key not in keys
    assert games[2].view(0).key == game.view(0).key


def test_threads_change_nothing():
    one, two = (Views.of([Game(seed=0).view()]).sample(600, 0) for _ in range(2))
    one.playout("random")
    two.playout("random", threads=2)
    assert np.array_equal(one.scores, two.scores)


def test_a_fault_changes_no_row():
    singles = at_all_stages(episode="match")
    games = Games.of(singles)
    for wrong in (None, -1, 52, 2**40):
        cards = games.views().action_mask.argmax(axis=1)
        cards[6] = games.views().action_mask[6].argmin() if wrong is None else wrong
        with pytest.raises(IllegalAction, match="Game 6: "):
            games.play(cards)
    with pytest.raises(IllegalAction, match="chose badly"):
        games.playout(lambda view: view.legal[0] if len(view.plays) < 50 else view.plays[0][1])
    assert_agree(games, singles)


@pytest.mark.parametrize("entries", [["2C", None], np.array(["2C", ""]), np.array([0, None])])
def test_a_finished_game_ignores_any_entry(entries):
    games = Games.of([Game(seed=0, direction="hold"), at_all_stages()[2]])
    games.play(entries)
    assert [len(view.plays) for view in games.views()] == [1, 52]


def test_rows_are_copies():
    singles = at_all_stages()
    games = Games.of(singles)
    for rows in ([3, 3, -1], slice(1, None, 3), games.over, []):
        picked = games[rows]
        assert_agree(picked, [singles[row] for row in np.arange(8)[rows]])
        picked.playout("random")
    for copy in (Games.of(games), pickle.loads(pickle.dumps(games))):
        copy.playout("random")
        assert copy.over.all()
    play_randomly(games[0], random.Random(0))
    assert_agree(games, singles)
    assert list(games.views(np.arange(8) % 4)) == [singles[n].view(n % 4) for n in range(8)]


def test_tables_give_their_games_without_their_opponents():
    tables = Tables(6, seed=0, opponents="advanced", skip_forced=True)
    step = tables.reset()
    games, views = tables.games(), list(tables.views())
    singles, cards = list(games), step.action_mask.argmax(axis=1)
    assert list(games.views()) == views
    games.play(cards)
    for game, card in zip(singles, cards, strict=True):
        game.play(card)
    assert_agree(games, singles)
    assert list(tables.views()) == views


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda games: Games.of([games[0], Game("omnibus")]), "share their rules"),
        (lambda games: Games.of(games.views()), "list of games"),
        (lambda games: games.views(4), "seat must be"),
        (lambda games: games.views([0, 1]), "seat must be"),
        (lambda games: games.play([0]), "shape"),
        (lambda games: games.playout(["random"] * 3), "or 4"),
        (lambda games: games.views().sample(0), "at least 1"),
        (lambda games: games.views().sample(10**12), "sampled games need .* GiB"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(Games.of(at_all_stages()))


def test_samples_in_bulk_cover_the_possible_deals_evenly():
    views = Views.of(endgame(seed).view() for seed in range(6))
    games = views.sample(1500, seed=0)
    for row, view in enumerate(views):
        own = games[1500 * row : 1500 * (row + 1)]
        assert set(own.views(view.seat)) == {view}
        hands = own.packed["hands"]
        _, firsts, drawn = np.unique(hands, axis=0, return_index=True, return_counts=True)
        possible = all_deals(view)
        assert {holdings(own[first]) for first in firsts} <= possible
        counts = [*drawn, *[0] * (len(possible) - len(drawn))]
        assert len(possible) == 1 or chisquare(counts).pvalue > 1e-3


def test_a_views_samples_do_not_depend_on_its_place_and_repeats_get_new_ones():
    one, two = Game(seed=1).view(), Game(seed=2).view()
    alone = [holdings(game) for game in Views.of([one]).sample(6, seed=0)]
    mixed = [holdings(game) for game in Views.of([two, one, one]).sample(3, seed=0)]
    typed = Views.of([View.from_dict(one.to_dict())]).sample(6, seed=0)
    assert mixed[3:] == alone == [holdings(game) for game in typed]
    assert len(set(alone)) == 6


def test_different_views_are_sampled_independently():
    tables = Tables(900, seed=0)
    tables.reset(options={"direction": "left"})
    hands = tables.views().sample(1, seed=0).packed["hands"][:, 1:]
    assert chisquare(np.bincount((hands & -hands).argmin(axis=1))).pvalue > 1e-3


def test_a_sampled_match_does_not_know_the_next_deal():
    game = Game(episode="match", seed=0)
    worlds, truth = Views.of([game.view()]).sample(20, seed=0), Games.of([game])
    worlds.playout("random")
    truth.playout("random")
    assert len({view.hand for view in (*worlds.views(0), *truth.views(0))}) == 21

"""Change what a seat cannot see, and nothing that it is shown or chooses may change."""

import itertools
import random

import numpy as np
import pytest

from hearts_env import Belief, Game, Games, IllegalAction, Tables, Views, hearts_v0, make_policy
from hearts_env.game.cards import format_deal
from tests.helpers import BOTS, ENCODERS, PRESETS, play_randomly


def replay(rules, hands, direction, moves):
    game = Game(rules, seed=0, deal=format_deal(hands), direction=direction)
    for card in moves:
        game.play(card)
    return game


def twin_histories(rules, seed):
    """Two deals and their moves that differ only in what the seat to move has not seen."""
    rng = random.Random(seed)
    direction = rng.choice(["left", "right", "across", "hold"])
    game, moves = Game(rules, seed=seed, direction=direction), []
    hands = [game.view(seat).hand for seat in range(4)]
    for _ in range(rng.choice([rng.randrange(12), rng.randrange(44)])):
        moves.append(rng.choice(game.legal_cards()))
        game.play(moves[-1])
    view = game.view()
    known = {*view.hand, *view.passed, *view.received, *(card for _, card in view.plays)}
    hidden, other = [card for card in range(52) if card not in known], (hands, moves)
    for _ in range(12):
        a, b = rng.sample(hidden, 2)
        swap = {a: b, b: a}
        swapped = [[swap.get(card, card) for card in pile] for pile in (*other[0], other[1])]
        try:
            if replay(rules, swapped[:4], direction, swapped[4]).turn == view.seat:
                other = swapped[:4], swapped[4]
        except IllegalAction:
            continue
    return view.seat, direction, (hands, moves), (other[0], picks_reordered(other[1], view, rng))


def picks_reordered(moves, view, rng):
    moves = list(moves)
    for seat in range(4 if view.direction != "hold" else 0):
        picks = moves[3 * seat : 3 * seat + 3]
        if seat != view.seat:
            moves[3 * seat : 3 * seat + 3] = rng.sample(picks, len(picks))
    return moves


@pytest.fixture(scope="module", params=PRESETS[::2])
def twins(request):
    return request.param, [twin_histories(request.param, seed) for seed in range(60)]


def twin_games(twins):
    rules, cases = twins
    return [
        [replay(rules, hands, direction, moves) for hands, moves in pair]
        for _, direction, *pair in cases
    ]


def test_the_twins_really_differ(twins):
    pairs = twin_games(twins)
    differing = [
        (one.view(), [one.view(seat) for seat in range(4)], [two.view(seat) for seat in range(4)])
        for one, two in pairs
    ]
    assert sum(a != b for _, a, b in differing) >= 55
    in_flight = [
        view.passing and [each.passed for each in a] != [each.passed for each in b]
        for view, a, b in differing
    ]
    assert sum(in_flight) >= 8


def test_views_and_samples(twins):
    for one, two in twin_games(twins):
        assert one.view() == two.view()
        first, second = (
            play_randomly(game.view().sample(7), random.Random(0)).hands for game in (one, two)
        )
        assert first == second


def test_data_words_samples_in_bulk_and_values(twins):
    told, beliefs = [], (Belief(), Belief("neural"))
    for games in zip(*twin_games(twins), strict=True):
        views = Views.of(game.view() for game in games)
        worlds = views.sample(3, seed=7)
        worlds.playout("random")
        told.append(
            (
                [(view.to_dict(), view.describe()) for view in views],
                [world.hands for world in worlds],
                make_policy("search:worlds=4").values(views),
                make_policy("master:worlds=2").values(views),
                [belief.chances(views) for belief in beliefs],
                [belief.sample(views, 3, seed=7).packed.tobytes() for belief in beliefs],
            )
        )
    np.testing.assert_equal(*told)


def test_what_a_playout_shows_a_policy_first(twins):
    shown = []

    class Spy:
        def act(self, views):
            shown[-1].append(list(views))
            return views.action_mask.argmax(axis=1)

    for games in zip(*twin_games(twins), strict=True):
        shown.append([])
        Games.of(games).playout(Spy())
    assert shown[0][0] == shown[1][0]


@pytest.mark.parametrize("name", [*BOTS, "search:worlds=8", "expert-v1", "master:worlds=8"])
def test_bots_choices(twins, name):
    first, second = (
        make_policy(name).act(Views.of(game.view() for game in games))
        for games in zip(*twin_games(twins), strict=True)
    )
    assert first.tolist() == second.tolist()


@pytest.mark.parametrize(("encoder", "flat"), [*itertools.product(ENCODERS, [False, True])])
def test_observations_masks_rewards_and_infos(twins, encoder, flat):
    rules, cases = twins
    env = hearts_v0.env(rules=rules, encoder=encoder, flat=flat, dense=True)
    for seat, direction, *pair in cases:
        shown = []
        for hands, moves in pair:
            env.reset(seed=0, options={"deal": format_deal(hands), "direction": direction})
            for card in moves:
                env.step(card)
            assert env.agent_selection == f"player_{seat}"
            shown.append(env.last())
        np.testing.assert_equal(*shown)


@pytest.mark.parametrize("encoder", ENCODERS)
def test_what_tables_on_a_device_show(twins, encoder):
    """Each twin's last card is played on the device, so that its kernel writes what is shown."""
    rules, cases = twins
    cases = [case for case in cases if case[2][1]]
    tables, shown = Tables(len(cases), device="cpu", rules=rules, encoder=encoder, dense=True), []
    for twin in (2, 3):
        histories = [(case[1], *case[twin]) for case in cases]
        games = [replay(rules, hands, way, moves[:-1]) for way, hands, moves in histories]
        tables.reset(0, {"games": games})
        step = tables.step([moves[-1] for _, _, moves in histories])
        assert step.seat.tolist() == [case[0] for case in cases]
        shown.append([tensor.numpy() for tensor in step])
    np.testing.assert_equal(*shown)


@pytest.mark.parametrize("name", [*BOTS, "expert-v1", "expert-v1:temperature=1"])
def test_opponents_choices_on_a_device(twins, name):
    """The caller plays the card before the twins' position, and the opponent answers it."""
    rules, cases = twins
    chosen = []
    for twin in (2, 3):
        games, cards, seats = [], [], []
        for case in cases:
            hands, moves = case[twin]
            if moves and not replay(rules, hands, case[1], moves).view().passing:
                games.append(replay(rules, hands, case[1], moves[:-1]))
                cards.append(moves[-1])
                seats.append(case[0])
        chosen.append([])
        for seat in range(4):
            rows = [row for row, game in enumerate(games) if seats[row] == seat != game.turn]
            tables = Tables(len(rows), device="cpu", rules=rules, opponents={seat: name})
            tables.reset(0, {"games": [games[row] for row in rows]})
            tables.step([cards[row] for row in rows])
            chosen[-1] += [game.view(seat).hand for game in tables.games()]
    assert len(chosen[0]) >= 15
    assert chosen[0] == chosen[1]


def test_a_seat_off_turn_is_not_shown_the_movers_legal_cards():
    env = hearts_v0.env()
    env.reset(seed=0, options={"direction": "left"})
    assert env.observe("player_0")["action_mask"].sum() == 13
    assert not env.observe("player_1")["action_mask"].any()

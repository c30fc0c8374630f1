import random

import numpy as np
import pyspiel
import pytest
from open_spiel.python.bots.policy import PolicyBot
from open_spiel.python.policy import FirstActionPolicy, UniformRandomPolicy

from hearts_env import Card, Game, Rules, evaluate
from hearts_env.integrations.openspiel import (
    as_policy,
    from_action,
    from_openspiel,
    load_game,
    to_action,
    to_openspiel,
)
from tests.helpers import play_randomly

RULES = [
    "standard",
    "openspiel",
    {"pass_cycle": ["hold"], "jd_bonus": True},
    {"can_lead_any_club": True, "no_pts_on_first_trick": False, "must_break_hearts": False},
]


def positions(game, seed):
    chance = random.Random(seed)
    while not game.over:
        yield game
        game.play(chance.choice(game.legal_cards()))


def test_cards_keep_their_names():
    state = load_game().new_initial_state()
    state.apply_action(0)
    for card in map(Card, range(52)):
        assert state.action_to_string(to_action(card)) == str(card)
        assert from_action(to_action(card)) == card


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("seed", range(4))
def test_a_game_converts_both_ways_at_every_point(rules, seed):
    for game in positions(Game(rules, seed=seed), seed):
        state = to_openspiel(game)
        assert state.current_player() == game.turn
        assert sorted(map(from_action, state.legal_actions())) == list(game.legal_cards())
        if len(state.history()) % 5 == 0:
            back = from_openspiel(state)
            assert back.rules == game.rules
            assert to_openspiel(back).history() == state.history()
    state = to_openspiel(game)
    assert [26 - value for value in state.returns()] == list(game.scores)
    assert from_openspiel(state).hands == game.hands


def test_a_state_dealt_by_openspiel_converts():
    chance, state = random.Random(0), pyspiel.load_game("hearts").new_initial_state()
    while not state.is_terminal():
        state.apply_action(chance.choice(state.legal_actions()))
    game = from_openspiel(state)
    assert game.rules == Rules(qs_breaks_hearts=True)
    assert list(game.scores) == [26 - value for value in state.returns()]


def test_a_match_converts_as_its_current_hand():
    game = next(game for game in positions(Game(episode="match", seed=0), 0) if game.hands)
    assert from_openspiel(to_openspiel(game)).view().hand == game.view().hand


class Spy(pyspiel.Bot):
    def __init__(self):
        super().__init__()
        self.states = []

    def step(self, state):
        self.states.append(state.clone())
        return state.legal_actions()[0]


def test_a_bot_sees_its_true_information_and_nothing_else():
    spy = Spy()
    policy = as_policy([spy] * 4)
    for game in positions(Game(seed=1, direction="left"), 1):
        if len(game.legal_cards()) == 1:
            continue
        policy.choose(game.view())
        policy.choose(game.view().sample(seed=2).view())  # other cards, the same knowledge
        shown, shown_again = spy.states[-2:]
        assert shown.history() == shown_again.history()
        assert shown.information_state_tensor() == to_openspiel(game).information_state_tensor()


class Follower(pyspiel.Bot):
    """Keeps its own copy of the state, from its own moves and those that it is told of."""

    def __init__(self, seat):
        super().__init__()
        self.seat, self.state = seat, None
        self.chance = random.Random(seat)

    def restart(self):
        self.state = load_game().new_initial_state()

    def inform_action(self, state, player, action):
        assert player != self.seat
        self.state.apply_action(action)

    def step(self, state):
        assert self.state.history() == state.history()
        self.state.apply_action(action := self.chance.choice(state.legal_actions()))
        return action


class Forced(Follower):
    def provides_force_action(self):
        return True

    def force_action(self, state, action):
        self.state.apply_action(action)


class Restarted(Follower):
    def restart_at(self, state):
        self.state = state.clone()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "make", [Forced, Restarted, lambda seat: pyspiel.make_uniform_random_bot(seat, seat)]
)
def test_a_bot_that_plays_in_evaluate_bots_plays_here(make):
    bots = [make(seat) for seat in range(4)]
    pyspiel.evaluate_bots(load_game().new_initial_state(), bots, 0)
    assert evaluate(as_policy(bots), "random", deals=2).hands == 8


def test_a_policy_bot_leads_the_two_of_clubs():
    uniform = UniformRandomPolicy(load_game())
    bots = [PolicyBot(seat, np.random.RandomState(seat), uniform) for seat in range(4)]
    assert as_policy(bots).choose(Game(seed=0, direction="hold").view()) == Card("2C")
    assert evaluate(as_policy(bots), "random", deals=1).hands == 4


def test_a_bot_is_informed_of_every_move_but_its_own():
    class Listener(Spy):
        def inform_action(self, state, player, action):
            heard.append((player, action))

    heard, bot = [], Listener()
    game = play_randomly(Game(seed=0, direction="left"), random.Random(0), 30)
    with pytest.warns(UserWarning, match="force_action or restart_at"):
        as_policy([bot] * 4).choose(game.view())
    moves = [(move.player, move.action) for move in bot.states[-1].full_history()]
    assert heard == [move for move in moves if move[0] != game.turn]


def test_a_policy_plays_as_it_does_in_openspiel():
    first = as_policy(FirstActionPolicy(load_game()))
    native = evaluate(lambda view: min(view.legal, key=to_action), "random", deals=5)
    assert evaluate(first, "random", deals=5).edge == native.edge


def test_a_random_policy_is_sampled_repeatably():
    uniform, view = UniformRandomPolicy(load_game()), Game(seed=0, direction="left").view()
    cards = [as_policy(uniform, seed).choose(view) for seed in range(150)]
    assert set(cards) == set(view.legal)
    assert as_policy(uniform, 7).choose(view) == cards[7]


def test_a_temperature_sharpens_a_policy():
    class Leaning:
        def action_probabilities(self, state):
            return dict(zip(state.legal_actions(), (0.25, 0.75), strict=False))

    view = Game(seed=0, direction="left").view()
    likelier = sorted(view.legal, key=to_action)[1]
    for temperature, share in ((0, 1), (0.5, 0.9), (1, 0.75)):
        seated = [as_policy(Leaning(), seed, temperature=temperature) for seed in range(300)]
        chosen = [policy.choose(view) for policy in seated]
        assert chosen.count(likelier) / 300 == pytest.approx(share, abs=0.06 * bool(temperature))
    assert as_policy(Leaning(), name="mine").name == "mine"


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: to_openspiel(Game("omnibus")), ValueError, "moon_needs_jd=False"),
        (lambda: to_openspiel(Game().view()), TypeError, "Expected a hearts_env.Game"),
        (lambda: from_openspiel(load_game().new_initial_state()), ValueError, "still dealing"),
        (
            lambda: from_openspiel(pyspiel.load_game("tic_tac_toe").new_initial_state()),
            TypeError,
            "'hearts'",
        ),
        (lambda: as_policy(pyspiel.make_uniform_random_bot(0, 0)), TypeError, "four bots"),
        (lambda: as_policy([Spy()] * 4, temperature=2), ValueError, "temperature"),
        (lambda: as_policy(FirstActionPolicy(load_game()), temperature=-1), ValueError, "at least"),
        (lambda: from_action(52), ValueError, "not a card"),
    ],
)
def test_bad_input_is_named(call, error, words):
    with pytest.raises(error, match=words):
        call()

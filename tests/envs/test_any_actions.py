"""Seeded property tests: whatever is sent, an environment plays it, forfeits, or is unchanged."""

import pickle

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hearts_env import Collector, Game, IllegalAction, Tables, hearts_v0

pytestmark = pytest.mark.filterwarnings("ignore:.*forfeited")

LEGAL = object()
JUNK = (
    st.integers(-3, 70)
    | st.integers()
    | st.floats()
    | st.none()
    | st.booleans()
    | st.text(max_size=3)
    | st.lists(st.integers(0, 51), max_size=3)
)
# Some legal moves, then one of anything, over and over.
SCRIPTS = st.lists(st.tuples(st.integers(0, 25), JUNK), min_size=1, max_size=6).map(
    lambda runs: [action for legal, junk in runs for action in [*[LEGAL] * legal, junk]]
)
KEYWORDS = st.fixed_dictionaries(
    {
        "rules": st.sampled_from(["omnibus", {"target": 20, "moon": "subtract"}]),
        "episode": st.sampled_from(["hand", "match"]),
        "dense": st.booleans(),
    }
)
ON_ILLEGAL = st.sampled_from(["forfeit", "raise"])
each = settings(max_examples=30)


def attempt(step, action, snapshot):
    """The step's outcome, or None if it was refused, which a legal action never is."""
    before = snapshot()
    try:
        return step(action) or True
    except IllegalAction:
        assert action is not LEGAL
        assert snapshot() == before
        return None


def whole_game(game):
    return [game.view(seat) for seat in range(4)], game.hands


@each
@given(SCRIPTS, st.integers(0, 9))
def test_game(script, seed):
    game = Game(episode="match", seed=seed)
    for action in script:
        before = game.view()
        if attempt(
            lambda a: game.play(game.legal_cards()[0] if a is LEGAL else a),
            action,
            lambda: whole_game(game),
        ):
            assert game.view() != before


@each
@given(SCRIPTS, KEYWORDS, ON_ILLEGAL, st.booleans())
def test_pettingzoo(script, keywords, on_illegal, parallel):
    env = (hearts_v0.parallel_env if parallel else hearts_v0.env)(on_illegal=on_illegal, **keywords)
    env.reset(seed=0)

    def step(action):
        action = env.game.legal_cards()[0] if action is LEGAL else action
        if parallel:
            return env.step(dict.fromkeys(env.agents, action))[0]["player_0"]
        env.step(action)
        return env.observe("player_0")

    for action in script:
        if seen := attempt(step, action, lambda: whole_game(env.game)):
            assert env.observation_space("player_0").contains(seen)
        if env.game.over:
            env.reset()


@each
@given(SCRIPTS, KEYWORDS, ON_ILLEGAL)
def test_gymnasium(script, keywords, on_illegal):
    env = gymnasium.make("Hearts-v0", opponents="random", on_illegal=on_illegal, **keywords)
    env = env.unwrapped
    env.reset(seed=0)
    for action in script:
        outcome = attempt(
            lambda a: env.step(env.action_masks().argmax() if a is LEGAL else a),
            action,
            lambda: whole_game(env.game),
        )
        if outcome:
            seen, _, terminated, truncated, info = outcome
            assert env.observation_space.contains(seen)
            assert seen["action_mask"].any() != (terminated or truncated)
            assert not (info["illegal_action"] and (action is LEGAL or on_illegal == "raise"))
        if env.game.over:
            env.reset()


def with_legal_first(masks, action):
    first, second = masks.argmax(axis=1).tolist()
    return [first, second if action is LEGAL else action]


@each
@given(SCRIPTS, KEYWORDS)
def test_tables(script, keywords):
    tables = Tables(2, seed=0, **keywords)
    tables.reset()
    for action in script:
        step = attempt(
            lambda a: tables.step(with_legal_first(tables.views().action_mask, a)),
            action,
            lambda: pickle.dumps(tables),
        )
        if step:
            assert step.action_mask.any(axis=1).all()
            assert step.rewards.sum(axis=1) == pytest.approx(np.zeros(2), abs=1e-6)


@each
@given(SCRIPTS, KEYWORDS)
def test_collector(script, keywords):
    collector = Collector(2, seed=0, **keywords)
    collector.reset()
    for action in script:
        outcome = attempt(
            lambda a: collector.step(with_legal_first(collector.tables.views().action_mask, a)),
            action,
            lambda: pickle.dumps(collector),
        )
        if outcome:
            made = outcome[1]
            assert np.take_along_axis(made.action_mask, made.action[:, None], axis=1).all()


def test_an_interrupted_step_asks_for_a_reset():
    env = hearts_v0.env()
    env.reset(seed=0)
    advance = env._table._advance_first

    def interrupted(*arguments):
        advance(*arguments)
        raise KeyboardInterrupt

    env._table._advance_first, card = interrupted, env.game.legal_cards()[0]
    with pytest.raises(KeyboardInterrupt):
        env.step(card)
    with pytest.raises(RuntimeError, match="call reset"):
        env.step(card)


@each
@given(SCRIPTS, KEYWORDS, ON_ILLEGAL, st.sampled_from(["NextStep", "SameStep"]))
def test_vector(script, keywords, on_illegal, mode):
    envs = gymnasium.make_vec(
        "Hearts-v0", 2, opponents="random", on_illegal=on_illegal, autoreset_mode=mode, **keywords
    )
    envs.reset(seed=0)
    for action in script:
        outcome = attempt(
            lambda a: envs.step(with_legal_first(envs.action_masks(), a)),
            action,
            lambda: envs.state().tobytes(),
        )
        if outcome:
            assert envs.observation_space.contains(outcome[0])
            assert not outcome[-1]["illegal_action"][0]

"""Illegal cards and misuse in the AEC and Gymnasium environments."""

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded

from hearts_env import IllegalAction, hearts_v0
from tests.helpers import random_actions

HOLD = {"direction": "hold"}


def forfeit_after(moves, **keywords):
    """What each seat is handed when the mover errs after `moves`; the offender; the last infos."""
    env, rng = hearts_v0.env(**keywords), np.random.default_rng(0)
    env.reset(seed=0, options=HOLD)
    handed, infos, offender = np.zeros(4), {}, None
    for made, agent in enumerate(env.agent_iter()):
        seen, reward, terminated, truncated, infos[agent] = env.last()
        handed[int(agent[-1])] += reward
        if made < moves:
            env.step(random_actions(seen["action_mask"], rng))
        elif made == moves:
            offender = int(agent[-1])
            with pytest.warns(UserWarning, match=r"cannot \w+ \w\w: .*forfeited.*action_mask"):
                env.step(seen["action_mask"].argmin())
        else:
            assert (terminated, truncated) == (True, False)
            env.step(None)
    return handed, offender, infos, env.unwrapped.game


@pytest.mark.parametrize(
    "payment",
    [
        {},
        {"dense": True},
        {"reward": "points"},
        {"reward": "points", "dense": True},
        {"reward": "win"},
    ],
    ids=str,
)
def test_a_forfeit_pays_the_offender_minus_two_and_the_others_nothing(payment):
    handed, offender, infos, game = forfeit_after(45, **payment)
    assert any(game.view().points)
    assert game.view().sample(0).legal_cards() == game.legal_cards() == ()
    assert handed == pytest.approx(-2.0 * (np.arange(4) == offender))
    assert [agent for agent in infos if infos[agent]["illegal_action"]] == [f"player_{offender}"]


def test_partners_share_a_forfeit():
    handed, offender, *_ = forfeit_after(45, reward="team", dense=True)
    assert handed == pytest.approx(-2.0 * (np.arange(4) % 2 == offender % 2))


@pytest.mark.parametrize("dense", [False, True])
def test_a_forfeit_in_a_match_keeps_the_finished_hands_rewards(dense):
    keywords = {"episode": "match", "rules": {"target": 78}, "reward": "points", "dense": dense}
    handed, offender, _, game = forfeit_after(52 + 12 + 40, **keywords)
    penalty = -2 * (78 + 26) / 26 * (np.arange(4) == offender)
    assert len(game.hands) == 1
    assert handed == pytest.approx(penalty - np.array(game.scores) / 26)


def test_gymnasium_forfeits_and_warns_once(recwarn):
    env = gymnasium.make("Hearts-v0", opponents="random")
    for seed in range(3):
        seen, _ = env.reset(seed=seed)
        _, reward, terminated, truncated, info = env.step(seen["action_mask"].argmin())
        assert (reward, terminated, truncated, info["illegal_action"]) == (-2, True, False, True)
    assert len([each for each in recwarn if "forfeited" in str(each.message)]) == 1


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_the_vector_form_forfeits_just_that_table(mode):
    envs = gymnasium.make_vec("Hearts-v0", 3, opponents="random", autoreset_mode=mode)
    mask = envs.reset(seed=0)[0]["action_mask"]
    actions = mask.argmax(axis=1)
    actions[1] = mask[1].argmin()
    with pytest.warns(UserWarning, match="Table 1: "):
        _, rewards, terminated, _, info = envs.step(actions)
    assert (rewards.tolist(), terminated.tolist()) == ([0, -2, 0], [False, True, False])
    assert info.get("final_info", info)["illegal_action"].tolist() == [False, True, False]


def test_raising_changes_nothing():
    env = hearts_v0.env(on_illegal="raise")
    env.reset(seed=0, options=HOLD)
    before = env.last()
    with pytest.raises(IllegalAction, match="Legal cards: 2C"):
        env.step(51)
    np.testing.assert_equal(env.last(), before)


@pytest.mark.parametrize("action", [52, -1, None, 1.5, True, "ZZ", np.zeros(2, int)], ids=repr)
def test_what_is_not_a_card_raises_even_where_illegal_cards_forfeit(action):
    for env in (hearts_v0.env(), gymnasium.make("Hearts-v0", opponents="random").unwrapped):
        env.reset(seed=0)
        before = env.game.view()
        with pytest.raises(IllegalAction, match="is not a card"):
            env.step(action)
        assert env.game.view() == before


def test_aec_out_of_order():
    env = hearts_v0.env()
    for call in (lambda: env.step(0), env.last, env.agent_iter, lambda: env.observe("player_0")):
        with pytest.raises(RuntimeError, match=r"call reset\(\) first"):
            call()
    env.reset(seed=0)
    while not env.terminations[env.agent_selection]:
        env.step(env.last()[0]["action_mask"].argmax())
    with pytest.raises(ValueError, match="The episode is over"):
        env.step(0)
    for _ in range(4):
        env.step(None)
    with pytest.raises(RuntimeError, match="The episode is over"):
        env.step(None)


def test_gymnasium_out_of_order():
    env = gymnasium.make("Hearts-v0", opponents="random").unwrapped
    with pytest.raises(ResetNeeded, match="not been dealt"):
        env.step(0)
    with pytest.raises(ResetNeeded, match="not been dealt"):
        gymnasium.make_vec("Hearts-v0", 1, opponents="random").step([0])
    env.reset(seed=0)
    while not env.step(env.action_masks().argmax())[2]:
        pass
    with pytest.raises(ResetNeeded, match="is over"):
        env.step(0)


def test_a_refused_reset_leaves_the_game_alone():
    env = hearts_v0.env()
    env.reset(seed=0)
    before = env.game.view()
    with pytest.raises(ValueError, match="4 hands"):
        env.reset(seed=1, options={"deal": "N:AK2..."})
    assert env.game.view() == before


def test_bots_seats_leave_the_agent_list():
    env = hearts_v0.env(opponents={"player_1": "random"})
    assert env.possible_agents == ["player_0", "player_2", "player_3"]
    with pytest.raises(ValueError, match="Unknown agent 'player_1'"):
        env.observation_space("player_1")

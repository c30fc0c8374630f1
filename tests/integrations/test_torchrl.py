import functools
import itertools

import numpy as np
import pytest
import torch
from tensordict.nn import TensorDictModule
from torch import nn
from torchrl import collectors
from torchrl.data import Categorical
from torchrl.envs import ActionMask, StepCounter, TransformedEnv, check_env_specs
from torchrl.modules import QValueActor

from hearts_env import IllegalAction, Tables
from hearts_env.integrations.networks import CardNetwork
from hearts_env.integrations.torchrl import HeartsEnv, SelfPlayCollector, as_policy, masked_actor
from tests.docstrings import run_examples_of
from tests.integrations.audit import (
    KEYWORDS,
    Rows,
    check_plays_from_planes,
    check_seat,
    check_table,
    check_temperature,
)
from tests.integrations.mishaps import check_pool, check_retries, retried
from tests.programs import programs, run_briefly


@pytest.fixture
def actor():
    torch.manual_seed(0)
    return masked_actor(nn.Linear(512, 52))


def stored(batch):
    columns = batch["observation"], batch["action_mask"], batch["action"]
    columns += batch["next", "reward"][..., 0], batch["next", "done"][..., 0]
    return [Rows(*row) for row in zip(*columns, batch["next", "observation"], strict=True)]


def test_torchrls_collector_holds_true_transitions(actor):
    env = HeartsEnv(6, seed=0, **KEYWORDS)
    collector = getattr(collectors, "Collector", None) or collectors.SyncDataCollector  # up to 0.10
    batches = collector(env, actor, frames_per_batch=60, total_frames=600)
    hands = list(map(check_seat, stored(torch.cat([batch.clone() for batch in batches], dim=1))))
    assert len(hands) == 6
    assert min(hands) >= 6


@pytest.mark.parametrize("length", [1, 10])
def test_self_play_holds_every_seats_true_transitions(actor, length):
    frames = {"frames_per_batch": 12 * length, "total_frames": 1200}
    batch = torch.cat(list(SelfPlayCollector(actor, 3, seed=0, **frames, **KEYWORDS)), dim=1)
    seats = stored(batch)
    assert batch.shape == (12, 100)
    assert min(check_table(seats[first : first + 4]) for first in (0, 4, 8)) >= 6
    expected = actor.get_dist(batch.clone()).log_prob(batch["action"])
    torch.testing.assert_close(batch["action_log_prob"], expected)


def test_self_play_can_share_a_table_with_bots(actor):
    batches = SelfPlayCollector(actor, 2, opponents={1: "random"}, frames_per_batch=300, **KEYWORDS)
    batch = next(iter(batches))
    assert batch["seat"][:, 0].tolist() == [0, 2, 3] * 2
    assert list(map(check_seat, stored(batch))) == [3] * 6


@pytest.mark.parametrize("encoder", ["compact", "history", "tokens", "planes"])
def test_the_specs_are_true(encoder):
    check_env_specs(TransformedEnv(HeartsEnv(3, encoder=encoder, on_illegal="raise"), ActionMask()))


def test_planes_are_collected_as_bytes_and_learned_from():
    actor = masked_actor(network := CardNetwork("planes"))
    batch = next(iter(SelfPlayCollector(actor, 2, seed=0, encoder="planes", frames_per_batch=80)))
    assert batch["observation"].dtype == torch.uint8
    actor.get_dist(batch).log_prob(batch["action"]).mean().backward()
    torch.optim.SGD(network.parameters(), 0.1).step()
    check_plays_from_planes(as_policy(actor, "planes"), network)


def test_a_seed_repeats_the_deals():
    env = HeartsEnv(2)
    env.set_seed(5)
    first = env.reset()["observation"]
    assert torch.equal(first, HeartsEnv(2, seed=5).reset()["observation"])
    assert not torch.equal(first, second := env.reset()["observation"])
    env.set_seed(6)
    assert torch.equal(first, env.reset(seed=5)["observation"])
    assert torch.equal(second, env.reset()["observation"])


def flags(*chosen):
    return torch.tensor(chosen, dtype=torch.bool)[:, None]


def lowest_cards(now):
    return now.set("action", now["action_mask"].int().argmax(-1))


def test_each_table_takes_a_seed_at_its_own_next_reset():
    seeded, env = HeartsEnv(3, seed=5), HeartsEnv(3, seed=0)
    first, second = seeded.reset()["observation"], seeded.reset()["observation"]
    now = env.reset()
    before = now["observation"].clone()
    env.set_seed(5)
    now = env.reset(now.set("_reset", flags(0, 1, 0)))
    assert torch.equal(now["observation"], torch.stack([before[0], first[1], before[2]]))
    assert torch.equal(env.reset()["observation"], torch.stack([first[0], second[1], first[2]]))


@pytest.mark.parametrize("wrap", [lambda env: env, lambda env: TransformedEnv(env, ActionMask())])
def test_a_partial_step_moves_only_the_chosen_tables(wrap):
    env, whole = wrap(HeartsEnv(2, seed=0, on_illegal="raise")), HeartsEnv(2, seed=0)
    now, expected = env.reset(), whole.step(lowest_cards(whole.reset()))["next", "observation"]
    before = now["observation"].clone()
    now = env.step_mdp(env.step(lowest_cards(now).set("_step", flags(1, 0))))
    assert torch.equal(now["observation"], torch.stack([expected[0], before[1]]))
    now = env.step_mdp(env.step(lowest_cards(now).set("_step", flags(0, 1))))
    assert torch.equal(now["observation"], expected)


def test_finished_tables_wait_in_a_rollout_that_runs_until_all_are_done(actor):
    env = HeartsEnv(8, seed=0, episode="match", rules={"target": 40})
    ends = []
    rollout = env.rollout(
        500,
        actor,
        break_when_any_done=False,
        break_when_all_done=True,
        callback=lambda env, now: ends.append(now["done"].clone()),
    )
    assert rollout["next", "done"][:, -1].all()
    assert ends[-1].any()
    assert all((later >= earlier).all() for earlier, later in itertools.pairwise(ends))


def test_specs_and_steps_are_on_the_device():
    env = HeartsEnv(2, device="cpu:1")  # without a GPU, the one other device that holds numbers
    step = env.step(lowest_cards(env.reset()))
    assert env.observation_spec.device == step["next"].device == env.device == torch.device("cpu:1")


@pytest.mark.parametrize("opponents", ["beginner", lambda view: view.legal[0]])
def test_a_device_plays_the_same_games_with_any_opponent(opponents):
    envs = [HeartsEnv(3, seed=0, opponents=opponents, device=each) for each in (None, "cpu")]
    assert (envs[1]._env.device is None) == callable(opponents)
    lowest = TensorDictModule(lambda mask: mask.int().argmax(-1), ["action_mask"], ["action"])
    first, second = (env.rollout(40, lowest, break_when_any_done=False) for env in envs)
    assert first["next", "done"].any()
    for key in first.keys(include_nested=True, leaves_only=True):
        torch.testing.assert_close(first[key], second[key], rtol=0, atol=0)


def test_a_step_that_raises_loses_nothing():
    def play(arm, **keywords):
        env, steps = HeartsEnv(3, seed=0, **keywords), []
        now = env.reset()
        arm()
        for _ in range(50):
            steps.append(retried(env.step, lowest_cards(now)).clone())
            now = retried(env.maybe_reset, env.step_mdp(steps[-1]))
        return [list(map(np.asarray, rows)) for rows in stored(torch.stack(steps, 1))]

    check_retries(play)


def test_a_batch_that_raises_loses_nothing():
    def play(arm, **keywords):
        actor = TensorDictModule(lambda mask: mask.int().argmax(-1), ["action_mask"], ["action"])
        batches = iter(SelfPlayCollector(actor, 3, seed=0, frames_per_batch=150, **keywords))
        arm()
        return [list(map(np.asarray, rows)) for rows in stored(retried(next, batches))]

    check_retries(play)


def test_a_pool_is_followed(actor):
    check_pool(functools.partial(SelfPlayCollector, actor, 4, frames_per_batch=64), next)
    check_pool(
        functools.partial(HeartsEnv, 4),
        lambda env: env.rollout(16, actor, break_when_any_done=False),
    )


def test_a_table_can_be_reset_in_the_middle_of_a_hand(actor):
    env = TransformedEnv(HeartsEnv(4, seed=0, on_illegal="raise"), StepCounter(14))
    rollout = env.rollout(60, actor, break_when_any_done=False)
    assert rollout["next", "truncated"].any()
    assert (rollout["observation"][rollout["step_count"][..., 0] == 0][:, :52].sum(1) == 13).all()


@pytest.mark.parametrize("kind", ["probabilistic", "q"])
def test_an_actor_plays_its_best_legal_card(kind):
    network, tables = nn.Linear(512, 52), Tables(64, seed=0)
    actor = masked_actor(network)
    if kind == "q":
        actor = QValueActor(network, spec=Categorical(52), action_mask_key="action_mask")
    step = tables.reset()
    scores = network(torch.as_tensor(step.observation)).detach().numpy()
    expected = np.where(step.action_mask, scores, -np.inf).argmax(axis=1)
    assert np.array_equal(as_policy(actor).act(tables.views()), expected)


def test_an_actor_that_ignores_masks_is_told_how_to_use_them():
    unmasked = TensorDictModule(lambda seen: seen.argmin(-1), ["observation"], ["action"])
    with pytest.raises(IllegalAction, match="masked_actor"):
        next(iter(SelfPlayCollector(unmasked, 2, frames_per_batch=8)))
    with pytest.warns(UserWarning, match="action_mask") as caught:
        HeartsEnv(2).rollout(5, unmasked, break_when_any_done=False)
    assert len(caught) == 1


def test_bad_sizes_are_named(actor):
    with pytest.raises(ValueError, match=r"shape \(512,\), but the encoder gives \(76,\)"):
        as_policy(actor, "tokens")
    with pytest.raises(ValueError, match="multiple of the 8 learning seats"):
        SelfPlayCollector(actor, 2, frames_per_batch=12)
    with pytest.raises(ValueError, match="skip_forced"):
        SelfPlayCollector(actor, 2, frames_per_batch=8, skip_forced=True)


@pytest.mark.parametrize("writes", ["logits", "probs"])
def test_an_actor_draws_at_a_temperature(writes):
    torch.manual_seed(0)
    network = nn.Linear(512, 52)
    actor = masked_actor(network)
    if writes == "probs":
        actor = TensorDictModule(nn.Sequential(network, nn.Softmax(-1)), ["observation"], ["probs"])
    check_temperature(functools.partial(as_policy, actor), lambda x: network(torch.tensor(x)))


def test_a_bare_module_is_sent_to_the_general_as_policy():
    with pytest.raises(TypeError, match=r"use hearts_env\.integrations\.as_policy"):
        as_policy(torch.nn.Linear(512, 52))


@pytest.mark.parametrize("source", list(programs("torchrl")))
def test_program_runs(source, tmp_path, monkeypatch):
    run_briefly(source, tmp_path, monkeypatch)


def test_the_docstrings_examples_run(tmp_path):
    run_examples_of("torchrl", tmp_path)

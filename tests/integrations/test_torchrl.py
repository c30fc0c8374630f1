import numpy as np
import pytest
import torch
from tensordict.nn import TensorDictModule
from torch import nn
from torchrl.collectors import Collector
from torchrl.data import Categorical
from torchrl.envs import ActionMask, StepCounter, TransformedEnv, check_env_specs
from torchrl.modules import QValueActor

from hearts_env import IllegalAction, Tables
from hearts_env.integrations.torchrl import HeartsEnv, SelfPlayCollector, as_policy, masked_actor
from tests.integrations.audit import KEYWORDS, Rows, check_seat, check_table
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
    batches = Collector(
        env, actor, frames_per_batch=60, total_frames=600, auto_register_policy_transforms=True
    )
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


@pytest.mark.parametrize("encoder", ["compact", "history", "tokens"])
def test_the_specs_are_true(encoder):
    check_env_specs(TransformedEnv(HeartsEnv(3, encoder=encoder, on_illegal="raise"), ActionMask()))


def test_a_seed_repeats_the_deals():
    env = HeartsEnv(2)
    env.set_seed(5)
    first = env.reset()["observation"]
    assert torch.equal(first, HeartsEnv(2, seed=5).reset()["observation"])
    assert not torch.equal(first, env.reset()["observation"])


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


@pytest.mark.parametrize("source", list(programs("torchrl")))
def test_program_runs(source, tmp_path, monkeypatch):
    run_briefly(source, tmp_path, monkeypatch)

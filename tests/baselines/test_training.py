import dataclasses
import json
import multiprocessing
import os
import shutil
import signal
import warnings
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from hearts_baselines import ppo
from hearts_baselines.policy import load_checkpoint
from hearts_baselines.run.folder import Folder
from hearts_baselines.run.logfile import read_log
from hearts_baselines.run.opening import Diverged
from hearts_baselines.run.settings import with_defaults
from hearts_baselines.run.state import read_spent
from hearts_env import Game, Tables, evaluate, make_policy
from tests.baselines.trainers import TRAINERS, assert_resumes_exactly, before_update, train


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "optimizer"), [*((each, "soap") for each in TRAINERS), ("ppo", "muon")]
)
def test_a_moment_of_training_beats_random(method, optimizer, tmp_path):
    settings = {"steps": 160_000, "width": 32, "tables": 128, "horizon": 16, "minibatch": 512}
    settings |= {"against": "random", "optimizer": optimizer, "evaluations": 0}
    checkpoint = train(settings, tmp_path, method)
    assert evaluate(checkpoint, "random", deals=200, seats=2).ci95[0] > 4


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("ppo", {"episode": "match", "reward": "win", "rules": {"jd_bonus": True, "target": 5}}),
        pytest.param(
            "ppo",
            {"network": "sequence", "encoder": "tokens", "precision": "bf16"},
            marks=pytest.mark.slow,
        ),
        pytest.param(
            "ppo",
            {"keep": 0.4, "win_bonus": 2, "start_from": "expert-v0", "width": 192},
            marks=pytest.mark.slow,
        ),
        ("ppo", {"encoder": "cards-v1", "mix": {"omnibus": 0.25, "standard:match": 0.25}}),
        ("ppo", {"optimizer": "muon", "width": 32}),
        ("dqn", {"network": "mlp", "optimizer": "adam", "against": "mixed"}),
    ],
)
def test_a_resumed_run_equals_an_unbroken_one(method, settings, tiny, tmp_path, monkeypatch):
    assert_resumes_exactly(tiny(**settings), tmp_path, monkeypatch, method)


def test_a_trained_actor_waits_for_its_new_critic_then_learns(tiny, trained, tmp_path):
    start = load_file(trained)
    waited = train(tiny(seed=1, steps=128, start_from=trained), tmp_path / "waited")
    torch.testing.assert_close(load_file(waited), start, rtol=0, atol=0)
    learned = load_file(train(tiny(seed=1, start_from=trained), tmp_path / "learned"))
    assert 0 < (learned["suit.weight"] - start["suit.weight"]).abs().max() < 0.1
    still = tiny(seed=1, steps=128, learning_rate=0, start_from=trained.parent)
    states = [path.with_name("state.safetensors") for path in (trained, train(still, tmp_path))]
    assert torch.equal(*(load_file(state)["model.critic.seat.weight"] for state in states))
    with pytest.raises(ValueError, match="needs its network=cards, width=16 and depth=1"):
        train(tiny(width=32, start_from=trained), tmp_path / "wider")
    assert not (tmp_path / "wider").exists()


def test_a_network_moves_on_to_the_later_encoder_with_its_weights(tiny, trained, tmp_path):
    moved = load_file(train(tiny(steps=128, start_from=trained, encoder="cards-v1"), tmp_path))
    for name, before in load_file(trained).items():
        kept, added = moved[name].tensor_split([before.shape[-1]], dim=-1)
        assert torch.equal(kept, before)
        assert not added.any()
    with pytest.raises(ValueError, match="trained with the cards-v1 encoder, not with cards-v0"):
        train(tiny(start_from=tmp_path, encoder="cards"), tmp_path / "back")


def test_a_checkpoint_knows_the_rules_that_were_mixed_in(tiny, tmp_path):
    checkpoint = train(tiny(steps=128, mix={"omnibus": 0.5}), tmp_path)
    with warnings.catch_warnings(action="error"):
        evaluate(checkpoint, "random", deals=2, rules="omnibus")
    with pytest.warns(UserWarning, match="qs_breaks_hearts=False"):
        evaluate(checkpoint, "random", deals=2, rules="openspiel")


def first_scores(checkpoint, **game):
    """For one hand of cards, whatever the rules, the episode and the totals."""
    view = Game(**game, seed=0, direction="left").view()
    return make_policy(checkpoint).probabilities([view])


def test_a_network_with_matches_in_its_mix_is_shown_the_totals(tiny, tmp_path):
    checkpoint = train(tiny(steps=128, mix={"standard:match": 0.5}), tmp_path)
    late = first_scores(checkpoint, episode="match", scores=(90, 60, 72, 14))
    assert not np.array_equal(late, first_scores(checkpoint, episode="match"))


def test_a_network_that_knows_short_matches_only_is_kept_to_them(tiny, tmp_path):
    short = {"rules": {"target": 30}, "episode": "match"}
    checkpoint = train(tiny(steps=128, encoder="cards-v1", **short), tmp_path)
    with warnings.catch_warnings(action="error"):
        single = first_scores(checkpoint, rules=short["rules"])
        assert np.array_equal(single, first_scores(checkpoint, **short))
        first_scores(checkpoint, rules={"target": 20}, episode="match")
    with pytest.warns(UserWarning, match=r"target=30 \(now 100\)"):
        first_scores(checkpoint, episode="match")


@pytest.mark.parametrize(
    ("mix", "reason"),
    [
        ({"omnibus": 0.5, "openspiel": 0.5}, "add up to less than 1"),
        ({"omnibus": 0.001}, "at least one of the 16 tables"),
        ({"omnibus": "half"}, "The share of 'omnibus' must be a number"),
        ({"omnibuss": 0.5}, "Did you mean 'omnibus'"),
        ({"omnibus:rubber": 0.5}, "Unknown episode 'rubber'"),
        ("omnibus", "mix must be like"),
    ],
)
def test_a_bad_mix_is_refused(tiny, tmp_path, mix, reason):
    with pytest.raises((TypeError, ValueError), match=reason):
        train(tiny(mix=mix), tmp_path / "run")


@pytest.mark.parametrize(("warmup", "rate"), [(0, 0.008), (4, 0.002)])
def test_an_actors_first_step_after_waiting_is_no_larger_than_the_learning_rate(
    warmup, rate, tiny, trained, tmp_path, monkeypatch
):
    monkeypatch.setattr("hearts_baselines.run.optimizer.CRITIC_FIRST", 0.97)
    settings = tiny(steps=40 * 128, minibatch=128, optimizer="adam", weight_decay=0)
    learned = load_file(
        train(
            settings | {"start_from": trained, "learning_rate": 0.008, "warmup": warmup}, tmp_path
        )
    )
    moved = (learned["suit.weight"] - load_file(trained)["suit.weight"]).abs().max()
    assert moved == pytest.approx(rate / 40, rel=0.01)


def test_a_version_1_run_resumes(tiny, tmp_path):
    state = Folder(tmp_path).state
    shutil.copy(Path(__file__).with_name("data") / "state-version-1.safetensors", state)
    before = load_file(state)["model.actor.suit.weight"]
    settings = tiny(steps=384)
    after = load_file(train(settings, tmp_path, resume=True))["suit.weight"]
    assert read_spent(state).updates == 3
    assert 0 < (after - before).abs().max() < 0.05


def test_a_round_is_long_enough_for_a_match_to_pay(tiny, tmp_path, monkeypatch):
    step, paid = Tables.step, []

    def counting(*arguments, **keywords):
        result = step(*arguments, **keywords)
        paid.append(result.rewards.sum())
        return result

    monkeypatch.setattr(Tables, "step", counting)
    match = {"episode": "match", "reward": "win", "rules": {"target": 30}}
    train(tiny(steps=1200, tables=4, horizon=30, round_updates=1, **match), tmp_path)
    assert sum(paid) >= 4


def test_configs_take_numpy_integers_and_follow_replace(tiny, trained, tmp_path):
    assert train(tiny(seed=np.int64(0)), tmp_path).read_bytes() == trained.read_bytes()
    changed = with_defaults(
        dataclasses.replace(ppo.PPOConfig(steps=1), reward="win", network="sequence")
    )
    assert (changed.as_json()["dense"], changed.as_json()["encoder"]) == (False, "tokens")


def test_the_seed_decides_the_weights(tiny, trained, tmp_path):
    assert train(tiny(), tmp_path / "same").read_bytes() == trained.read_bytes()
    other = load_file(train(tiny(seed=1), tmp_path / "other"))
    assert not torch.equal(other["output.weight"], load_file(trained)["output.weight"])


def test_a_run_leaves_its_settings_logs_and_curve(tiny, tmp_path):
    train(tiny(steps=512, seed=7, evaluations=2, curve_deals=4), tmp_path)
    folder = Folder(tmp_path)
    assert json.loads(folder.config.read_text())["seed"] == 7
    edges = {row["steps"]: row.get("edge_advanced-v1") for row in read_log(folder.log)}
    assert [steps for steps, edge in edges.items() if edge is not None] == [128, 256, 512]
    board = EventAccumulator(str(folder.events)).Reload().Scalars("edge_advanced-v1")
    assert [event.value for event in board] == pytest.approx([edges[e.step] for e in board])
    assert len(board) == 3
    assert read_log(folder.log)[-1]["edge_expert-v1"] < 0
    assert folder.curve.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("where", ["loss", "weights"])
def test_nan_stops_the_run_and_keeps_the_last_good_checkpoint(where, tiny, tmp_path, monkeypatch):
    good = train(tiny(), tmp_path).read_bytes()
    if where == "loss":
        monkeypatch.setattr(ppo, "entropy", lambda chances: chances.sum(1) * torch.nan)
    else:
        before_update(monkeypatch, 2, lambda run: run.model.actor.suit.bias.data.fill_(torch.nan))
    with pytest.raises(Diverged, match="last good checkpoint"):
        train(tiny(steps=1024), tmp_path, resume=True)
    kept = load_checkpoint(Folder(tmp_path).policy).actor.state_dict()
    (tmp_path / "good").write_bytes(good)
    torch.testing.assert_close(dict(kept), load_file(tmp_path / "good"), rtol=0, atol=0)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_kill_during_a_save_leaves_the_last_good_checkpoint(tiny, tmp_path):
    checkpoint = train(tiny(), tmp_path)
    good, policy = checkpoint.read_bytes(), load_checkpoint(checkpoint)

    def save_and_die():
        os.fsync = lambda _: signal.raise_signal(signal.SIGKILL)
        policy.save(checkpoint, {})

    child = multiprocessing.get_context("fork").Process(target=save_and_die)
    child.start()
    child.join()
    assert child.exitcode == -signal.SIGKILL
    assert checkpoint.read_bytes() == good
    train(tiny(steps=384), tmp_path, resume=True)
    assert not list(tmp_path.glob("*.partial"))

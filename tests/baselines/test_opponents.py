"""Leagues, pools, curricula and the partnership game."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from hearts_baselines.policy import load_checkpoint
from hearts_baselines.ppo import PPOConfig
from hearts_baselines.run.logfile import read_log
from hearts_baselines.run.opponents import Opponents
from hearts_env import Pool, Tables, make_policy
from tests.baselines.networks import Plain
from tests.baselines.trainers import TINY_FLAGS, assert_resumes_exactly, hearts, train

SHORT_ROUNDS = {"round_updates": 2, "tables": 4, "horizon": 32}


@pytest.mark.parametrize(
    ("settings", "stop"),
    [
        ({"against": "league", "snapshots": 2}, 5),
        ({"against": "pool:beginner=1,past=3,random=1", "snapshots": 2}, 7),
        ({"against": "pool:past=1", "reward": "team", "win_bonus": 1}, 3),
        ({"against": "beginner", "then": ["self", "league"]}, 3),  # as the second stage begins
        ({"against": "pool:past=1,random=1", "then": ["self", "beginner"], "round_updates": 5}, 4),
    ],
)
def test_a_resumed_run_equals_an_unbroken_one(settings, stop, tiny, tmp_path, monkeypatch):
    assert_resumes_exactly(tiny(**SHORT_ROUNDS | settings), tmp_path, monkeypatch, stop=stop)


def test_a_league_of_the_first_release_resumes_with_its_snapshots(tmp_path):
    state = tmp_path / "state.safetensors"
    shutil.copy(Path(__file__).with_name("data") / "league-state-version-1.safetensors", state)
    before = load_file(state)
    resumed = hearts("train", "--resume", "--steps=512", "--deals=0", "--out", tmp_path)
    assert resumed.exit_code == 0, resumed.output
    after = load_file(state)
    assert all(torch.equal(before[name], after[name]) for name in before if "league" in name)
    assert after["optimizer.actor.suit.weight.count"] == before["optimizer.count"] + 2


def opponents_after(rounds, learner, **settings):
    opponents = Opponents(PPOConfig(steps=1, **settings), learner)
    for _ in range(rounds):
        opponents.add_snapshot()
        seats = opponents.seats(0)
    return opponents, seats


@pytest.mark.parametrize(
    ("settings", "seats", "weights"),
    [
        ({"against": "league"}, [1, 3], [1] * 5),
        ({"against": "pool:advanced=1,past=3", "snapshots": 2}, [1, 2, 3], [1, 1.5, 1.5]),
        ({"against": "pool:expert:temperature=0,past=2", "snapshots": 1}, [1, 2, 3], [1, 2]),
        ({"against": "pool: past = 2 ,random=0.0", "reward": "team"}, [1, 3], [0.5] * 4),
    ],
)
def test_the_newest_snapshots_share_the_weight_of_the_past(settings, seats, weights, trained):
    _, seated = opponents_after(6, load_checkpoint(trained), **settings)
    assert (list(seated), list(seated[1].weights.values())) == (seats, weights)


def test_a_league_keeps_frozen_copies_and_mixes_them_with_the_bots(trained):
    learner, tables = load_checkpoint(trained), Tables(400, seed=0)
    tables.reset()
    views, league = tables.views(), opponents_after(1, learner, against="league")[1][1]
    own, bots, played = learner.act(views), make_policy("mixed").act(views), league.act(views)
    assert ((played == own) | (played == bots)).all()
    assert 0.4 < (played == own)[own != bots].mean() < 0.6
    learner.actor.output.weight.data.neg_()
    assert np.array_equal(league.act(views), played)


def test_a_pool_counts_its_results_and_may_change_between_legs(tiny, tmp_path):
    pool = Pool({"beginner": 1, "random": 0})
    train(tiny(against=pool), tmp_path)
    assert [result.episodes > 0 for result in pool.results.values()] == [True, False]
    counted = pool.results["beginner"]
    train(tiny(against=pool), tmp_path, resume=True)  # replays its round, and trains no further
    assert pool.results["beginner"] == counted
    pool.weights["random"] = 1
    train(tiny(against=pool, steps=1024), tmp_path, resume=True)
    assert pool.results["random"].episodes > 0


def test_stages_share_one_budget_one_schedule_and_one_log(tiny, tmp_path):
    asked = []

    def stage(name):
        return lambda view: (asked.append(name), view.legal[0])[1]

    train(tiny(against=stage(1), then=[stage(2), stage(3)], tables=2, steps=6 * 16), tmp_path)
    assert asked == sorted(asked)
    assert set(asked) == {1, 2, 3}
    rows = read_log(tmp_path / "log.csv")
    assert [row["stage"] for row in rows] == [1, 1, 2, 2, 3, 3]
    rates = [row["learning_rate"] for row in rows]
    assert rates == pytest.approx([0.008 * (1 - update / 6) for update in range(6)], rel=1e-4)


@pytest.mark.parametrize("steps", [128, 256])
def test_a_budget_that_cannot_play_every_stage_is_refused(steps, tiny, tmp_path):
    with pytest.raises(ValueError, match=r"cannot play all 3 stages.*Give 384 steps"):
        train(tiny(then=["random", "beginner"], steps=steps), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_time_budget_skips_no_stage(tiny, tmp_path):
    train(tiny(then=["random", "self"], steps=None, minutes=1e-9), tmp_path)
    assert [row["stage"] for row in read_log(tmp_path / "log.csv")] == [1, 2, 3]


def test_a_users_network_can_be_named_in_a_pool_beside_the_past(tiny, tmp_path):
    own = f"{train(tiny(network=Plain), tmp_path / 'own')}:network=tests.baselines.networks:Plain"
    train(tiny(against=f"pool:{own},past=2,beginner", then=[own]), tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    assert config["against"] == f"pool:{own}=1,past=2,beginner-v0=1"


def test_the_command_resumes_a_curriculum_from_its_saved_settings(tmp_path):
    stages = ["pool:expert=1,past=1", "search:worlds=1"]
    flags = ["--against=beginner", *(f"--then={stage}" for stage in stages), "--deals=0"]
    assert hearts("train", *flags, "--steps=384", "--out", tmp_path, *TINY_FLAGS).exit_code == 0
    resumed = hearts("train", "--resume", "--deals=0", "--out", tmp_path)
    assert resumed.exit_code == 0, resumed.output
    assert json.loads((tmp_path / "config.json").read_text())["then"] == [
        "pool:expert-v1=1,past=1",
        "search-v0:worlds=1",
    ]
    assert "with then=" in hearts("train", "--resume", "--then=self", "--out", tmp_path).stderr

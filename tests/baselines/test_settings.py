"""The settings that a run chooses for itself."""

import json

import numpy as np
import pytest
from gymnasium import spaces

from hearts_baselines.dqn import DQNConfig
from hearts_baselines.ppo import PPOConfig
from hearts_baselines.run.settings import with_defaults
from hearts_env import Tables, make_policy
from tests.baselines.trainers import train

OMNIBUS = {"omnibus": 0.5}


def test_a_start_decides_the_network_and_makes_the_defaults_gentle():
    fresh, further = (
        with_defaults(PPOConfig(steps=1, start_from=start)) for start in (None, "expert")
    )
    assert (fresh.encoder, fresh.width, fresh.depth) == ("cards", 128, 1)
    assert (fresh.learning_rate, fresh.warmup, fresh.entropy_start) == (0.008, 0, 0.06)
    assert (further.encoder, further.width, further.depth) == ("cards-v1", 192, 2)
    assert (further.learning_rate, further.warmup, further.entropy_start) == (0.0005, 1000, 0.01)
    assert further.as_json()["start_from"] == "expert-v1"
    given = with_defaults(DQNConfig(steps=1, start_from="expert", learning_rate=0.008, warmup=0))
    assert (given.learning_rate, given.warmup, given.epsilon_start) == (0.008, 0, 0.03)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["ppo", "dqn"])
def test_a_short_run_leaves_a_trained_start_its_play(method, tmp_path):
    settings = {"steps": 8192, "tables": 32, "minibatch": 256, "evaluations": 0}
    further = make_policy(train(settings | {"start_from": "expert-v1"}, tmp_path, method))
    start, tables, same = make_policy("expert-v1"), Tables(256, seed=0), []
    tables.reset()
    for _ in range(64):
        cards = start.act(tables.views())
        same.append(further.act(tables.views()) == cards)
        tables.step(cards)
    assert 0.95 < np.mean(same) < 1


@pytest.mark.parametrize("settings", [{}, {"network": "mlp"}, {"start_from": "expert-v0"}])
def test_the_default_encoder_shows_the_rules_of_a_mix(settings):
    assert with_defaults(PPOConfig(steps=1, mix=OMNIBUS, **settings)).encoder == "cards-v1"
    same_rules = {"standard:match": 0.2, "loadstar": 0.2}
    assert with_defaults(PPOConfig(steps=1, mix=same_rules, **settings)).encoder != "cards-v1"


class ShowsJack:
    space = spaces.Box(0, 1, (1,), np.float32)

    def __call__(self, views):
        return np.full((len(views), 1), float(views.rules.jd_bonus))


@pytest.mark.parametrize(
    "settings",
    [
        {"encoder": "cards"},
        {"network": "sequence"},
        {"network": "mlp", "encoder": "compact"},
        {"network": "mlp", "encoder": ShowsJack(), "mix": {"openspiel": 0.5}},
    ],
)
def test_an_encoder_that_hides_the_rules_of_a_mix_is_refused(settings, tiny, tmp_path):
    with pytest.raises(ValueError, match="which the encoder does not show"):
        train(tiny(mix=OMNIBUS) | settings, tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_users_encoder_that_shows_them_trains(tiny, tmp_path):
    train(tiny(network="mlp", encoder=ShowsJack(), mix=OMNIBUS), tmp_path)
    assert json.loads((tmp_path / "config.json").read_text())["mix"] == OMNIBUS

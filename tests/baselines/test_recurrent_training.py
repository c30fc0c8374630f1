"""Training networks with memory."""

import numpy as np
import pytest
import torch
from gymnasium import spaces
from torch import nn

from hearts_baselines.run.logfile import read_log
from hearts_env.networks.actors import Gru
from tests.baselines.networks import Remembering
from tests.baselines.trainers import assert_resumes_exactly, contents, train


class Whose:
    """Names the seat and the episode, and says how many cards the seat has played."""

    space = spaces.Box(0, 1 << 24, (3,), np.float32)

    def __call__(self, views):
        played = [sum(seat == view.seat for seat, _ in view.plays) for view in views]
        passed = [len(view.passed) for view in views]
        keys = views.keys % (1 << 24)
        return np.column_stack([keys, np.add(played, passed), passed]).astype(np.float32)


class Probe(nn.Module):
    """Its state is the last observation at which it had a choice."""

    def __init__(self, seen):
        super().__init__()
        self.scores, self.seen = nn.Parameter(torch.zeros(52)), seen.append

    def initial_state(self, n):
        return torch.full((n, 3), -1.0)

    def forward(self, observation, action_mask, state):
        self.seen((self.training, observation.clone(), action_mask.sum(1) > 1, state.clone()))
        return self.scores.expand(len(state), 52), observation


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("ppo", {"keep": 0.6}),
        ("dqn", {"against": "random", "round_updates": 4}),
        ("mmd", {"magnet": "moving", "against": "pool:past=1", "round_updates": 4}),
    ],
)
def test_a_seat_gets_the_state_that_it_left_and_no_other(method, settings, tiny, tmp_path):
    seen, begun = [], []
    settings = tiny(network=Probe(seen), encoder=Whose(), tables=5, horizon=13, **settings)
    settings |= {"steps": 7 * 65, "minibatch": 26}
    train(settings, tmp_path, method, on_update=lambda _: begun.append(len(seen)))
    choices = {}
    for _, observation, has_choice, _ in seen:
        for row in observation[has_choice].tolist():
            choices.setdefault(row[0], set()).add(tuple(row))
    kinds = set()
    for training, observation, _, state in seen[begun[0] : begun[-1]]:
        for now, given in zip(observation.tolist(), state.tolist(), strict=True):
            earlier = [row for row in choices.get(now[0], ()) if row[1] < now[1]]
            assert tuple(given) == max(earlier, default=(-1, -1, -1))
            kinds.add((training, bool(earlier)))
    assert len(kinds) == 4


@pytest.mark.parametrize("network", ["gru", Remembering])
def test_learning_sees_the_scores_that_playing_saw(network, tiny, tmp_path):
    def make(space):
        nn.init.normal_((actor := Gru(space, 16)).recall.weight, std=3)
        return actor

    settings = {"learning_rate": 0, "precision": "fp32", "steps": 1024, "mix": {"loadstar": 0.5}}
    train(tiny(network=make if network == "gru" else network, **settings), tmp_path)
    assert max(row["kl"] for row in read_log(tmp_path / "log.csv")) < 1e-10


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("ppo", {"network": "gru", "against": "league", "round_updates": 3}),
        ("dqn", {"network": "gru", "episode": "match", "precision": "bf16"}),
        ("mmd", {"network": Remembering, "magnet": "moving"}),
    ],
)
def test_a_run_with_memory_resumes_exactly(method, settings, tiny, tmp_path, monkeypatch):
    assert_resumes_exactly(tiny(**settings), tmp_path, monkeypatch, method)


class Cue:
    """A coin for each seat and episode, which is shown only at the seat's first decision."""

    space = spaces.Box(-1, 1, (2,), np.float32)

    def __call__(self, views):
        coin = views.keys % 2 * 2.0 - 1
        is_first = [
            not view.passed and not view.plays and view.direction != "hold" for view in views
        ]
        return np.column_stack([coin * is_first, coin]).astype(np.float32)


class Recalling(nn.Module):
    """It must name the coin at later decisions, from the first input alone."""

    def __init__(self, forgets):
        super().__init__()
        self.cell, self.head, self.forgets = nn.GRUCell(1, 8), nn.Linear(8, 53), forgets

    def initial_state(self, n):
        return torch.zeros(n, 8)

    def forward(self, observation, action_mask, state):
        state = self.cell(observation[:, :1], state * (not self.forgets))
        outputs = self.head(state)
        self.guess = outputs[:, 52]
        return outputs[:, :52], state

    def auxiliary_loss(self, batch):
        shown, coin = batch.observation.T
        return {"error": 10 * ((self.guess - coin).square() * (shown == 0)).mean()}


@pytest.mark.slow
def test_memory_learns_what_a_network_without_it_cannot(tiny, tmp_path):
    errors = []
    for forgets in (False, True):
        torch.manual_seed(0)
        settings = tiny(network=Recalling(forgets), encoder=Cue(), against="random", horizon=16)
        settings |= {"steps": 30 * 256, "learning_rate": 0.03, "rules": {"pass_cycle": ["left"]}}
        train(settings, tmp_path, overwrite=True)
        errors.append(np.mean([row["error"] for row in read_log(tmp_path / "log.csv")[-5:]]))
    assert errors[0] < 1
    assert errors[1] > 8


FAULTS = [
    ({"initial_state": lambda self, n: torch.zeros(8)}, r"must return a tensor of shape \(37, "),
    ({"forward": lambda self, x, m, s: (self.head(s[0]), s[0])}, "must keep the shape"),
    ({"forward": lambda self, x, m, s: self.head(s[0])}, "must return scores, state"),
    ({"forward": lambda self, x, m: x}, r"forward\(self, observation, action_mask, state\)"),
    ({"forward": lambda self, x, m, s: (self.head(s[0]), (s[0], s[1] / 0))}, "holds NaN"),
    (
        {"forward": lambda self, x, m, s: (self.head(s[0]), (x[:, :8].roll(1, 0), s[1]))},
        "alone and in a batch",
    ),
]


@pytest.mark.parametrize(("methods", "message"), FAULTS)
def test_a_faulty_state_is_refused_before_the_folder_changes(methods, message, tiny, trained):
    before = contents(trained.parent)
    plain = {"auxiliary_loss": lambda *_: {}, "shared_with_critic": None}
    faulty = type("Faulty", (Remembering,), methods | plain)
    with pytest.raises(ValueError, match=message):
        train(tiny(network=faulty), trained.parent, overwrite=True)
    assert contents(trained.parent) == before

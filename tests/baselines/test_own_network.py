import functools

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch import nn

from hearts_baselines.policy import load_checkpoint
from hearts_baselines.run.logfile import read_log
from hearts_env import Game, evaluate, make_encoder, make_policy
from hearts_env.networks.files import CheckpointError
from tests.baselines.networks import Awkward, Plain
from tests.baselines.trainers import (
    TINY_FLAGS,
    TRAINERS,
    assert_resumes_exactly,
    contents,
    hearts,
    train,
)


def plain_with(**methods):
    return type("Net", (Plain,), methods)


@pytest.mark.slow
@pytest.mark.parametrize("method", TRAINERS)
def test_a_plain_module_learns_to_beat_random(method, tmp_path):
    settings = {"steps": 300_000, "tables": 128, "horizon": 16, "minibatch": 512, "width": 32}
    settings |= {"network": Plain, "against": "random", "evaluations": 0}
    policy = load_checkpoint(train(settings, tmp_path, method), network=Plain)
    assert evaluate(policy, "random", deals=200, seats=2).ci95[0] > 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "against"), [("ppo", "league"), pytest.param("dqn", "self", marks=pytest.mark.slow)]
)
def test_an_awkward_module_resumes_exactly(method, against, tiny, tmp_path, monkeypatch):
    settings = tiny(network=Awkward, against=against, round_updates=2, tables=4, horizon=32)
    assert_resumes_exactly(settings, tmp_path, monkeypatch, method)


def test_each_part_of_an_awkward_module_learns_only_if_it_should(tiny, tmp_path):
    still = train(tiny(network=Awkward, learning_rate=0), tmp_path / "still")
    noise = torch.get_rng_state()
    path = train(tiny(network=Awkward, start_from=still, steps=512), tmp_path / "moved")
    assert torch.equal(noise, torch.get_rng_state())
    before, after = load_file(still), load_file(path)
    same = {name for name in before if torch.equal(before[name], after[name])}
    assert same == {"unused.weight", "unused.bias", "frozen", "floor"}
    assert (before["batches"], after["batches"]) == (4, 12)  # one for each gradient step
    assert torch.equal(after["head.weight"], after["tied.weight"])
    policy, view = load_checkpoint(path, network=Awkward), Game(seed=0).view()
    assert policy.actor.head.weight is policy.actor.tied.weight
    assert np.array_equal(policy.probabilities([view]), policy.probabilities([view]))


@pytest.mark.parametrize("layer", [nn.Dropout, functools.partial(nn.BatchNorm1d, 16)])
def test_training_mode_shapes_the_gradient_and_leaves_the_ratio_alone(layer, tiny, tmp_path):
    def run(name, layer):
        torch.manual_seed(0)
        network = Plain(make_encoder("compact").space)
        network.layers.insert(1, layer)
        train(tiny(network=network, minibatch=128, precision="fp32"), tmp_path / name)
        return network.layers[0].weight, [
            row["kl"] for row in read_log(tmp_path / name / "log.csv")
        ]

    weights, changes = run("live", layer())
    assert changes == pytest.approx([0, 0], abs=1e-10)
    stuck = layer().eval()
    stuck.train = lambda mode=True: stuck
    assert not torch.allclose(weights, run("stuck", stuck)[0], atol=1e-3)


def test_only_the_auxiliary_loss_sees_the_hidden_hands_and_its_terms_are_logged(tiny, tmp_path):
    parts, batches = make_encoder("compact").slices, []

    def forward(self, *arguments):
        assert [tuple(each.shape[1:]) for each in arguments] == [(self.size,), (52,)]
        return Plain.forward(self, *arguments)

    def auxiliary_loss(self, batch):
        batches.append(batch)
        return {"bias, squared": self.layers[0].bias.square().mean() * 1e3}

    size = make_encoder("compact").space.shape[0]
    network = plain_with(forward=forward, auxiliary_loss=auxiliary_loss, size=size)
    train(tiny(network=network, steps=512, rules={"pass_cycle": ["hold"]}), tmp_path)
    for batch in batches:
        assert batch.action_mask[torch.arange(len(batch.action)), batch.action].all()
        assert torch.equal(batch.hidden_hands.sum(1), batch.observation[:, parts["unseen"]])
        # Right plays before the mover, and left after, so left never holds the fewer cards.
        left, across, right = batch.hidden_hands.sum(2).T
        assert ((left >= across) & (across >= right)).all()
    assert (left > right).any()
    logged = [row["bias, squared"] for row in read_log(tmp_path / "log.csv")]
    assert logged[-1] < logged[0] / 2
    board = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert [event.value for event in board.Scalars("bias, squared")] == pytest.approx(logged, 1e-4)


def test_a_network_that_keeps_an_output_while_learning_can_be_copied(tiny, tmp_path):
    def forward(self, observation, action_mask):
        scores = self.layers(observation)
        if self.training:
            self.kept = [scores]
        return scores

    module = plain_with(forward=forward)(make_encoder("compact").space)
    path = train(tiny(network=module, against="pool:past=1"), tmp_path)
    assert module.kept[0].grad_fn
    assert load_checkpoint(path, network=module).actor is not module


def test_a_shared_layer_feeds_the_critic(tiny, tmp_path):
    train(tiny(network=plain_with(shared_with_critic="layers.1")), tmp_path)
    assert (
        load_file(tmp_path / "state.safetensors")["model.critic.from_actor.weight"].shape[1] == 16
    )


def test_a_network_that_cannot_run_in_bf16_is_trained_in_fp32(tiny, tmp_path, monkeypatch):
    def forward(self, observation, action_mask):
        return torch.zeros(action_mask.shape).lerp(self.layers(observation), 0.5)

    monkeypatch.setattr("hearts_baselines.run.trial.has_fast_bf16", lambda device: True)
    with pytest.raises(ValueError, match="does work with precision=fp32"):
        train(tiny(network=plain_with(forward=forward), precision="bf16"), tmp_path)
    assert train(tiny(network=plain_with(forward=forward)), tmp_path).exists()


def test_dropout_that_ignores_evaluation_mode_is_pointed_out(tiny, tmp_path):
    network = plain_with(forward=lambda self, x, _: nn.functional.dropout(self.layers(x)))
    with pytest.warns(UserWarning, match="random even in evaluation mode"):
        train(tiny(network=network), tmp_path)


def remembering(self, observation, action_mask):
    self.seen = observation + getattr(self, "seen", 0) / 2
    return self.layers(self.seen)


FAULTS = [
    ({"__init__": lambda self: None}, r"Expected a class with __init__\(self, observation_space\)"),
    ({"forward": lambda self, x: x}, r"Expected forward\(self, observation, action_mask\)"),
    ({"forward": lambda self, x, m: self.layers(x[:, :5])}, "RuntimeError: mat1 and mat2"),
    ({"forward": lambda self, x, m: self.layers(x)[:, :13]}, r"\(37, 13\).*shape \(37, 52\)"),
    ({"forward": lambda self, x, m: (self.layers(x), x)}, "returned a tuple"),
    ({"forward": lambda self, x, m: m.long()}, "returned torch.int64"),
    ({"forward": lambda self, x, m: self.layers(x) * torch.nan}, "legal card as NaN"),
    ({"forward": lambda self, x, m: (self.layers(x) * 0).sqrt()}, "gradient holds NaN"),
    ({"forward": lambda self, x, m: self.layers(x.mul_(2))}, "in place"),
    ({"forward": lambda self, x, m: self.layers(x) * m.logical_not_()}, "in place"),
    ({"forward": lambda self, x, m: self.layers(x).squeeze()}, r"\(52,\).*shape \(1, 52\)"),
    ({"forward": lambda self, x, m: self.layers(x - x.mean(0))}, "alone and in a batch"),
    ({"forward": lambda self, x, m: self.layers(x).detach()}, "carry no gradient"),
    ({"forward": remembering}, "keeps a hidden state"),
    ({"get_extra_state": lambda self: {}}, "tensors only"),
    ({"shared_with_critic": "nowhere"}, "nowhere"),
    ({"auxiliary_loss": lambda self: {}}, r"Expected auxiliary_loss\(self, batch\)"),
    ({"auxiliary_loss": lambda self, batch: torch.ones(())}, "returned a Tensor.*a dict"),
    ({"auxiliary_loss": lambda self, batch: {"a": torch.ones(2)}}, "gave 'a' as.*scalar"),
    ({"auxiliary_loss": lambda self, batch: {"a": torch.tensor(torch.nan)}}, "gave 'a' as NaN"),
    ({"auxiliary_loss": lambda self, batch: {"steps": torch.ones(())}}, "not 'steps'"),
]


@pytest.mark.parametrize(("methods", "message"), FAULTS)
def test_a_faulty_network_fails_before_the_folder_changes(methods, message, tiny, trained):
    before = contents(trained.parent)
    with pytest.raises((TypeError, ValueError), match=message):
        train(tiny(network=plain_with(**methods)), trained.parent, overwrite=True)
    assert contents(trained.parent) == before


class Memory(nn.Module):
    """It forgets when the batch's size changes, and its gate begins shut."""

    def __init__(self, buffer):
        super().__init__()
        self.gate = nn.Parameter(torch.zeros(()))
        (self.register_buffer if buffer else self.__setattr__)("last", torch.zeros(1, 16))

    def forward(self, hidden):
        last = self.last if len(self.last) == len(hidden) else 0
        self.last = hidden.detach()
        return hidden + self.gate * last


@pytest.mark.parametrize("buffer", [False, True])
def test_a_hidden_state_is_refused(buffer, tiny, tmp_path):
    network = Plain(make_encoder("compact").space)
    network.layers.insert(2, Memory(buffer))
    with pytest.raises(ValueError, match=r"keeps a hidden state between calls.*initial_state"):
        train(tiny(network=network), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_bf16_buffer_is_saved_loaded_and_resumed(tiny, tmp_path, monkeypatch):
    class Averaging(Plain):
        def __init__(self, observation_space):
            super().__init__(observation_space)
            self.register_buffer("mean", torch.zeros(52))

        def forward(self, observation, action_mask):
            scores = self.layers(observation)
            if self.training:
                self.mean = (self.mean / 2 + scores.detach().mean(0)).bfloat16()
            return scores - self.mean

    assert_resumes_exactly(tiny(network=Averaging), tmp_path, monkeypatch)
    policy = load_checkpoint(tmp_path / "broken/policy.safetensors", network=Averaging)
    assert policy.actor.mean.any()
    assert torch.equal(policy.actor.mean, policy.actor.mean.bfloat16().float())


def test_a_checkpoint_needs_its_own_class_again(tiny, trained, tmp_path):
    path = train(tiny(network=Plain), tmp_path / "plain")
    with pytest.raises(CheckpointError, match="your own network"):
        make_policy(path)
    for source, network in [(path, Awkward), (path, "mlp"), (trained, Plain)]:
        with pytest.raises(CheckpointError):
            train(tiny(network=network, start_from=source), tmp_path / "wrong")
    assert not (tmp_path / "wrong").exists()


def test_the_command_trains_resumes_and_continues_a_named_class(tmp_path):
    named, out = ["--network", "tests.baselines.networks:Plain"], ["--out", tmp_path / "a"]
    first = hearts("train", *named, "--encoder=tokens", "--steps=1", "--deals=2", *out, *TINY_FLAGS)
    assert first.exit_code == 0, first.output
    assert "give --network again" in hearts("train", "--resume", *out).stderr
    assert hearts("train", "--resume", *named, "--steps=256", "--deals=0", *out).exit_code == 0
    further = ["--start-from", tmp_path / "a", "--steps=1", "--deals=0", "--out", tmp_path / "b"]
    assert "your own network" in hearts("train", *further).stderr
    assert hearts("train", *further, *named, *TINY_FLAGS[1:]).exit_code == 0
    weights = [load_file(tmp_path / run / "policy.safetensors") for run in "ab"]
    torch.testing.assert_close(*weights, rtol=0, atol=0)  # the actor waits for its critic


def test_a_fast_way_to_act_is_used_if_it_agrees_with_forward(tiny, tmp_path):
    class Fast(nn.Linear):
        sign, rows = 1, 0

        def forward(self, observation, action_mask):
            return super().forward(observation)

        def for_acting(self):
            def run(observation, action_mask):
                self.rows += len(observation)
                return self.sign * self(observation, action_mask), None

            return run

    train(tiny(network=(network := Fast(512, 52)), precision="fp32"), tmp_path / "agrees")
    assert network.rows > 256
    network.sign = -1
    with pytest.raises(ValueError, match=r"Fast\.for_acting failed"):
        train(tiny(network=network, precision="fp32"), tmp_path / "differs")

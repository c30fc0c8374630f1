"""Checkpoints of a user's network, and ONNX files."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from torch import nn

from hearts_baselines.policy import load_checkpoint
from hearts_env import Game, Rules, Tables, make_encoder, make_policy
from hearts_env.networks.actors import shape_for
from hearts_env.networks.checkpoints import TrainingSetup
from hearts_env.networks.export import export_failure
from hearts_env.networks.files import CheckpointError, read_header
from hearts_env.policies.pytorch import NetworkPolicy
from tests.baselines.networks import Awkward, Plain
from tests.baselines.trainers import hearts
from tests.helpers import random_actions

DATA = Path(__file__).with_name("data")
STORED, STORED_ONNX = DATA / "own-version-2.safetensors", DATA / "own-version-1.onnx"
HERE = "tests.baselines.test_travelling"


class Stored(nn.Module):
    """The network of the stored files, which must stay as it is."""

    def __init__(self, observation_space):
        super().__init__()
        self.tokens, self.first = nn.Embedding(573, 4), nn.Linear(4, 4)
        self.second, self.head = nn.Linear(4, 4), nn.Linear(4, 52)
        self.second.weight = self.first.weight
        self.register_buffer("order", torch.randperm(52))
        self.register_buffer("large", torch.tensor(2**60 + 1))

    def forward(self, observation, action_mask):
        hidden = self.second(self.first(self.tokens(observation).sum(1)).sin())
        return self.head(hidden)[:, self.order]


def variant(name="Other", **methods):
    return type(name, (Stored,), methods)


def negated(self, *inputs):
    return -Stored.forward(self, *inputs)


def saved(network, path, encoder="tokens"):
    torch.manual_seed(0)
    encoder = make_encoder(encoder)
    shape, actor = shape_for(network, 16, 1, encoder), network(encoder.space).eval()
    policy = NetworkPolicy(actor, shape, TrainingSetup(encoder, Rules(), "hand"))
    policy.choose(Game(seed=0).view())
    policy.save(path, {})
    return policy


@pytest.fixture(scope="module")
def views():
    tables, rng = Tables(200, seed=0), np.random.default_rng(0)
    step = tables.reset()
    for _ in range(20):
        step = tables.step(random_actions(step.action_mask, rng))
    return tables.views()


def first_cards(policy):
    game, played = Game(seed=2026, direction="left"), []
    for _ in range(24):
        played.append(policy.choose(game.view()))
        game.play(played[-1])
    return " ".join(map(str, played))


@pytest.mark.parametrize("name", [f"{STORED}:network={HERE}:Stored", STORED_ONNX], ids=range(2))
def test_the_stored_files_play_as_they_did(name):
    played = "7D 7S 5C 5S KS QD KH 2S KC KD 2D 5D 2C KC 7C 6C TC 2D AC JC JS 5S 2S 8S"
    assert first_cards(make_policy(name)) == played


def test_buffers_and_shared_parameters_survive():
    actor = load_checkpoint(STORED, network=Stored).actor
    assert actor.large.item() == 2**60 + 1
    assert actor.second.weight is actor.first.weight


def test_only_a_users_network_needs_version_2(trained):
    assert [read_header(path, "policy")[0]["format_version"] for path in (trained, STORED)] == [
        1,
        2,
    ]


def test_a_module_that_is_given_is_left_as_it_was():
    module = Stored(None)
    before = module.order.clone()
    assert load_checkpoint(STORED, network=module).actor is not module
    assert torch.equal(module.order, before)


def wider(self, space):
    Stored.__init__(self, space)
    self.tokens = nn.Embedding(600, 4)


def tied_more(self, space):
    Stored.__init__(self, space)
    self.second.bias = self.first.bias


@pytest.mark.parametrize(
    ("network", "reason"),
    [
        (None, r"your own network, Stored, .*:network=module:Class"),
        (Plain, r"trained as Stored, and does not fit Plain: a tensor first.bias of shape \(4,\)"),
        (variant(__init__=wider), r"tokens.weight has shape \(573, 4\), where \(600, 4\)"),
        (variant(__init__=tied_more), "not expected to be shared"),
        (variant(forward=lambda self, observation: 0), r"forward\(observation, action_mask\)"),
        (variant(forward=negated), "score cards differently"),
    ],
)
def test_a_wrong_class_is_refused_with_what_was_expected(network, reason):
    with pytest.raises(CheckpointError, match=reason):
        load_checkpoint(STORED, network=network)


def test_a_renamed_class_loads_and_an_edited_one_warns(views):
    renamed = load_checkpoint(STORED, network=variant())
    assert np.array_equal(renamed.act(views), make_policy(STORED_ONNX).act(views))
    with pytest.warns(UserWarning, match="does not score cards as it did"):
        load_checkpoint(STORED, network=variant("Stored", forward=negated))


def test_a_class_named_in_a_file_is_never_imported(tmp_path, capsys):
    saved(variant("this:s"), tmp_path / "named.safetensors")
    with pytest.raises(CheckpointError, match="must be given again"):
        make_policy(tmp_path / "named.safetensors")
    assert "Zen of Python" not in capsys.readouterr().out


@pytest.mark.parametrize(
    "name", [f"{STORED}:network={HERE}:Stored,", f"{STORED_ONNX}:"], ids=range(2)
)
def test_draws_repeat_in_any_batch_and_after_pickling(name, views):
    policy = make_policy(f"{name}temperature=2", seed=1)
    cards = policy.act(views)
    assert (cards != make_policy(STORED_ONNX).act(views)).any()
    copy = pickle.loads(pickle.dumps(policy))
    assert cards.tolist() == [copy.choose(view) for view in views]


@pytest.mark.slow
def test_an_exported_network_chooses_the_same_cards(tmp_path, views):
    policy, out = saved(Awkward, tmp_path / "a.safetensors", "compact"), tmp_path / "a.onnx"
    named = "--network=tests.baselines.networks:Awkward"
    result = hearts("export", tmp_path / "a.safetensors", out, named)
    assert result.exit_code == 0, result.output
    assert np.array_equal(make_policy(out).act(views), policy.act(views))
    (metadata,) = onnx.load(out).metadata_props
    assert json.loads(metadata.value)["encoder"] == "compact-v0"
    assert json.loads(metadata.value)["rules"]["target"] == 100
    assert b"networks.py" not in out.read_bytes()


@pytest.mark.slow
def test_expert_exports(tmp_path, views):
    assert hearts("export", "expert", tmp_path / "expert.onnx").exit_code == 0
    exported, expert = make_policy(tmp_path / "expert.onnx"), make_policy("expert")
    np.testing.assert_allclose(
        exported.probabilities(views), expert.probabilities(views), atol=1e-4
    )


@pytest.mark.slow
def test_a_file_that_would_play_otherwise_is_not_written(tmp_path):
    def forward(self, *inputs):
        scores = Stored.forward(self, *inputs).view(len(inputs[0]), 52)  # `len` needs more care
        return -scores if torch.compiler.is_exporting() else scores

    (out := tmp_path / "kept.onnx").write_text("earlier")
    with pytest.raises(ValueError, match="chooses other cards"):
        load_checkpoint(STORED, network=variant(forward=forward)).export(out)
    assert out.read_text() == "earlier"


def test_a_failed_export_names_a_pytorch_that_is_older_than_the_tested_one(monkeypatch):
    assert "the network" in str(export_failure("It failed.", "Mend the network."))
    monkeypatch.setattr(torch, "__version__", type(torch.__version__)("2.9.1+cpu"))
    message = str(export_failure("It failed.", "Mend the network."))
    assert "tested with PyTorch 2.13" in message
    assert "This is 2.9.1" in message
    assert "the network" not in message


@pytest.mark.slow
def test_an_onnx_file_plays_without_pytorch():
    program = (
        "import sys, hearts_env as h; h.make_policy(sys.argv[1]).choose(h.Game().view());"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program, STORED_ONNX], check=True)


def test_a_cut_or_foreign_onnx_file_is_refused(tmp_path):
    path, whole = tmp_path / "bad.onnx", STORED_ONNX.read_bytes()
    for data in (b"", whole[:2], whole[:1000], whole[:-1], b"\xff" * 64, STORED.read_bytes()):
        path.write_bytes(data)
        with pytest.raises(CheckpointError, match="cut short"):
            make_policy(path)


def edit_metadata(old, new):
    def edit(model):
        model.metadata_props[0].value = model.metadata_props[0].value.replace(old, new)

    return edit


def refer_from_a_subgraph(model):
    tensor = onnx.TensorProto(name="outside", data_location=onnx.TensorProto.EXTERNAL)
    branch = onnx.helper.make_graph([], "branch", [], [], [tensor])
    model.graph.node.append(onnx.helper.make_node("If", [], [], then_branch=branch))


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda model: model.ClearField("metadata_props"), "`hearts export` did not write it"),
        (onnx.external_data_helper.convert_model_to_external_data, "refers to other files"),
        (refer_from_a_subgraph, "refers to other files"),
        (lambda model: model.graph.node.pop(0), "ONNX Runtime refuses it"),
        (edit_metadata('"format_version": 1', '"format_version": 9'), "version 9.*upgrade"),
        (edit_metadata("tokens-v0", "this:s"), "damaged or from a newer version"),
        (edit_metadata("tokens-v0", "cards-v0"), "its encoder gives"),
        (edit_metadata("tokens-v0", "custom"), "your own encoder"),
    ],
)
def test_an_altered_onnx_file_is_refused(edit, reason, tmp_path):
    edit(model := onnx.load(STORED_ONNX))
    onnx.save(model, tmp_path / "bad.onnx")
    with pytest.raises(CheckpointError, match=reason):
        make_policy(tmp_path / "bad.onnx")

import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch

from hearts_env import Tables, Views, make_policy
from hearts_env.integrations.networks import CardNetwork
from hearts_env.networks.checkpoints import shipped_weights
from hearts_env.networks.forward import pack_layers, score_cards
from tests.helpers import random_actions


@pytest.fixture(scope="module")
def views():
    """Positions from all through a match."""
    tables, rng = Tables(300, seed=0, episode="match"), np.random.default_rng(0)
    step, batches = tables.reset(), []
    for _ in range(300):
        batches.append(tables.views()[len(batches)])
        step = tables.step(random_actions(step.action_mask, rng))
    return Views.of(batches)


@pytest.mark.parametrize(("encoder", "width", "depth"), [("cards", 16, 1), ("cards-v1", 112, 3)])
def test_the_compiled_forward_pass_is_the_modules(views, encoder, width, depth):
    torch.manual_seed(0)
    network, observation = CardNetwork(encoder, width, depth), views.encode(encoder)
    for parameter in network.requires_grad_(False).parameters():
        parameter += 0.1 * torch.randn_like(parameter)
    weights = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    choice = views.action_mask.sum(1, keepdims=True) > 1
    expected = network(torch.from_numpy(observation)).numpy() * choice
    assert expected.std() > 0.01
    got = score_cards(pack_layers(weights, depth), observation)
    np.testing.assert_allclose(got, expected, atol=1e-5)


def test_scores_are_the_same_to_the_bit_in_any_batch(views):
    expert = make_policy("expert")
    whole = expert.scores(views)
    for size in (1, 7, 25):
        parts = [expert.scores(views[at : at + size]) for at in range(0, len(views), size)]
        assert np.array_equal(np.concatenate(parts), whole)


def test_threads_change_no_card(views):
    expert = make_policy("expert:temperature=1")
    assert np.array_equal(expert.act_on_threads(views, 2), expert.act(views))


def test_expert_and_master_play_without_pytorch():
    program = (
        "import sys, hearts_env as h; view = h.Game().view();"
        "h.make_policy('expert').choose(view); h.make_policy('master:worlds=2').values([view]);"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_temperature_varies_the_play_with_the_seed(views):
    best = make_policy("expert").act(views)
    assert np.array_equal(make_policy("expert:temperature=0", seed=5).act(views), best)
    first, other = (make_policy("expert:temperature=1", seed=seed) for seed in (1, 2))
    assert first.name == "expert-v1:temperature=1"
    drawn = first.act(views)
    assert 0.5 < (drawn == best).mean() < 0.99
    assert not np.array_equal(drawn, other.act(views))
    assert np.array_equal(drawn, pickle.loads(pickle.dumps(first)).act(views))


@pytest.mark.parametrize("name", ["a:lr=3/policy.safetensors", "12:30/b:c=d", "plain"])
def test_a_path_may_hold_colons_and_take_options(views, tmp_path, name):
    (tmp_path / "a").mkdir()
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    shutil.copy(shipped_weights("expert-v0"), path)
    for options in ("", ":temperature=2"):
        policy = make_policy(f"{path}{options}")
        assert policy.name == f"{path}{options}"
        assert np.array_equal(policy.act(views), make_policy(f"expert-v0{options}").act(views))


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("expert:temperature=-1", "temperature needs a number of at least 0"),
        ("expert:temperature=nan", "temperature needs a number of at least 0"),
        ("expert:temperature=1e999", "temperature must be a finite number"),
        ("expert:temprature=1", "Did you mean 'temperature'"),
        ("expert:temperature=1,temperature=2", "given twice"),
        ("advanced:temperature=1", "Unknown advanced option"),
        ("a.safetensors:network=Net", "network needs module:Class"),
        ("a.onnx:temperature", "temperature needs"),
        ("runs/a.onnx:temperature=1", r"no checkpoint at runs.a\.onnx\.$"),
    ],
)
def test_bad_options_are_refused_by_name(name, reason):
    with pytest.raises((ValueError, FileNotFoundError), match=reason):
        make_policy(name)

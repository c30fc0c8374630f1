"""The way back from a network to a policy."""

import functools

import numpy as np
import pytest
import torch
from torch import nn

from hearts_env import Game, Tables, evaluate
from hearts_env.integrations import as_policy
from hearts_env.integrations.networks import CardNetwork
from hearts_env.networks.onnx import import_runtime
from tests.integrations.audit import check_temperature

pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit")


def constant(scores):
    return lambda observations: np.tile(scores, (len(observations), 1))


def test_the_best_legal_card_is_played():
    highest = evaluate(lambda view: max(view.legal), "random", deals=20)
    assert evaluate(as_policy(constant(np.arange(52))), "random", deals=20).edge == highest.edge


def test_a_card_is_legal_even_if_all_score_minus_infinity():
    view = Game(seed=3).view()
    assert as_policy(constant(np.full(52, -np.inf))).choose(view) in view.legal


def test_a_module_plays_without_dropout_and_goes_back_to_training():
    torch.manual_seed(0)
    network = nn.Sequential(nn.Linear(512, 52), nn.Dropout(0.9)).double()
    tables = Tables(64, seed=0)
    step = tables.reset()
    scores = network[0](torch.tensor(step.observation).double()).detach().numpy()
    expected = np.where(step.action_mask, scores, -np.inf).argmax(axis=1)
    assert np.array_equal(as_policy(network).act(tables.views()), expected)
    assert network[1].training


def exported(network, *example, **options):
    return torch.export.export(network, example, **options)


ANY_BATCH = {"dynamic_shapes": [{0: torch.export.Dim("batch")}]}
FORMS = {
    "function": lambda network: lambda observations: network(torch.as_tensor(observations)),
    "exported": lambda network: exported(network, torch.zeros(2, 512), **ANY_BATCH).module(),
    "fixed batch": lambda network: exported(network, torch.zeros(5, 512)).module(),
    "program": lambda network: exported(network, torch.zeros(1, 512)),
    "frozen": lambda network: torch.jit.freeze(torch.jit.script(network.eval())),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_network_plays_the_same_in_any_form(form):
    torch.manual_seed(0)
    network, tables = nn.Linear(512, 52), Tables(64, seed=0)
    tables.reset()
    cards = as_policy(FORMS[form](network)).act(tables.views())
    assert np.array_equal(cards, as_policy(network).act(tables.views()))


def test_a_network_draws_at_a_temperature():
    torch.manual_seed(0)
    network = nn.Linear(512, 52)
    check_temperature(functools.partial(as_policy, network), lambda x: network(torch.tensor(x)))


class SecondLegal(nn.Module):
    def forward(self, observation, action_mask):
        return (action_mask.cumsum(1) == 2).float()


@pytest.mark.parametrize("form", [lambda network: network, torch.jit.script])
def test_a_network_that_asks_for_masks_is_given_them(form):
    view = Game(seed=0, direction="left").view()
    assert as_policy(form(SecondLegal())).choose(view) == view.legal[1]


@pytest.mark.parametrize("encoder", ["compact", "history"])
def test_card_network_reads_its_encoders(encoder):
    view = Game(seed=0).view()
    assert as_policy(CardNetwork(encoder), encoder).choose(view) in view.legal


def test_an_embedding_is_given_integer_tokens():
    network, view = nn.EmbeddingBag(1000, 52), Game(seed=0).view()
    assert as_policy(network, "tokens").choose(view) in view.legal


@pytest.mark.parametrize(
    ("network", "words"),
    [
        (nn.Linear(100, 52), r"shape \(100,\), but the encoder gives \(512,\)"),
        (lambda observations: observations @ np.ones((100, 52)), r"\(512,\).*100"),
        (nn.Linear(512, 13), r"\(1, 13\) where \(1, 52\)"),
        (constant(np.full(52, np.nan)), "NaN"),
        (lambda observations: (observations, observations), "scores alone"),
    ],
)
def test_a_network_that_does_not_fit_fails_at_once(network, words):
    with pytest.raises(ValueError, match=words):
        as_policy(network)


@pytest.mark.parametrize(("setting", "calls"), [(None, 1), ("0", 0)])
def test_onnx_telemetry_is_turned_off_unless_it_is_asked_for(setting, calls, monkeypatch):
    runtime, made = import_runtime(), []
    monkeypatch.setattr(runtime, "disable_telemetry_events", lambda: made.append(True))
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    if setting:
        monkeypatch.setenv("ORT_DISABLE_TELEMETRY", setting)
    import_runtime()
    assert len(made) == calls


MATCHES = {"deals": 150, "episode": "match", "rules": {"target": 40}}  # which end at many times


class Whole:
    """Whole numbers throughout, so that no score depends on how a batch is rounded."""

    weights = np.random.default_rng(0).integers(-99, 100, (472, 52))

    def __init__(self):
        self.sizes = set()

    def __call__(self, observation):
        self.sizes.add(len(observation))
        return observation @ self.weights


class WholeWithMemory(Whole):
    def initial_state(self, n):
        return np.zeros((n, 52), np.int64), np.ones(n, np.int64)

    def __call__(self, observation, action_mask, state):
        total, count = state
        total = (total + count[:, None] * super().__call__(observation)) % 1009
        return total, (total, count + 1)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [Whole, WholeWithMemory])
@pytest.mark.parametrize("temperature", [0, 500])
def test_padding_leaves_few_sizes_and_changes_no_result(kind, temperature):
    padded, plain = kind(), kind()
    results = [
        evaluate(
            as_policy(network, "planes", temperature=temperature, pad=pad), "beginner", **MATCHES
        )
        for network, pad in ((padded, True), (plain, None))
    ]
    assert padded.sizes == {16, 128, 1024}
    assert len(plain.sizes) > 10
    assert np.array_equal(results[0].per_deal, results[1].per_deal)


def test_a_large_batch_is_padded_to_a_power_of_two():
    network, views = Whole(), [Game(seed=0).view()] * 1025
    assert as_policy(network, "planes", pad=True).act(views).shape == (1025,)
    assert network.sizes == {16, 2048}

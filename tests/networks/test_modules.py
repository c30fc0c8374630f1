import numpy as np
import pytest
import torch

from hearts_env import Game, Tables, Views, make_encoder
from hearts_env.integrations.networks import CardNetwork, ValueNetwork, scaler
from tests.helpers import random_actions


def positions(n, encoder="cards"):
    tables, rng = Tables(n, seed=0, encoder=encoder), np.random.default_rng(0)
    step = tables.reset()
    for _ in range(21):
        step = tables.step(random_actions(step.action_mask, rng))
    return torch.from_numpy(step.observation), torch.from_numpy(step.action_mask) == 1


def test_only_legal_cards_are_scored_whatever_the_batch():
    torch.manual_seed(0)  # with some weights, a legal card scores exactly 0
    network, (observation, legal) = CardNetwork("cards", 24, 1), positions(12)
    scores, summary = network.scores_and_summary(observation)
    assert torch.equal(scores != 0, legal)
    assert summary.shape == (12, 24)
    torch.testing.assert_close(network(observation[5]), scores[5])
    torch.testing.assert_close(network(observation.view(3, 4, -1)), scores.view(3, 4, 52))
    assert network(observation[:0]).shape == (0, 52)
    off_turn = Views.of([Game(seed=0, direction="left").view(1)]).encode("cards")
    assert not network(torch.from_numpy(off_turn)).any()


def test_padding_for_bf16_changes_neither_scores_nor_gradients():
    network, (observation, legal) = CardNetwork("cards").double(), positions(100)
    assert legal.sum() % (100 // 8 + 1)
    results = []
    for enabled in (False, True):
        with torch.autocast("cpu", torch.bfloat16, enabled):  # it leaves doubles alone
            scores = network(observation.double())
        results.append((scores, torch.autograd.grad(scores.square().sum(), network.parameters())))
    torch.testing.assert_close(*results)


@pytest.mark.parametrize("encoder", ["cards", "cards-v1"])
def test_fixed_shapes_change_neither_scores_nor_gradients(encoder):
    network, (observation, _) = CardNetwork(encoder).double(), positions(100, encoder)
    results = []
    for network.fixed_shapes in (False, True):
        scores = network(observation.double())
        results.append(
            (scores, torch.autograd.grad((scores + 1).square().sum(), network.parameters()))
        )
    torch.testing.assert_close(*results)
    assert network(observation[:0].double()).shape == (0, 52)


def test_off_the_cpu_no_shape_depends_on_the_data():
    network, (observation, _) = CardNetwork("cards").to("meta"), positions(12)
    assert network(observation.view(3, 4, -1).to("meta")).shape == (3, 4, 52)


def test_the_cards_network_exports_for_any_batch_size():
    network, (observation, _) = CardNetwork("cards", 16, 1), positions(12)
    batch = {0: torch.export.Dim("batch")}
    exported = torch.export.export(network, (observation[:4],), dynamic_shapes=(batch,)).module()
    for rows in (observation, observation[:1]):
        torch.testing.assert_close(exported(rows), network(rows))


@pytest.mark.parametrize("encoder", ["cards", "compact", "planes"])
def test_a_value_network_gives_one_number_a_row(encoder):
    values = ValueNetwork(encoder)(positions(6, encoder)[0].view(2, 3, -1))
    assert values.shape == (2, 3, 1)
    assert len(values.unique()) == 6


def test_a_random_sample_of_the_space_is_scored():
    space = make_encoder("cards").space
    space.seed(0)
    assert CardNetwork("cards")(torch.from_numpy(space.sample())).isfinite().all()


def test_planes_are_read_as_shares_of_their_highest_values():
    observation, space = positions(6, "planes")[0], make_encoder("planes").space
    shares = scaler(space)(observation)
    torch.testing.assert_close(shares, observation / torch.from_numpy(space.high))
    assert scaler(make_encoder("tokens").space)(observation) is observation
    network, floats = CardNetwork("planes"), observation.float()
    summary = network.scores_and_summary(observation)[1]
    torch.testing.assert_close(summary, network.body(shares))
    assert torch.equal(network.scores_and_summary(floats)[1], summary)  # as some libraries give it
    assert torch.equal(floats, observation.float())


def test_a_compiled_network_agrees_and_keeps_the_weights_that_it_had():
    network, (observation, legal) = CardNetwork("cards", 32, 2), positions(100)
    assert 1 in legal.sum(1)
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.2)
    compiled, expected = network.compiled(), network.scores_and_summary(observation)
    for parameter in network.parameters():
        torch.nn.init.zeros_(parameter)
    torch.testing.assert_close(compiled(observation), expected, atol=1e-4, rtol=1e-4)
    assert compiled(observation[:0])[0].shape == (0, 52)
    for bad in (observation[0], observation[:, 1:], observation + 1, observation * torch.nan):
        with pytest.raises(ValueError, match="cards encoder only"):
            compiled(bad)
    for other in (CardNetwork("cards", 24), CardNetwork("compact")):
        with pytest.raises(ValueError, match="divisible by 16"):
            other.compiled()


def test_tokens_are_refused():
    with pytest.raises(ValueError, match="cards, compact, history and planes only"):
        CardNetwork("tokens")

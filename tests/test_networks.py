import numpy as np
import pytest
import torch

from hearts_env import Game, Tables, Views, make_encoder
from hearts_env.integrations.networks import CardNetwork, ValueNetwork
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


def test_the_cards_network_exports_for_any_batch_size():
    network, (observation, _) = CardNetwork("cards", 16, 1), positions(12)
    batch = {0: torch.export.Dim("batch")}
    exported = torch.export.export(network, (observation[:4],), dynamic_shapes=(batch,)).module()
    for rows in (observation, observation[:1]):
        torch.testing.assert_close(exported(rows), network(rows))


@pytest.mark.parametrize("encoder", ["cards", "compact"])
def test_a_value_network_gives_one_number_a_row(encoder):
    values = ValueNetwork(encoder)(positions(6, encoder)[0].view(2, 3, -1))
    assert values.shape == (2, 3, 1)
    assert len(values.unique()) == 6


def test_a_random_sample_of_the_space_is_scored():
    space = make_encoder("cards").space
    space.seed(0)
    assert CardNetwork("cards")(torch.from_numpy(space.sample())).isfinite().all()


def test_tokens_are_refused():
    with pytest.raises(ValueError, match="cards, compact and history only"):
        CardNetwork("tokens")

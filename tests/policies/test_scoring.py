import numpy as np
import pytest

from hearts_env import Tables
from hearts_env.policies.scoring import ScoringPolicy

DEAL = "N:AK2.T98.7654.432 QJT.765.AK32.765 987.432.QJT.AKQJ 6543.AKQJ.98.T98"


class Fixed(ScoringPolicy):
    def __init__(self, row, **options):
        super().__init__("fixed", **options)
        self.row = np.asarray(row)

    def scores(self, views):
        return np.tile(self.row, (len(views), 1))


@pytest.fixture(scope="module")
def views():
    """One position under 20,000 keys."""
    tables = Tables(20_000, seed=0, encoder="tokens")
    tables.reset(options={"deal": DEAL, "direction": "left"})
    return tables.views()


@pytest.mark.parametrize("temperature", [0.5, 3])
def test_draws_follow_the_softmax_at_the_temperature(views, temperature):
    scores = np.sin(np.arange(52))
    policy = Fixed(scores, temperature=temperature)
    weights = np.exp(scores / temperature) * views.action_mask[0]
    np.testing.assert_allclose(policy.probabilities(views[:1])[0], weights / weights.sum(), 1e-6)
    shares = np.bincount(policy.act(views), minlength=52) / len(views)
    np.testing.assert_allclose(shares, weights / weights.sum(), atol=0.01)


def test_a_draw_follows_the_seed_and_not_the_batch(views):
    first, again, other = (Fixed(np.zeros(52), temperature=1, seed=seed) for seed in (1, 1, 2))
    cards = first.act(views[:200])
    assert cards[::-1].tolist() == [again.choose(view) for view in views[199::-1]]
    assert (cards != other.act(views[:200])).mean() > 0.8


@pytest.mark.parametrize("temperature", [0, 1])
def test_infinite_scores_still_give_a_legal_card(views, temperature):
    legal = views[0].legal
    hopeless = Fixed(np.where(views.action_mask[0], -np.inf, np.nan), temperature=temperature)
    assert set(hopeless.act(views[:200])) == set(legal if temperature else legal[:1])
    sure = Fixed(np.where(np.arange(52) == legal[3], np.inf, 0), temperature=temperature)
    assert set(sure.act(views[:200])) == {legal[3]}
    assert sure.probabilities(views[:1])[0, legal[3]] == 1


@pytest.mark.parametrize("temperature", [-1, np.nan, np.inf, "1", True, None])
def test_a_bad_temperature_is_refused(temperature):
    with pytest.raises(ValueError, match="temperature must be"):
        Fixed(np.zeros(52), temperature=temperature)


@pytest.mark.parametrize(("row", "reason"), [([np.nan] * 52, "as NaN"), ([0] * 13, r"\(2, 52\)")])
def test_bad_scores_are_refused(views, row, reason):
    for ask in (Fixed(row).act, Fixed(row).probabilities):
        with pytest.raises(ValueError, match=reason):
            ask(views[:2])


def test_a_close_call_is_settled_by_the_exact_scores(views):
    low, high = views[0].legal[:2]
    rounded, exact = np.zeros((2, 52))
    rounded[[low, high]], exact[[low, high]] = (1 + 1e-6, 1), (1, 1 + 1e-9)
    policy = Fixed(rounded)
    assert policy.choose(views[0]) == low
    policy.exact_scores = Fixed(exact).scores
    assert policy.choose(views[0]) == high

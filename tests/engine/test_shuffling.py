"""Deals are uniform, and neighbouring seeds, tables and episodes are independent."""

import numpy as np
import pytest
from scipy.stats import chi2, chisquare, hypergeom

from hearts_env import Tables

N = 20_000
HOLD = {"pass_cycle": ["hold"]}


def owners(tables):
    """(n, 52): the seat that holds each card."""
    return tables.state()[:, : 4 * 52].reshape(-1, 4, 52).argmax(axis=1)


def dealt(n, seed, episodes=1):
    tables = Tables(n, seed=seed, rules=HOLD)
    for _ in range(episodes):
        tables.reset()
    return owners(tables)


def overlap_is_chance(first, second):
    """North's two hands share as many cards as two unrelated hands would."""
    shared = np.bincount(((first == 0) & (second == 0)).sum(axis=1).clip(max=7), minlength=8)
    expected = hypergeom(52, 13, 13).pmf(np.arange(8))
    expected[7] += 1 - expected.sum()
    return chisquare(shared, len(first) * expected).pvalue > 1e-3


def test_each_card_is_as_likely_in_each_seat():
    counts = (dealt(N, 0)[:, :, None] == np.arange(4)).sum(axis=0)
    statistic = ((counts - N / 4) ** 2 / (N / 4)).sum() * 51 / 52
    assert 1e-3 < chi2.sf(statistic, 51 * 3) < 1 - 1e-3


def test_each_pair_of_cards_is_together_as_often_as_any():
    deals, chance = dealt(N, 1), 12 / 51
    together = (deals[:, :, None] == deals[:, None, :]).mean(axis=0)[np.triu_indices(52, 1)]
    deviations = (together - chance) / np.sqrt(chance * (1 - chance) / N)
    assert np.abs(deviations).max() < 4.7
    assert deviations.std() == pytest.approx(1, abs=0.08)


def test_neighbouring_tables_and_episodes_are_independent():
    deals = dealt(N, 0)
    assert overlap_is_chance(deals[:-1], deals[1:])
    assert overlap_is_chance(deals, dealt(N, 0, episodes=2))


def test_neighbouring_seeds_are_independent():
    first, second = dealt(N, 5), dealt(N, 6)
    assert overlap_is_chance(first, second)
    assert not {deal.tobytes() for deal in first} & {deal.tobytes() for deal in second}

"""Estimates and their 95% intervals, over deals and over training seeds."""

import math
from fractions import Fraction
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

Interval = tuple[float, float]
Ratio = tuple[int, int]  # the columns of a numerator and of its denominator

_Z = NormalDist().inv_cdf(0.975)
_T_FOR_FEW = (12.706, 4.303, 3.182, 2.776)


def t_quantile(degrees_of_freedom: int) -> float:
    """Student's 97.5% point, by its Cornish-Fisher series once that is good to three places."""
    if degrees_of_freedom <= len(_T_FOR_FEW):
        return _T_FOR_FEW[degrees_of_freedom - 1]
    terms = (
        _Z,
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
        (79 * _Z**9 + 776 * _Z**7 + 1482 * _Z**5 - 1920 * _Z**3 - 945 * _Z) / 92160,
    )
    return sum(term / degrees_of_freedom**power for power, term in enumerate(terms))


class Tally:
    """Sums and cross products of integer columns, one row a deal.

    Integers make the result the same however the deals were batched.
    """

    def __init__(self, columns: int) -> None:
        self.deals = 0
        self.sums = np.zeros(columns, object)
        self._products = np.zeros((columns, columns), object)

    def add(self, rows: NDArray[np.int64]) -> None:
        if len(rows) * int(np.abs(rows).max()) ** 2 >= 2**63:
            rows = rows.astype(object)
        self.deals += len(rows)
        self.sums += rows.sum(axis=0).astype(object)
        self._products += (rows.T @ rows).astype(object)

    def ratio(self, ratio: Ratio) -> float:
        return self.sums[ratio[0]] / self.sums[ratio[1]]

    def estimate(self, ratio: Ratio, minus: Ratio | None = None) -> tuple[float, Interval]:
        """A ratio of sums, or the difference of two, with its interval by the delta method."""
        value, slopes = Fraction(0), np.zeros(len(self.sums), object)
        for sign, (top, bottom) in [(1, ratio)] if minus is None else [(1, ratio), (-1, minus)]:
            value += sign * Fraction(self.sums[top], self.sums[bottom])
            slopes[top] += Fraction(sign, self.sums[bottom])
            slopes[bottom] -= sign * Fraction(self.sums[top], self.sums[bottom] ** 2)
        if self.deals < 2:
            return float(value), (-math.inf, math.inf)
        variance = slopes @ self._products @ slopes * Fraction(self.deals, self.deals - 1)
        margin = t_quantile(self.deals - 1) * math.sqrt(variance)
        return float(value), (float(value) - margin, float(value) + margin)


def over_seeds(values: NDArray[np.float64]) -> tuple[float, float]:
    """The mean of (seeds, deals) values, with a 95% margin that covers both.

    The spread of the seeds' means holds all the variance but the part that comes from sharing
    deals. Each part takes Student's factor for its own count, because one factor for their sum
    (Satterthwaite's) covers as little as 87% with two seeds. The deals alone set a floor.
    """
    seeds, deals = values.shape
    deals_factor = t_quantile(deals - 1)
    of_deals = values.mean(axis=0).var(ddof=1) / deals
    square = deals_factor**2 * of_deals
    if seeds > 1:
        of_seeds = values.mean(axis=1).var(ddof=1) / seeds
        unshared = (values - values.mean(axis=0)).var(axis=1, ddof=1).mean() / (seeds - 1) / deals
        of_shared = max(of_deals - unshared, 0)
        square = max(t_quantile(seeds - 1) ** 2 * of_seeds + deals_factor**2 * of_shared, square)
    return float(values.mean()), math.sqrt(square)


def wilson(share: float, margin: float, deals: int) -> Interval:
    """Wilson's interval, which holds up near 0 and 1, for trials that would give this margin."""
    if deals < 2:
        return 0.0, 1.0
    pull = margin**2 / (share * (1 - share)) if margin else t_quantile(deals - 1) ** 2 / deals
    centre = (share + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return min(max(centre - margin, 0.0), share), max(min(centre + margin, 1.0), share)

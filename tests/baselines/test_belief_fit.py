import numpy as np
import pytest

from hearts_env.inference import clues, events, network
from tools import fit_belief, fit_belief_network


def test_the_gradient_is_the_slope_of_what_the_network_gains(monkeypatch):
    monkeypatch.setattr(fit_belief, "TABLES", 64)
    views, hands = next(fit_belief.rounds("advanced", 0, 0.5, 0.1))
    weights = network.NEURAL["units"]

    def gained(weights):
        gradient = network.rows_of(np.zeros_like(weights))
        arrays = clues.LEARNED, network.rows_of(weights), gradient
        return fit_belief_network.add_gradient(views, hands, *arrays, 1), gradient["units"]

    _, gradient = gained(weights)
    for part in np.split(np.arange(events.ROWS), [events.GAINS, events.HELD, events.SUIT]):
        step = np.zeros_like(weights)
        step[part] = 1e-3 * gradient[part] / np.linalg.norm(gradient[part])
        slope = (gained(weights - step)[0] - gained(weights + step)[0]) / 2
        assert slope == pytest.approx((gradient * step).sum(), rel=0.05)
